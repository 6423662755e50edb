/* One search is compiled for each stage. Each gives the exact answer or says that it cannot decide, and each
 * is slower and decides more than the one before. A batch begins with one of the first two:
 *
 *     ISTI_FLOAT_STAGE        estimates in float, for a mesh and segments that are all floats
 *     ISTI_BARE_DOUBLE_STAGE  estimates in double, for all others
 *     ISTI_DOUBLE_STAGE       also sees zeros and ties that follow from equal coordinates
 *     ISTI_EXACT_STAGE        does the same, and then decides everything else in integers
 *
 * A source file defines ISTI_STAGE before it includes any part of the search. */
#ifndef ISTI_SEARCH_STAGE_H
#define ISTI_SEARCH_STAGE_H

#include <isthmus/internal/search/estimate.h>

#ifdef __FAST_MATH__
#error "the search's error bounds do not hold under fast math"
#endif

#define ISTI_FLOAT_STAGE 1
#define ISTI_BARE_DOUBLE_STAGE 2
#define ISTI_DOUBLE_STAGE 3
#define ISTI_EXACT_STAGE 4

/* A first stage finds no contact that has a zero, and no two at one point. */
#define ISTI_IS_FIRST_STAGE (ISTI_STAGE < ISTI_DOUBLE_STAGE)

#if ISTI_STAGE == ISTI_FLOAT_STAGE
typedef float isti_real;
typedef isti_points_float isti_real_points;
typedef isti_estimate_float isti_real_estimate;
#define isti_estimate_determinants isti_estimate_determinants_float
#define isti_real_abs ist_absf
#define isti_real_max_norm isti_max_norm_float
#elif ISTI_STAGE >= ISTI_BARE_DOUBLE_STAGE && ISTI_STAGE <= ISTI_EXACT_STAGE
typedef double isti_real;
typedef isti_points_double isti_real_points;
typedef isti_estimate_double isti_real_estimate;
#define isti_estimate_determinants isti_estimate_determinants_double
#define isti_real_abs ist_abs
#define isti_real_max_norm isti_max_norm_double
#else
#error "STAGE names no stage"
#endif

#endif
