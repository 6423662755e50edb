/* One search is compiled for three stages. Each gives the exact answer or says that it cannot decide, and
 * each is slower and decides more than the one before:
 *
 *     FLOAT_STAGE   estimates in float, for a mesh and segments that are all floats
 *     DOUBLE_STAGE  estimates in double, and sees zeros and ties that follow from equal coordinates
 *     EXACT_STAGE   does the same, and then decides everything else in integers
 *
 * A source file defines STAGE before it includes any part of the search. */
#ifndef ISTI_SEARCH_STAGE_H
#define ISTI_SEARCH_STAGE_H

#include "estimate.h"

#define FLOAT_STAGE 1
#define DOUBLE_STAGE 2
#define EXACT_STAGE 3

#if STAGE == FLOAT_STAGE
typedef float real;
typedef points_float real_points;
typedef estimate_float real_estimate;
#define estimate_determinants estimate_determinants_float
#define real_abs ist_absf
#define real_max_norm max_norm_float
#elif STAGE == DOUBLE_STAGE || STAGE == EXACT_STAGE
typedef double real;
typedef points_double real_points;
typedef estimate_double real_estimate;
#define estimate_determinants estimate_determinants_double
#define real_abs ist_abs
#define real_max_norm max_norm_double
#else
#error "STAGE names no stage"
#endif

#endif
