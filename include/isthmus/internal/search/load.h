/* Reads triangles, in the stage's precision. */
#ifndef ISTI_SEARCH_LOAD_H
#define ISTI_SEARCH_LOAD_H

#include <isthmus/internal/search/segment.h>

IST_FN IST_GLOBAL const ist_quad *isti_triangle_address(isti_triangle_view triangles, int32_t triangle) {
    bool is_double = ISTI_STAGE != ISTI_FLOAT_STAGE && triangles.is_double;
    return triangles.quads +
           (int64_t)triangle * (is_double ? ISTI_DOUBLE_TRIANGLE_QUADS : ISTI_FLOAT_TRIANGLE_QUADS);
}

IST_FN int32_t isti_surface_of(isti_triangle_view triangles, int32_t triangle) {
    return triangles.has_surfaces ? (int32_t)isti_triangle_address(triangles, triangle + 1)[-1].w : 0;
}

IST_FN void isti_load_nine_floats(IST_GLOBAL const ist_quad *quads, isti_real *numbers) {
    for (int32_t k = 0; k < ISTI_FLOAT_TRIANGLE_QUADS; k++) {
        ist_quad quad = ist_load_quad(quads + k);
        numbers[4 * k] = ist_float_from_bits(quad.x);
        numbers[4 * k + 1] = ist_float_from_bits(quad.y);
        numbers[4 * k + 2] = ist_float_from_bits(quad.z);
        numbers[4 * k + 3] = ist_float_from_bits(quad.w);
    }
}

IST_FN void isti_load_nine_doubles(IST_GLOBAL const ist_quad *quads, isti_real *numbers) {
    for (int32_t k = 0; k < ISTI_DOUBLE_TRIANGLE_QUADS; k++) {
        ist_quad quad = ist_load_quad(quads + k);
        numbers[2 * k] = (isti_real)ist_double_from_bits((uint64_t)quad.y << 32 | quad.x);
        numbers[2 * k + 1] = (isti_real)ist_double_from_bits((uint64_t)quad.w << 32 | quad.z);
    }
}

/* `numbers` has room for twelve. */
IST_FN void isti_load_corners(isti_triangle_view triangles, int32_t triangle, isti_real *numbers) {
    if (ISTI_STAGE != ISTI_FLOAT_STAGE && triangles.is_double)
        isti_load_nine_doubles(isti_triangle_address(triangles, triangle), numbers);
    else
        isti_load_nine_floats(isti_triangle_address(triangles, triangle), numbers);
}

IST_FN bool isti_is_same_corner(isti_triangle_view triangles, int32_t one, int32_t corner_of_one, int32_t two,
                                int32_t corner_of_two) {
    IST_GLOBAL const void *first = isti_triangle_address(triangles, one);
    IST_GLOBAL const void *second = isti_triangle_address(triangles, two);
    if (triangles.is_double) {
        IST_GLOBAL const double *a = (IST_GLOBAL const double *)first + 3 * corner_of_one;
        IST_GLOBAL const double *b = (IST_GLOBAL const double *)second + 3 * corner_of_two;
        return (a[0] == b[0]) & (a[1] == b[1]) & (a[2] == b[2]);
    }
    IST_GLOBAL const float *a = (IST_GLOBAL const float *)first + 3 * corner_of_one;
    IST_GLOBAL const float *b = (IST_GLOBAL const float *)second + 3 * corner_of_two;
    return (a[0] == b[0]) & (a[1] == b[1]) & (a[2] == b[2]);
}

IST_FN isti_real_points isti_load_points(isti_triangle_view triangles, const isti_segment *line,
                                         int32_t triangle) {
    isti_real numbers[12];
    isti_load_corners(triangles, triangle, numbers);
    isti_real_points points;
    points.doublings = line->doublings;
    for (int32_t axis = 0; axis < 3; axis++) {
        points.at[ISTI_POINT_P][axis] = line->start[axis];
        points.at[ISTI_POINT_Q][axis] = line->end[axis];
        points.at[ISTI_POINT_A][axis] = numbers[axis];
        points.at[ISTI_POINT_B][axis] = numbers[3 + axis];
        points.at[ISTI_POINT_C][axis] = numbers[6 + axis];
    }
    return points;
}

#endif
