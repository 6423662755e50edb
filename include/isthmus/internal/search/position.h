/* Where a contact lies. Everything here depends only on the five points and on which determinants are zero,
 * so every stage and every device gives the same bits. */
#ifndef ISTI_SEARCH_POSITION_H
#define ISTI_SEARCH_POSITION_H

#include <isthmus/internal/search/exact.h>
#include <isthmus/internal/search/load.h>

/* A ray's t is that of the segment that stands for it. */
typedef struct isti_fractions {
    double t, u, v;
} isti_fractions;

/* It never returns a negative zero. */
IST_FN double isti_clamped(double value, double least, double most) {
    return ist_min(ist_max(value, least), most) + 0.0;
}

/* A contact is found in the stage's precision, and placed in doubles. */
IST_FN isti_points_double isti_load_wide_points(isti_triangle_view triangles, const isti_segment *line,
                                                int32_t triangle) {
    isti_real_points given = isti_load_points(triangles, line, triangle);
    isti_points_double points;
    points.doublings = given.doublings;
    for (int32_t k = 0; k < ISTI_POINTS; k++)
        for (int32_t axis = 0; axis < 3; axis++)
            points.at[k][axis] = given.at[k][axis];
    return points;
}

/* A quotient is off by at most the two errors over the denominator, since the true one is at most 1. The
 * thresholds leave that, with a rounding, under 1e-9 for t and 1e-6 for u and v. */
IST_FN bool isti_divide_estimate(const isti_estimate_double *estimate, isti_fractions *where) {
    double size = ist_abs(estimate->denominator);
    where->t = estimate->value[ISTI_DET_T] / estimate->denominator;
    where->u = estimate->value[ISTI_DET_U] / estimate->denominator;
    where->v = estimate->value[ISTI_DET_V] / estimate->denominator;
    return estimate->error[ISTI_DET_T] + estimate->denominator_error < size * 0x1p-31 &&
           estimate->error[ISTI_DET_U] + estimate->denominator_error < size * 0x1p-22;
}

/* A ray's t has no such unit, so its numerator must be known as closely as the denominator is. */
IST_FN bool isti_estimate_fractions(const isti_points_double *points, bool is_at_start,
                                    isti_fractions *where) {
    bool is_ray = points->doublings != ISTI_NOT_A_RAY;
    double along[3];
    isti_subtract_double(points->at[ISTI_POINT_Q], points->at[ISTI_POINT_P], along);
    for (int32_t axis = 0; is_ray && axis < 3; axis++)
        along[axis] = isti_times_power_of_two(points->at[ISTI_POINT_Q][axis], points->doublings);
    isti_estimate_double estimate = isti_estimate_determinants_double(points, along);
    bool is_close = isti_divide_estimate(&estimate, where);
    if (is_ray && !is_at_start &&
        !(estimate.error[ISTI_DET_T] < ist_abs(estimate.value[ISTI_DET_T]) * 0x1p-31))
        return false;
    return is_close;
}

IST_COLD_VOID isti_exact_fractions(isti_points_double points, IST_GLOBAL uint32_t *scratch,
                                   isti_fractions *where) {
    double shares[ISTI_DETERMINANTS];
    isti_exact_shares(&points, ISTI_DET_W, ISTI_DET_V, scratch, shares);
    isti_exact_shares(&points, ISTI_DET_T, ISTI_DET_R, scratch, shares);
    where->t = shares[ISTI_DET_T];
    where->u = shares[ISTI_DET_U];
    where->v = shares[ISTI_DET_V];
}

/* A contact at an end, on an edge or on a corner says so exactly. Returns false if this stage cannot reach
 * the promised accuracy, as at a graze. */
IST_FN bool isti_find_fractions(const isti_points_double *points, uint32_t zeros,
                                IST_GLOBAL uint32_t *scratch, isti_fractions *where) {
    if (!isti_estimate_fractions(points, zeros >> ISTI_DET_T & 1, where)) {
        if (ISTI_STAGE != ISTI_EXACT_STAGE)
            return false;
        isti_exact_fractions(*points, scratch, where);
    }
    bool is_well_inside =
        where->t > 0 && where->t < 1 && where->u > 0 && where->v > 0 && where->v < 1 - where->u;
    if (is_well_inside && !(zeros & ((1 << ISTI_DETERMINANTS) - 1)))
        return true;
    bool on_bc = zeros >> ISTI_DET_W & 1;
    bool on_ca = zeros >> ISTI_DET_U & 1;
    bool on_ab = zeros >> ISTI_DET_V & 1;
    where->t = zeros >> ISTI_DET_T & 1 ? 0 : zeros >> ISTI_DET_R & 1 ? 1 : isti_clamped(where->t, 0, 1);
    where->u = on_ca ? 0 : on_ab && on_bc ? 1 : isti_clamped(where->u, 0, 1);
    where->v = on_ab ? 0 : on_bc ? 1 - where->u : isti_clamped(where->v, 0, 1 - where->u);
    return true;
}

/* The true coordinate lies within the ranges of both the triangle and the segment. Holding the result there
 * makes it exact where either is level, as x and y are along a plumb line. */
IST_FN double isti_contact_coordinate(const isti_points_double *points, isti_fractions where, int32_t axis) {
    double p = points->at[ISTI_POINT_P][axis];
    double q = isti_far_end(points, axis);
    double a = points->at[ISTI_POINT_A][axis];
    double b = points->at[ISTI_POINT_B][axis];
    double c = points->at[ISTI_POINT_C][axis];
    return isti_clamped((1 - where.u - where.v) * a + where.u * b + where.v * c,
                        ist_max(ist_min(p, q), ist_min(ist_min(a, b), c)),
                        ist_min(ist_max(p, q), ist_max(ist_max(a, b), c)));
}

/* The t that users see. A ray's counts lengths of its direction. */
IST_FN double isti_given_fraction(const isti_points_double *points, double t) {
    return points->doublings == ISTI_NOT_A_RAY ? t : isti_times_power_of_two(t, points->doublings);
}

/* Very long and very short segments are scaled by a power of two, so that the squares stay in range. */
IST_FN double isti_contact_distance(const isti_points_double *points, double t) {
    bool is_ray = points->doublings != ISTI_NOT_A_RAY;
    double from[3], along[3];
    for (int32_t axis = 0; axis < 3; axis++)
        from[axis] = is_ray ? 0 : points->at[ISTI_POINT_P][axis];
    isti_subtract_double(points->at[ISTI_POINT_Q], from, along);
    double longest = isti_max_norm_double(along);
    double shrink = longest > 0x1p500 ? 0x1p-600 : 1;
    double grow = longest < 0x1p-500 ? 0x1p600 : 1;
    int32_t restore = longest > 0x1p500 ? 600 : longest < 0x1p-500 ? -600 : 0;
    for (int32_t axis = 0; axis < 3; axis++)
        along[axis] = (points->at[ISTI_POINT_Q][axis] * shrink - from[axis] * shrink) * grow;
    double length = ist_sqrt(isti_dot_double(along, along));
    if (!is_ray)
        return t * length * isti_power_of_two(restore);
    int32_t exponent = isti_exponent_of(length);
    return isti_times_power_of_two(t * (length * isti_power_of_two(-exponent)),
                                   exponent + restore + points->doublings);
}

#endif
