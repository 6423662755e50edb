/* The signs of the five determinants, and what follows from them. */
#ifndef ISTI_SEARCH_SIGNS_H
#define ISTI_SEARCH_SIGNS_H

#include "exact.h"
#include "segment.h"

/* Sets of determinants, a bit for each. */
enum {
    WEIGHT_BITS = 1 << DET_W | 1 << DET_U | 1 << DET_V,
    END_BITS = 1 << DET_T | 1 << DET_R,
    ALL_BITS = WEIGHT_BITS | END_BITS
};

/* What is certain. A determinant in none of the sets is undecided. */
typedef struct signs {
    uint32_t positive;
    uint32_t negative;
    uint32_t zero;
} signs;

IST_FN signs signs_of_estimate(const real_estimate *estimate) {
    signs known = {0, 0, 0};
    for (int32_t k = 0; k < DETERMINANTS; k++) {
        known.positive |= (uint32_t)(estimate->value[k] > estimate->error[k]) << k;
        known.negative |= (uint32_t)(estimate->value[k] < -estimate->error[k]) << k;
    }
    return known;
}

IST_FN uint32_t undecided_bits(signs known) {
    return ALL_BITS & ~(known.positive | known.negative | known.zero);
}

/* Either kind of zeros makes the denominator zero. */
IST_FN bool rules_out_contact(signs known) {
    return (known.positive && known.negative) || (known.zero & WEIGHT_BITS) == WEIGHT_BITS ||
           (known.zero & END_BITS) == END_BITS;
}

#if STAGE != FLOAT_STAGE

/* A bit for each axis on which two points differ. */
IST_FN uint32_t differing_axes(const double *a, const double *b) {
    return (uint32_t)(a[0] != b[0]) | (uint32_t)(a[1] != b[1]) << 1 | (uint32_t)(a[2] != b[2]) << 2;
}

IST_FN bool is_at_most_one_axis(uint32_t axes) {
    return (axes & (axes - 1)) == 0;
}

/* Whether equal coordinates alone make the determinant zero, given points with a far_end: two of its points
 * coincide, two of its vectors lie along one axis, or all three lie in one coordinate plane. Most zeros in
 * real data are of these kinds: a plumb line through a vertex, an end on a vertex, an end on a level floor.
 */
IST_FN bool is_plainly_zero(const points_double *points, int32_t determinant) {
    const double *o = points->at[determinant_point(determinant, 0)];
    const double *x = points->at[determinant_point(determinant, 1)];
    const double *y = points->at[determinant_point(determinant, 2)];
    const double *z = points->at[determinant_point(determinant, 3)];
    uint32_t to_x = differing_axes(o, x);
    uint32_t to_y = differing_axes(o, y);
    uint32_t to_z = differing_axes(o, z);
    return !to_x || !to_y || !to_z || !differing_axes(x, y) || !differing_axes(x, z) ||
           !differing_axes(y, z) || is_at_most_one_axis(to_x | to_y) || is_at_most_one_axis(to_x | to_z) ||
           is_at_most_one_axis(to_y | to_z) || (to_x | to_y | to_z) != 7;
}

/* Adds what this stage can learn beyond the estimate. The exact stage stops only once the contact is certain
 * or ruled out. */
IST_COLD_VOID settle_signs(points_double points, IST_GLOBAL uint32_t *scratch, signs *known) {
    points_double ends = points;
    for (int32_t axis = 0; axis < 3; axis++)
        ends.at[POINT_Q][axis] = far_end(&points, axis);
    uint32_t zero = known->zero;
    for (int32_t k = 0; k < DETERMINANTS; k++)
        if (undecided_bits(*known) >> k & 1)
            zero |= (uint32_t)is_plainly_zero(&ends, k) << k;
    known->zero = zero;
    if (STAGE != EXACT_STAGE || !undecided_bits(*known) || rules_out_contact(*known))
        return;
    lattice grid;
    find_lattice(&points, &grid);
    IST_GLOBAL uint32_t *value = scratch + WORKING_INTEGERS * grid.width;
    for (int32_t k = 0; k < DETERMINANTS && !rules_out_contact(*known); k++) {
        if (!(undecided_bits(*known) >> k & 1))
            continue;
        exact_determinant(&points, grid, k, scratch, value);
        int32_t direction = integer_sign(value, grid.width);
        known->positive |= (uint32_t)(direction > 0) << k;
        known->negative |= (uint32_t)(direction < 0) << k;
        known->zero |= (uint32_t)(direction == 0) << k;
    }
}

#endif

#endif
