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

#if !ISTI_IS_FIRST_STAGE

/* Each pair among the points [O; X Y Z] has a field in a word, with a bit for each determinant. */
enum {
    ISTI_PAIR_OX = 0,
    ISTI_PAIR_OY = ISTI_DETERMINANTS,
    ISTI_PAIR_OZ = 2 * ISTI_DETERMINANTS,
    ISTI_PAIR_XY = 3 * ISTI_DETERMINANTS,
    ISTI_PAIR_XZ = 4 * ISTI_DETERMINANTS,
    ISTI_PAIR_YZ = 5 * ISTI_DETERMINANTS
};

#define ISTI_PAIR_IN(determinant, pair) (1u << (ISTI_PAIR_##pair + ISTI_DET_##determinant))

/* The pairs that have the same coordinate on an axis. */
IST_FN uint32_t isti_level_pairs(const isti_points_double *points, int32_t axis) {
    double p = points->at[ISTI_POINT_P][axis], q = isti_far_end(points, axis);
    double a = points->at[ISTI_POINT_A][axis], b = points->at[ISTI_POINT_B][axis];
    double c = points->at[ISTI_POINT_C][axis];
    uint32_t pairs = 0;
    pairs |= p == q ? ISTI_PAIR_IN(W, OX) | ISTI_PAIR_IN(U, OX) | ISTI_PAIR_IN(V, OX) : 0;
    pairs |= p == a ? ISTI_PAIR_IN(U, OY) | ISTI_PAIR_IN(V, OZ) | ISTI_PAIR_IN(T, OX) : 0;
    pairs |= p == b ? ISTI_PAIR_IN(W, OZ) | ISTI_PAIR_IN(V, OY) | ISTI_PAIR_IN(T, OZ) : 0;
    pairs |= p == c ? ISTI_PAIR_IN(W, OY) | ISTI_PAIR_IN(U, OZ) | ISTI_PAIR_IN(T, OY) : 0;
    pairs |= q == a ? ISTI_PAIR_IN(U, XY) | ISTI_PAIR_IN(V, XZ) | ISTI_PAIR_IN(R, OX) : 0;
    pairs |= q == b ? ISTI_PAIR_IN(W, XZ) | ISTI_PAIR_IN(V, XY) | ISTI_PAIR_IN(R, OY) : 0;
    pairs |= q == c ? ISTI_PAIR_IN(W, XY) | ISTI_PAIR_IN(U, XZ) | ISTI_PAIR_IN(R, OZ) : 0;
    pairs |= a == b ? ISTI_PAIR_IN(V, YZ) | ISTI_PAIR_IN(T, XZ) | ISTI_PAIR_IN(R, XY) : 0;
    pairs |= a == c ? ISTI_PAIR_IN(U, YZ) | ISTI_PAIR_IN(T, XY) | ISTI_PAIR_IN(R, XZ) : 0;
    pairs |= b == c ? ISTI_PAIR_IN(W, YZ) | ISTI_PAIR_IN(T, YZ) | ISTI_PAIR_IN(R, YZ) : 0;
    return pairs;
}

/* The determinants that equal coordinates alone make zero: two of its points coincide, two of its vectors lie
 * along one axis, or all three lie in one coordinate plane. Most zeros in real data are of those kinds: a
 * plumb line through a vertex, an end on a vertex, an end on a level floor. */
IST_FN uint32_t isti_plain_zeros(const isti_points_double *points) {
    uint32_t x = isti_level_pairs(points, 0), y = isti_level_pairs(points, 1),
             z = isti_level_pairs(points, 2);
    uint32_t same = x & y & z;
    uint32_t zeros = same | same >> ISTI_PAIR_XY;
    zeros |= zeros >> ISTI_PAIR_OY | zeros >> ISTI_PAIR_OZ;
    /* Three points lie along one axis if each pair of them lies along some axis. */
    uint32_t on_axis = (x & y) | (x & z) | (y & z);
    uint32_t to_y = on_axis >> ISTI_PAIR_OY, to_z = on_axis >> ISTI_PAIR_OZ;
    zeros |= (on_axis & to_y & on_axis >> ISTI_PAIR_XY) | (on_axis & to_z & on_axis >> ISTI_PAIR_XZ) |
             (to_y & to_z & on_axis >> ISTI_PAIR_YZ);
    zeros |= (x & x >> ISTI_PAIR_OY & x >> ISTI_PAIR_OZ) | (y & y >> ISTI_PAIR_OY & y >> ISTI_PAIR_OZ) |
             (z & z >> ISTI_PAIR_OY & z >> ISTI_PAIR_OZ);
    return zeros & ISTI_ALL_BITS;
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
