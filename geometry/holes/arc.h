/* Minimum curvature: between two stations a hole is the circular arc that has both of their directions. */
#ifndef ISTI_GEOMETRY_HOLES_ARC_H
#define ISTI_GEOMETRY_HOLES_ARC_H

typedef struct isti_arc {
    double from[3], to[3]; /* unit directions */
    double dogleg;         /* the angle between them, in radians */
} isti_arc;

/* In degrees, with a positive dip down. Right angles give exact zeros and ones. */
void isti_direction_of(double azimuth, double dip, double direction[3]);

isti_arc isti_arc_between(const double from[3], const double to[3]);

/* The way from the arc's start to the point `distance` along it, if it has that `length`, which is not 0. The
 * directions must not be opposite. */
void isti_arc_advance(const isti_arc *arc, double length, double distance, double offset[3]);

/* The fewest equal chords, at least one, that stay within `tolerance` of the arc's first `distance`. */
double isti_arc_chord_count(const isti_arc *arc, double length, double distance, double tolerance);

#endif
