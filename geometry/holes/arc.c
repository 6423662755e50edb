#include "holes/arc.h"

#include "degrees.h"

#include <math.h>
#include <string.h>

void isti_direction_of(double azimuth, double dip, double direction[3]) {
    double east, north, down, across;
    isti_resolve_degrees(azimuth, &east, &north);
    isti_resolve_degrees(dip, &down, &across);
    direction[0] = across * east;
    direction[1] = across * north;
    direction[2] = -down;
}

/* The arc cosine of the dot product would lose half of its digits near 0. */
isti_arc isti_arc_between(const double from[3], const double to[3]) {
    double difference = 0, sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        difference += (to[axis] - from[axis]) * (to[axis] - from[axis]);
        sum += (to[axis] + from[axis]) * (to[axis] + from[axis]);
    }
    isti_arc arc = {.dogleg = 2 * atan2(sqrt(difference), sqrt(sum))};
    memcpy(arc.from, from, sizeof arc.from);
    memcpy(arc.to, to, sizeof arc.to);
    return arc;
}

static double sinc(double angle) {
    return angle == 0 ? 1 : sin(angle) / angle;
}

/* A chord has the direction of its arc's middle, and sinc of half its angle times its length. Written with
 * sinc, nothing cancels and nothing small divides, however slight the dogleg. */
void isti_arc_advance(const isti_arc *arc, double length, double distance, double offset[3]) {
    double middle = arc->dogleg == 0 ? 0 : distance / length / 2;
    double shrinkage = sinc(middle * arc->dogleg);
    double scale = distance * shrinkage / sinc(arc->dogleg);
    double of_from = (1 - middle) * sinc((1 - middle) * arc->dogleg), of_to = middle * shrinkage;
    for (int axis = 0; axis < 3; axis++)
        offset[axis] = scale * (of_from * arc->from[axis] + of_to * arc->to[axis]);
}

/* Linear interpolation over a step h errs by at most h * h / 8 times the second derivative, which for a curve
 * taken by its length is the curvature. */
double isti_arc_chord_count(const isti_arc *arc, double length, double distance, double tolerance) {
    double turn = arc->dogleg * (distance / length);
    return fmax(1, ceil(sqrt(distance * turn / (8 * tolerance))));
}
