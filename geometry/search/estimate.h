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
    POINT_P,
    POINT_Q,
    POINT_A,
    POINT_B,
    POINT_C,
    POINTS
};
enum {
    DET_W,
    DET_U,
    DET_V,
    DET_T,
    DET_R,
    DETERMINANTS
};

#define NOT_A_RAY 0x7fffffff

#define DOUBLE_ROUNDING 0x1p-53
#define DOUBLE_LEAST_NORM 0x1p-320
#define DOUBLE_MOST_NORM 0x1p330

#define REAL float
#define REAL_NAME(name) name##_float
#define REAL_ABS ist_absf
#define REAL_MAX ist_maxf
#define REAL_INFINITE_UNLESS_BELOW(size, limit, value) ((size) < (limit) ? (value) : ist_infinityf())
#define REAL_ROUNDING 0x1p-24f
#define REAL_LEAST_NORM 0x1p-33f
#define REAL_MOST_NORM 0x1p40f
#include "estimate_template.h"

#define REAL double
#define REAL_NAME(name) name##_double
#define REAL_ABS ist_abs
#define REAL_MAX ist_max
#define REAL_INFINITE_UNLESS_BELOW(size, limit, value) ((size) < (limit) ? (value) : ist_infinity())
#define REAL_ROUNDING DOUBLE_ROUNDING
#define REAL_LEAST_NORM DOUBLE_LEAST_NORM
#define REAL_MOST_NORM DOUBLE_MOST_NORM
#include "estimate_template.h"

/* The points O, X, Y and Z of each determinant, as hex digits from the left. */
IST_FN int32_t determinant_point(int32_t determinant, int32_t place) {
    uint32_t digits = determinant == DET_W   ? 0x0143u
                      : determinant == DET_U ? 0x0124u
                      : determinant == DET_V ? 0x0132u
                      : determinant == DET_T ? 0x0243u
                                             : 0x1234u;
    return (int32_t)(digits >> (12 - 4 * place) & 15);
}

#endif
