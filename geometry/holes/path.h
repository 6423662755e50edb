/* Follows a hole from its collar, and cuts it into chords. */
#ifndef ISTI_GEOMETRY_HOLES_PATH_H
#define ISTI_GEOMETRY_HOLES_PATH_H

#include "holes/holes.h"

/* The two ends are apart, and the end of one is the start of its hole's next, to the bit. */
typedef struct isti_chord {
    double point[2][3];
    double depth[2];
} isti_chord;

/* It starts as all zeros; free its list. */
typedef struct isti_chords {
    isti_chord *list;
    size_t count, capacity;
} isti_chords;

/* Adds a hole's chords. One that is endless goes on until it has passed `bounds`, the least and the greatest
 * coordinates of a box. */
ist_status isti_hole_cut(const ist_holes *holes, uint64_t hole, double tolerance, const double bounds[6],
                         isti_chords *chords);

/* The depth and the point at the fraction t of a chord. Those of 0 and 1 are its ends', to the bit. */
double isti_chord_at(const isti_chord *chord, double t, double point[3]);

#endif
