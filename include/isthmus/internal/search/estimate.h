/* The five determinants that decide a contact, estimated in floating point with bounds on their errors.
 *
 * Take the segment PQ and the triangle ABC, and write [O; X Y Z] for the determinant of X - O, Y - O, Z - O:
 *
 *     W = [P; Q C B]    U = [P; Q A C]    V = [P; Q B A]    T = [P; A C B]    R = [Q; A B C]
 *
 * Then W + U + V = T + R. Call that sum the denominator. It is zero if the triangle has no area, or the
 * segment has no length or is parallel to the plane. Otherwise the line meets the plane at the fraction
 * T / denominator, in a point whose weights on A, B and C are W, U and V over the denominator. So there is a
 * contact exactly if no two of the five have opposite signs and not all are zero. */
#ifndef ISTI_SEARCH_ESTIMATE_H
#define ISTI_SEARCH_ESTIMATE_H

#include <isthmus/prelude.h>

enum {
    ISTI_POINT_P,
    ISTI_POINT_Q,
    ISTI_POINT_A,
    ISTI_POINT_B,
    ISTI_POINT_C,
    ISTI_POINTS
};
enum {
    ISTI_DET_W,
    ISTI_DET_U,
    ISTI_DET_V,
    ISTI_DET_T,
    ISTI_DET_R,
    ISTI_DETERMINANTS
};

#define ISTI_NOT_A_RAY 0x7fffffff

#define ISTI_DOUBLE_ROUNDING 0x1p-53
#define ISTI_DOUBLE_LEAST_NORM 0x1p-320
#define ISTI_DOUBLE_MOST_NORM 0x1p330

#define ISTI_REAL float
#define ISTI_REAL_NAME(name) name##_float
#define ISTI_REAL_ABS ist_absf
#define ISTI_REAL_MAX ist_maxf
#define ISTI_REAL_MAD ist_madf
#define ISTI_REAL_INFINITE_UNLESS_BELOW(size, limit, value) ((size) < (limit) ? (value) : ist_infinityf())
#define ISTI_REAL_ROUNDING 0x1p-24f
#define ISTI_REAL_LEAST_NORM 0x1p-33f
#define ISTI_REAL_MOST_NORM 0x1p40f
#include <isthmus/internal/search/estimate_template.h>

#define ISTI_REAL double
#define ISTI_REAL_NAME(name) name##_double
#define ISTI_REAL_ABS ist_abs
#define ISTI_REAL_MAX ist_max
#define ISTI_REAL_INFINITE_UNLESS_BELOW(size, limit, value) ((size) < (limit) ? (value) : ist_infinity())
#define ISTI_REAL_ROUNDING ISTI_DOUBLE_ROUNDING
#define ISTI_REAL_LEAST_NORM ISTI_DOUBLE_LEAST_NORM
#define ISTI_REAL_MOST_NORM ISTI_DOUBLE_MOST_NORM
#include <isthmus/internal/search/estimate_template.h>

/* The points O, X, Y and Z of each determinant, as hex digits from the left. */
IST_FN int32_t isti_determinant_point(int32_t determinant, int32_t place) {
    uint32_t digits = determinant == ISTI_DET_W   ? 0x0143u
                      : determinant == ISTI_DET_U ? 0x0124u
                      : determinant == ISTI_DET_V ? 0x0132u
                      : determinant == ISTI_DET_T ? 0x0243u
                                                  : 0x1234u;
    return (int32_t)(digits >> (12 - 4 * place) & 15);
}

#endif
