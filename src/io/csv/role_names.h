/* What the title of a column says: how well it names a role, and its unit. */
#ifndef ISTI_IO_CSV_ROLE_NAMES_H
#define ISTI_IO_CSV_ROLE_NAMES_H

#include "io/csv/roles.h"
#include "io/span.h"

/* Two equal units have one address. */
typedef struct isti_unit {
    const char *name;
    bool is_angle;
    const char *spellings[7];
} isti_unit;

const isti_unit *isti_degrees(void);

/* The unit that is all of the text, perhaps in brackets; or null. */
const isti_unit *isti_unit_spelled(isti_span text);

/* That of "Depth (m)", "depth_ft" or "mRL"; or null. */
const isti_unit *isti_unit_in_title(isti_span title);

typedef enum isti_fit {
    ISTI_NO_FIT,
    ISTI_LOOKALIKE, /* a stem among words that may change its meaning, as in Water_RL */
    ISTI_VAGUE_FIT,
    ISTI_FAIR_FIT,
    ISTI_USUAL_FIT,
    ISTI_EXACT_FIT /* the user's choice, to the letter */
} isti_fit;

isti_fit isti_fit_of_title(isti_span title, const isti_role_names *names);

/* Neither case nor punctuation counts. The list is null, or ends in one. */
bool isti_title_is_among(isti_span title, const char *const *names);

#endif
