/* Angles in degrees, as files give them. */
#ifndef ISTI_GEOMETRY_DEGREES_H
#define ISTI_GEOMETRY_DEGREES_H

#include <math.h>

/* The remainder is exact, so 360 is 0 and a right angle gives exact zeros: a vertical hole does not drift. */
static inline void isti_resolve_degrees(double degrees, double *sine, double *cosine) {
    int quarters = 0;
    double rest = remquo(degrees, 90, &quarters) * (M_PI / 180);
    const double cycle[4] = {sin(rest), cos(rest), -sin(rest), -cos(rest)};
    *sine = cycle[(unsigned)quarters % 4];
    *cosine = cycle[((unsigned)quarters + 1) % 4];
}

#endif
