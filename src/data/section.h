/* The outline of a container, for printing and comparing it. */
#ifndef ISTI_DATA_SECTION_H
#define ISTI_DATA_SECTION_H

#include <isthmus/part.h>

#include "base/text.h"

/* One run of entries of a container, as its user thinks of them. The addresses are in the entries' space. */
typedef struct isti_section {
    ist_part entries;
    const char *member;  /* its path in the container; null for the container's own entries */
    const ist_type *row; /* if they lie by column, the type whose fields name the columns */
    bool is_value;       /* it is one value, with no index */
    /* Entries in rows have `row_count` + 1 offsets. A tally for each row, or one for all entries if there are
     * no rows, says how much of the room is used. Without tallies, all is. */
    const int64_t *offsets;
    const struct ist_tally *tallies;
    uint64_t row_count;
} isti_section;

static inline void isti_section_add(isti_section section, isti_text *sections) {
    isti_text_add(sections, &section, sizeof section);
}

#endif
