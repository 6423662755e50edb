/* A triangle's unit normal. It depends only on the three corners, so every stage gives the same bits. */
#ifndef ISTI_SEARCH_NORMAL_H
#define ISTI_SEARCH_NORMAL_H

#include <isthmus/internal/search/exact.h>
#include <isthmus/internal/search/stage.h>

/* A component of a cross product of two vectors that are each rounded once. Either product goes through four
 * roundings, and a fifth covers the bound's own. The last term exceeds any underflow. */
IST_FN double isti_estimate_cross(const double *one, const double *two, int32_t axis, double *error) {
    double plus = one[(axis + 1) % 3] * two[(axis + 2) % 3];
    double minus = one[(axis + 2) % 3] * two[(axis + 1) % 3];
    *error = 5 * ISTI_DOUBLE_ROUNDING * (ist_abs(plus) + ist_abs(minus)) + 0x1p-1000;
    return plus - minus;
}

/* The cross product of the edges, scaled so that its largest component is from 1 to 2^32. */
IST_COLD_VOID isti_exact_normal(isti_points_double points, IST_GLOBAL uint32_t *scratch, double *normal) {
    const int32_t below_any_exponent = -9000;
    points.doublings = ISTI_NOT_A_RAY;
    for (int32_t axis = 0; axis < 3; axis++)
        points.at[ISTI_POINT_P][axis] = points.at[ISTI_POINT_Q][axis] = 0;
    isti_lattice grid;
    isti_find_lattice(&points, &grid);
    IST_GLOBAL uint32_t *value = scratch + ISTI_WORKING_INTEGERS * grid.width;
    int32_t exponents[3], highest = below_any_exponent;
    for (int32_t axis = 0; axis < 3; axis++) {
        isti_exact_cross(&points, grid, isti_arrow_between(ISTI_POINT_A, ISTI_POINT_B),
                         isti_arrow_between(ISTI_POINT_A, ISTI_POINT_C), axis, scratch, value);
        int32_t sign = isti_integer_sign(value, grid.width);
        if (sign < 0)
            isti_integer_negate(grid.width, value);
        int32_t words = isti_integer_used_words(value, grid.width);
        normal[axis] = sign * isti_integer_to_double(value, words);
        exponents[axis] =
            sign ? 32 * words + grid.unit[(axis + 1) % 3] + grid.unit[(axis + 2) % 3] : below_any_exponent;
        highest = exponents[axis] > highest ? exponents[axis] : highest;
    }
    for (int32_t axis = 0; axis < 3; axis++)
        normal[axis] *= highest - exponents[axis] < 1000 ? isti_power_of_two(exponents[axis] - highest) : 0;
}

/* The triangle must have an area. Returns false if this stage cannot reach the promised accuracy, as for a
 * sliver. Normalizing at most doubles the relative error of 2^-32, which leaves it under 1e-9. */
IST_FN bool isti_find_normal(const isti_points_double *points, IST_GLOBAL uint32_t *scratch, double *normal) {
    double edge_b[3], edge_c[3], error[3], cross[3];
    isti_subtract_double(points->at[ISTI_POINT_B], points->at[ISTI_POINT_A], edge_b);
    isti_subtract_double(points->at[ISTI_POINT_C], points->at[ISTI_POINT_A], edge_c);
    for (int32_t axis = 0; axis < 3; axis++)
        cross[axis] = isti_estimate_cross(edge_b, edge_c, axis, &error[axis]);
    double size = isti_sum_norm_double(cross);
    if (!(size > 0x1p-400 && size < 0x1p400 && isti_sum_norm_double(error) < size * 0x1p-33)) {
        if (ISTI_STAGE != ISTI_EXACT_STAGE)
            return false;
        isti_exact_normal(*points, scratch, cross);
    }
    double length = ist_sqrt(isti_dot_double(cross, cross));
    for (int32_t axis = 0; axis < 3; axis++)
        normal[axis] = cross[axis] / length + 0.0;
    return true;
}

#endif
