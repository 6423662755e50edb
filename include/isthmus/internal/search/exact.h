/* The determinants of estimate.h in integers, exact for all finite coordinates.
 *
 * Each axis is measured in the largest power of two that divides its five coordinates. That multiplies all
 * five determinants by one positive number, which changes no sign and no ratio. If the coordinates of the
 * axes then take x, y and z bits, a determinant takes x + y + z + 7: one more for each difference, three for
 * the sum of six products, and the sign. Floats span 277 bits and doubles 2098. A ray's doubled direction
 * adds up to two, and its sum with the start a third. So the width is at most 27 or 198 words. It is 3 to 6
 * for usual data. No function here needs more scratch than seven widths. */
#ifndef ISTI_SEARCH_EXACT_H
#define ISTI_SEARCH_EXACT_H

#include <isthmus/internal/search/estimate.h>
#include <isthmus/internal/search/integer.h>

/* isti_exact_determinant works in this many integers at the start of the scratch. */
enum {
    ISTI_WORKING_INTEGERS = 3
};

typedef struct isti_lattice {
    int32_t unit[3]; /* the exponent of each axis's power of two */
    int32_t width;
} isti_lattice;

IST_FN bool isti_is_end_of_ray(const isti_points_double *points, int32_t point) {
    return point == ISTI_POINT_Q && points->doublings != ISTI_NOT_A_RAY;
}

/* A coordinate; of a ray's end, what it adds to the start's. */
IST_FN isti_binary_number isti_term_of(const isti_points_double *points, int32_t point, int32_t axis) {
    isti_binary_number number = isti_binary_number_of(points->at[point][axis]);
    number.exponent += isti_is_end_of_ray(points, point) ? points->doublings : 0;
    return number;
}

IST_COLD_VOID isti_find_lattice(const isti_points_double *points, isti_lattice *grid) {
    const int32_t beyond_any_exponent = 2000;
    int32_t bits = points->doublings == ISTI_NOT_A_RAY ? 7 : 10;
    for (int32_t axis = 0; axis < 3; axis++) {
        int32_t lowest = beyond_any_exponent;
        int32_t highest = -beyond_any_exponent;
        for (int32_t point = 0; point < ISTI_POINTS; point++) {
            isti_binary_number number = isti_term_of(points, point, axis);
            if (number.digits == 0)
                continue;
            int32_t top = number.exponent + 64 - ist_leading_zeros(number.digits);
            lowest = number.exponent < lowest ? number.exponent : lowest;
            highest = top > highest ? top : highest;
        }
        grid->unit[axis] = lowest;
        bits += highest > lowest ? highest - lowest : 0;
    }
    grid->width = (bits + 31) / 32;
}

/* The vector from one of the five points to another. */
typedef struct isti_arrow {
    int32_t from, to;
} isti_arrow;

IST_FN isti_arrow isti_arrow_between(int32_t from, int32_t to) {
    isti_arrow made = {from, to};
    return made;
}

IST_COLD_VOID isti_exact_component(const isti_points_double *points, isti_arrow way, int32_t axis,
                                   int32_t unit, int32_t width, IST_GLOBAL uint32_t *result) {
    isti_integer_difference(isti_term_of(points, way.to, axis), isti_term_of(points, way.from, axis), unit,
                            width, result);
    int32_t starts =
        (int32_t)isti_is_end_of_ray(points, way.to) - (int32_t)isti_is_end_of_ray(points, way.from);
    if (starts) {
        isti_binary_number start = isti_term_of(points, ISTI_POINT_P, axis);
        start.sign *= starts;
        isti_integer_add(start, unit, width, result);
    }
}

/* A component of a cross product, in the product of the other two axes' units. It works in two integers. */
IST_COLD_VOID isti_exact_cross(const isti_points_double *points, isti_lattice grid, isti_arrow one,
                               isti_arrow two, int32_t axis, IST_GLOBAL uint32_t *scratch,
                               IST_GLOBAL uint32_t *result) {
    int32_t width = grid.width;
    IST_GLOBAL uint32_t *left = scratch;
    IST_GLOBAL uint32_t *right = left + width;
    int32_t j = (axis + 1) % 3;
    int32_t k = (axis + 2) % 3;
    isti_integer_clear(width, result);
    isti_exact_component(points, one, j, grid.unit[j], width, left);
    isti_exact_component(points, two, k, grid.unit[k], width, right);
    isti_integer_add_product(left, right, width, width, result);
    isti_exact_component(points, isti_arrow_between(one.to, one.from), k, grid.unit[k], width, left);
    isti_exact_component(points, two, j, grid.unit[j], width, right);
    isti_integer_add_product(left, right, width, width, result);
}

