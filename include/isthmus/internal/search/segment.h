/* Segments and rays, in the stage's precision.
 *
 * A ray is searched as a segment that ends beyond the mesh: its direction is doubled until it reaches there.
 * That end need not be a floating-point number, so nothing but the integers ever forms it. */
#ifndef ISTI_SEARCH_SEGMENT_H
#define ISTI_SEARCH_SEGMENT_H

#include <isthmus/internal/search/layout.h>
#include <isthmus/internal/search/stage.h>

typedef struct isti_segment {
    isti_real start[3];
    isti_real along[3]; /* from the start to the end, after one rounding, or a ray's underflow or overflow */
    isti_real end[3];   /* or a ray's direction, as it was given */
    int32_t doublings;  /* or ISTI_NOT_A_RAY */
} isti_segment;

/* The binary exponent; that of a subnormal number or of zero is -1023. */
IST_FN int32_t isti_exponent_of(double x) {
    return (int32_t)(ist_double_bits(x) >> 52 & 0x7ff) - 1023;
}

/* For exponents from -3000 to 3000. */
IST_FN double isti_times_power_of_two(double x, int32_t exponent) {
    int32_t third = exponent / 3;
    return x * isti_power_of_two(third) * isti_power_of_two(third) * isti_power_of_two(exponent - 2 * third);
}

/* With both exponents at most e, the mesh is less than 2^(e + 2) from the start along every axis. The
 * direction is made to reach that far on one, but not twice as far. A long one is halved, though not to less
 * than 1. */
IST_FN int32_t isti_doublings_to_pass(const isti_real *start, const isti_real *direction,
                                      int32_t mesh_exponent) {
    const int32_t lift = 64;
    int32_t start_exponent = isti_exponent_of(isti_real_max_norm(start));
    double longest = isti_real_max_norm(direction);
    int32_t exponent =
        longest < 1 ? isti_exponent_of(longest * isti_power_of_two(lift)) - lift : isti_exponent_of(longest);
    int32_t needed = (start_exponent > mesh_exponent ? start_exponent : mesh_exponent) + 2 - exponent;
    int32_t least = exponent > 0 ? -exponent : 0;
    return needed > least ? needed : least;
}

/* Completes a segment whose start and end are set. */
IST_FN void isti_aim_segment(bool is_ray, int32_t mesh_exponent, isti_segment *line) {
    line->doublings = ISTI_NOT_A_RAY;
    for (int32_t axis = 0; axis < 3; axis++)
        line->along[axis] = line->end[axis] - line->start[axis];
    if (!is_ray)
        return;
    line->doublings = isti_doublings_to_pass(line->start, line->end, mesh_exponent);
    for (int32_t axis = 0; axis < 3; axis++)
        line->along[axis] = (isti_real)isti_times_power_of_two(line->end[axis], line->doublings);
}

/* Zero times a finite number is zero, and times any other a NaN. */
IST_FN bool isti_is_finite_segment(const isti_segment *line) {
    isti_real sum = 0;
    for (int32_t axis = 0; axis < 3; axis++)
        sum += 0 * line->start[axis] + 0 * line->end[axis];
    return sum == 0;
}

/* A coordinate of the far end that serves for comparisons. A ray's is infinite, unless it stays where it is.
 */
IST_FN double isti_far_end(const isti_points_double *points, int32_t axis) {
    double end = points->at[ISTI_POINT_Q][axis];
    if (points->doublings == ISTI_NOT_A_RAY)
        return end;
    return end == 0 ? points->at[ISTI_POINT_P][axis] : ist_copysign(ist_infinity(), end);
}

#endif
