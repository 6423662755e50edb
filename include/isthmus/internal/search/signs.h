/* The signs of the five determinants, and what follows from them. */
#ifndef ISTI_SEARCH_SIGNS_H
#define ISTI_SEARCH_SIGNS_H

#include <isthmus/internal/search/exact.h>
#include <isthmus/internal/search/segment.h>

/* Sets of determinants, a bit for each. */
enum {
    ISTI_WEIGHT_BITS = 1 << ISTI_DET_W | 1 << ISTI_DET_U | 1 << ISTI_DET_V,
    ISTI_END_BITS = 1 << ISTI_DET_T | 1 << ISTI_DET_R,
    ISTI_ALL_BITS = ISTI_WEIGHT_BITS | ISTI_END_BITS
};

/* What is certain. A determinant in none of the sets is undecided. */
typedef struct isti_signs {
    uint32_t positive;
    uint32_t negative;
    uint32_t zero;
} isti_signs;

IST_FN isti_signs isti_signs_of_estimate(const isti_real_estimate *estimate) {
    isti_signs known = {0, 0, 0};
    for (int32_t k = 0; k < ISTI_DETERMINANTS; k++) {
        known.positive |= (uint32_t)(estimate->value[k] > estimate->error[k]) << k;
        known.negative |= (uint32_t)(estimate->value[k] < -estimate->error[k]) << k;
    }
    return known;
}

IST_FN uint32_t isti_undecided_bits(isti_signs known) {
    return ISTI_ALL_BITS & ~(known.positive | known.negative | known.zero);
}

/* Either kind of zeros makes the denominator zero. */
IST_FN bool isti_rules_out_contact(isti_signs known) {
    return (known.positive && known.negative) || (known.zero & ISTI_WEIGHT_BITS) == ISTI_WEIGHT_BITS ||
           (known.zero & ISTI_END_BITS) == ISTI_END_BITS;
}

#if ISTI_STAGE != ISTI_FLOAT_STAGE

/* A bit for each axis on which two points differ. */
IST_FN uint32_t isti_differing_axes(const double *a, const double *b) {
    return (uint32_t)(a[0] != b[0]) | (uint32_t)(a[1] != b[1]) << 1 | (uint32_t)(a[2] != b[2]) << 2;
}

IST_FN bool isti_is_at_most_one_axis(uint32_t axes) {
    return (axes & (axes - 1)) == 0;
}

/* Gives a determinant's bit if equal coordinates alone make it zero: two of its points coincide, two of its
 * vectors lie along one axis, or all three lie in one coordinate plane. */
IST_FN uint32_t isti_plain_zero(const isti_points_double *points, int32_t determinant) {
    const double *o = points->at[isti_determinant_point(determinant, 0)];
    const double *x = points->at[isti_determinant_point(determinant, 1)];
    const double *y = points->at[isti_determinant_point(determinant, 2)];
    const double *z = points->at[isti_determinant_point(determinant, 3)];
    uint32_t to_x = isti_differing_axes(o, x);
    uint32_t to_y = isti_differing_axes(o, y);
    uint32_t to_z = isti_differing_axes(o, z);
    bool is_zero = !to_x || !to_y || !to_z || !isti_differing_axes(x, y) || !isti_differing_axes(x, z) ||
                   !isti_differing_axes(y, z) || isti_is_at_most_one_axis(to_x | to_y) ||
                   isti_is_at_most_one_axis(to_x | to_z) || isti_is_at_most_one_axis(to_y | to_z) ||
                   (to_x | to_y | to_z) != 7;
    return (uint32_t)is_zero << determinant;
}

/* Most zeros in real data are of those kinds: a plumb line through a vertex, an end on a vertex, an end on a
 * level floor. A loop here would put the points in a GPU's local memory. */
IST_FN uint32_t isti_plain_zeros(isti_points_double points) {
    for (int32_t axis = 0; axis < 3; axis++)
        points.at[ISTI_POINT_Q][axis] = isti_far_end(&points, axis);
    return isti_plain_zero(&points, ISTI_DET_W) | isti_plain_zero(&points, ISTI_DET_U) |
           isti_plain_zero(&points, ISTI_DET_V) | isti_plain_zero(&points, ISTI_DET_T) |
           isti_plain_zero(&points, ISTI_DET_R);
}

/* Decides signs until the contact is certain or ruled out. */
IST_COLD_VOID isti_exact_signs(isti_points_double points, IST_GLOBAL uint32_t *scratch, isti_signs *known) {
    isti_lattice grid;
    isti_find_lattice(&points, &grid);
    IST_GLOBAL uint32_t *value = scratch + ISTI_WORKING_INTEGERS * grid.width;
    for (int32_t k = 0; k < ISTI_DETERMINANTS && !isti_rules_out_contact(*known); k++) {
        if (!(isti_undecided_bits(*known) >> k & 1))
            continue;
        isti_exact_determinant(&points, grid, k, scratch, value);
        int32_t direction = isti_integer_sign(value, grid.width);
        known->positive |= (uint32_t)(direction > 0) << k;
        known->negative |= (uint32_t)(direction < 0) << k;
        known->zero |= (uint32_t)(direction == 0) << k;
    }
}

#endif

#endif