IST_COLD_VOID isti_exact_determinant(const isti_points_double *points, isti_lattice grid, int32_t determinant,
                                     IST_GLOBAL uint32_t *scratch, IST_GLOBAL uint32_t *result) {
    int32_t origin = isti_determinant_point(determinant, 0);
    isti_arrow x = isti_arrow_between(origin, isti_determinant_point(determinant, 1));
    isti_arrow y = isti_arrow_between(origin, isti_determinant_point(determinant, 2));
    isti_arrow z = isti_arrow_between(origin, isti_determinant_point(determinant, 3));
    IST_GLOBAL uint32_t *factor = scratch;
    IST_GLOBAL uint32_t *cofactor = scratch + 2 * grid.width;
    isti_integer_clear(grid.width, result);
    for (int32_t axis = 0; axis < 3; axis++) {
        if (points->doublings == ISTI_NOT_A_RAY && points->at[x.to][axis] == points->at[x.from][axis])
            continue;
        isti_exact_cross(points, grid, y, z, axis, scratch, cofactor);
        isti_exact_component(points, x, axis, grid.unit[axis], grid.width, factor);
        isti_integer_add_product(factor, cofactor, grid.width, grid.width, result);
    }
}

IST_COLD_VOID isti_exact_magnitude(const isti_points_double *points, isti_lattice grid, int32_t determinant,
                                   IST_GLOBAL uint32_t *scratch, IST_GLOBAL uint32_t *result) {
    isti_exact_determinant(points, grid, determinant, scratch, result);
    if (isti_integer_sign(result, grid.width) < 0)
        isti_integer_negate(grid.width, result);
}

/* For a contact, the shares that determinants `first` to `last` have of their sum: from ISTI_DET_W to
 * ISTI_DET_V the weights, and from ISTI_DET_T to ISTI_DET_R the fractions t and 1 - t. A share is off by
 * fewer than 400 roundings, or by an underflow. */
IST_COLD_VOID isti_exact_shares(const isti_points_double *points, int32_t first, int32_t last,
                                IST_GLOBAL uint32_t *scratch, double shares[ISTI_DETERMINANTS]) {
    isti_lattice grid;
    isti_find_lattice(points, &grid);
    IST_GLOBAL uint32_t *terms = scratch + ISTI_WORKING_INTEGERS * grid.width;
    int32_t words = 0;
    for (int32_t k = first; k <= last; k++) {
        IST_GLOBAL uint32_t *term = terms + (k - first) * grid.width;
        isti_exact_magnitude(points, grid, k, scratch, term);
        int32_t used = isti_integer_used_words(term, grid.width);
        words = used > words ? used : words;
    }
    double sum = 0;
    for (int32_t k = first; k <= last; k++) {
        shares[k] = isti_integer_to_double(terms + (k - first) * grid.width, words);
        sum += shares[k];
    }
    for (int32_t k = first; k <= last; k++)
        shares[k] /= sum;
}

/* The sign of t1 - t2 for two contacts of one segment. As t = |T| / (|T| + |R|), it is that of
 * |T1| |R2| - |T2| |R1|. */
IST_FN int32_t isti_exact_order(const isti_points_double *one, const isti_points_double *two,
                                IST_GLOBAL uint32_t *scratch) {
    isti_lattice grid_one, grid_two;
    isti_find_lattice(one, &grid_one);
    isti_find_lattice(two, &grid_two);
    int32_t width = grid_one.width > grid_two.width ? grid_one.width : grid_two.width;
    grid_one.width = width;
    grid_two.width = width;
    IST_GLOBAL uint32_t *t_one = scratch + ISTI_WORKING_INTEGERS * width;
    IST_GLOBAL uint32_t *r_one = t_one + width;
    IST_GLOBAL uint32_t *t_two = r_one + width;
    IST_GLOBAL uint32_t *r_two = t_two + width;
    isti_exact_magnitude(one, grid_one, ISTI_DET_T, scratch, t_one);
    isti_exact_magnitude(one, grid_one, ISTI_DET_R, scratch, r_one);
    isti_exact_magnitude(two, grid_two, ISTI_DET_T, scratch, t_two);
    isti_exact_magnitude(two, grid_two, ISTI_DET_R, scratch, r_two);
    isti_integer_clear(2 * width, scratch);
    isti_integer_add_product(t_two, r_one, width, 2 * width, scratch);
    isti_integer_negate(2 * width, scratch);
    isti_integer_add_product(t_one, r_two, width, 2 * width, scratch);
    return isti_integer_sign(scratch, 2 * width);
}

#endif
