#include "formats/dxf_transform.h"

#include "degrees.h"

#include <isthmus/internal/search/estimate.h>

#include <math.h>

isti_transform isti_transform_shift(double x, double y, double z) {
    return (isti_transform){{{1, 0, 0, x}, {0, 1, 0, y}, {0, 0, 1, z}}};
}

isti_transform isti_transform_scale(const double factors[3]) {
    return (isti_transform){{{factors[0], 0, 0}, {0, factors[1], 0}, {0, 0, factors[2]}}};
}

isti_transform isti_transform_turn(double degrees) {
    double sine, cosine;
    isti_resolve_degrees(degrees, &sine, &cosine);
    return (isti_transform){{{cosine, -sine, 0}, {sine, cosine, 0}, {0, 0, 1}}};
}

static void normalize(double vector[3]) {
    double length = hypot(hypot(vector[0], vector[1]), vector[2]);
    for (int axis = 0; axis < 3; axis++)
        vector[axis] /= length;
}

/* The format's "arbitrary axis algorithm". Some programs write a normal of zeros for the default. */
isti_transform isti_transform_from_plane(const double normal[3]) {
    const double near_pole = 1.0 / 64;
    double x[3], y[3], z[3] = {normal[0], normal[1], normal[2]};
    if (z[0] == 0 && z[1] == 0 && z[2] == 0)
        z[2] = 1;
    normalize(z);
    bool is_level = fabs(z[0]) < near_pole && fabs(z[1]) < near_pole;
    isti_cross_double((const double[3]){0, is_level, !is_level}, z, x);
    normalize(x);
    isti_cross_double(z, x, y);
    return (isti_transform){{{x[0], y[0], z[0]}, {x[1], y[1], z[1]}, {x[2], y[2], z[2]}}};
}

isti_transform isti_transform_compose(isti_transform outer, isti_transform inner) {
    isti_transform both = {0};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++)
            for (int k = 0; k < 3; k++)
                both.rows[row][column] += outer.rows[row][k] * inner.rows[k][column];
        both.rows[row][3] += outer.rows[row][3];
    }
    return both;
}

void isti_transform_apply(const isti_transform *transform, const double point[3], double image[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const double *row = transform->rows[axis];
        image[axis] = row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3];
    }
}

bool isti_transform_mirrors(const isti_transform *transform) {
    const double *last = transform->rows[2];
    double normal[3];
    isti_cross_double(transform->rows[0], transform->rows[1], normal);
    return normal[0] * last[0] + normal[1] * last[1] + normal[2] * last[2] < 0;
}
