/* Gathers the holes whose data was doubtful, by the kind of doubt. */
#ifndef ISTI_GEOMETRY_HOLES_WARNINGS_H
#define ISTI_GEOMETRY_HOLES_WARNINGS_H

#include <isthmus/holes.h>

#include "base/text.h"

typedef enum isti_doubt {
    ISTI_DOUBT_REPEATED_COLLAR,
    ISTI_DOUBT_ORPHAN,
    ISTI_DOUBT_LETTER_CASE,
    ISTI_DOUBT_INCOMPLETE_STATION,
    ISTI_DOUBT_DISORDER,
    ISTI_DOUBT_REPEATED_STATION,
    ISTI_DOUBT_RIVAL_STATIONS,
    ISTI_DOUBT_STATION_PAST_END,
    ISTI_DOUBT_COLLAR_DIRECTION,
    ISTI_DOUBT_SHARP_TURN,
    ISTI_DOUBT_HALF_DIRECTION,
    ISTI_DOUBT_NO_SURVEYS,
    ISTI_DOUBT_NO_DIRECTION,
    ISTI_DOUBT_ENDS_AT_STATION,
    ISTI_DOUBT_STAND_IN_DEPTH,
    ISTI_DOUBT_ENDS_AT_ASSUMED_LENGTH,
    ISTI_DOUBT_ENDLESS,
    ISTI_DOUBT_COUNT
} isti_doubt;

/* No hole is this deep, in metres or in feet. */
#define ISTI_STAND_IN_DEPTH 50000

/* It starts as all zeros. */
typedef struct isti_hole_warnings {
    struct {
        uint64_t count;
        isti_text names;
    } of[ISTI_DOUBT_COUNT];
} isti_hole_warnings;

/* Call it once for a hole and a doubt. `depth` is NaN, or where in the hole the doubt first arose. */
void isti_hole_warnings_add(isti_hole_warnings *warnings, const ist_holes_options *options, isti_doubt doubt,
                            const char *id, double depth);

ist_status isti_hole_warnings_give(const isti_hole_warnings *warnings, const ist_holes_options *options);

void isti_hole_warnings_release(isti_hole_warnings *warnings);

/* Gives one warning at once, unless it is empty, and releases it. */
ist_status isti_holes_warn(const ist_holes_options *options, isti_text *message);

#endif
