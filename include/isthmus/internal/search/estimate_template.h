/* The body of estimate.h, included once for each ISTI_REAL type, which may be a vector. */

#ifndef ISTI_REAL_MAD
#define ISTI_REAL_MAD(a, b, c) ((a) * (b) + (c))
#endif

/* For a ray, Q stands for P plus 2^doublings times what is stored there. */
typedef struct {
    ISTI_REAL at[ISTI_POINTS][3];
    int32_t doublings; /* or ISTI_NOT_A_RAY */
} ISTI_REAL_NAME(isti_points);

/* The true value lies within `error` of `value`. If nothing is known, the error is infinite or a NaN. */
typedef struct {
    ISTI_REAL value[ISTI_DETERMINANTS];
    ISTI_REAL error[ISTI_DETERMINANTS];
    ISTI_REAL denominator;
    ISTI_REAL denominator_error;
} ISTI_REAL_NAME(isti_estimate);

IST_FN void ISTI_REAL_NAME(isti_subtract)(const ISTI_REAL *a, const ISTI_REAL *b, ISTI_REAL *difference) {
    difference[0] = a[0] - b[0];
    difference[1] = a[1] - b[1];
    difference[2] = a[2] - b[2];
}

IST_FN void ISTI_REAL_NAME(isti_cross)(const ISTI_REAL *a, const ISTI_REAL *b, ISTI_REAL *product) {
    product[0] = ISTI_REAL_MAD(a[1], b[2], -(a[2] * b[1]));
    product[1] = ISTI_REAL_MAD(a[2], b[0], -(a[0] * b[2]));
    product[2] = ISTI_REAL_MAD(a[0], b[1], -(a[1] * b[0]));
}

IST_FN ISTI_REAL ISTI_REAL_NAME(isti_dot)(const ISTI_REAL *a, const ISTI_REAL *b) {
    return ISTI_REAL_MAD(a[2], b[2], ISTI_REAL_MAD(a[1], b[1], a[0] * b[0]));
}

IST_FN ISTI_REAL ISTI_REAL_NAME(isti_sum_norm)(const ISTI_REAL *a) {
    return ISTI_REAL_ABS(a[0]) + ISTI_REAL_ABS(a[1]) + ISTI_REAL_ABS(a[2]);
}

IST_FN ISTI_REAL ISTI_REAL_NAME(isti_max_norm)(const ISTI_REAL *a) {
    return ISTI_REAL_MAX(ISTI_REAL_MAX(ISTI_REAL_ABS(a[0]), ISTI_REAL_ABS(a[1])), ISTI_REAL_ABS(a[2]));
}

/* The determinants are taken of edge vectors, as Möller and Trumbore do, so that their errors shrink with the
 * triangle. Doubles also give positions, so they are never fused, and every device computes the same bits.
 * Floats only decide, and may be fused, which leaves out some roundings. `along` is Q - P.
 *
 * Rounding. U, V, T and the denominator are each a sum of six products of three differences. A product goes
 * through at most eight roundings: three differences, two in the cross product and three in the dot product.
 * The six magnitudes add up to at most one vector's maximum norm times the others' sum norms. So the error is
 * at most eight roundings of that product of norms. W and R add their terms' errors, and one more rounding
 * before the last, which cannot change a sign. A tenth covers the higher orders and the bound's own rounding.
 *
 * Underflow. A difference is then exact, and a product is off by half the least subnormal, which is at most
 * multiplied by a third vector. With each norm at least ISTI_REAL_LEAST_NORM the tenth rounding exceeds that
 * by far, and the bound itself stays a normal number. It also covers an underflow in a ray's `along`.
 *
 * Overflow. With each norm below ISTI_REAL_MOST_NORM there is none. */
IST_FN ISTI_REAL_NAME(isti_estimate)
    ISTI_REAL_NAME(isti_estimate_determinants)(const ISTI_REAL_NAME(isti_points) * points,
                                               const ISTI_REAL *along) {
    ISTI_REAL offset[3], edge_b[3], edge_c[3], along_by_c[3], offset_by_b[3];
    ISTI_REAL_NAME(isti_subtract)(points->at[ISTI_POINT_P], points->at[ISTI_POINT_A], offset);
    ISTI_REAL_NAME(isti_subtract)(points->at[ISTI_POINT_B], points->at[ISTI_POINT_A], edge_b);
    ISTI_REAL_NAME(isti_subtract)(points->at[ISTI_POINT_C], points->at[ISTI_POINT_A], edge_c);
    ISTI_REAL_NAME(isti_cross)(along, edge_c, along_by_c);
    ISTI_REAL_NAME(isti_cross)(offset, edge_b, offset_by_b);

    ISTI_REAL_NAME(isti_estimate) result;
    result.denominator = ISTI_REAL_NAME(isti_dot)(edge_b, along_by_c);
    result.value[ISTI_DET_U] = ISTI_REAL_NAME(isti_dot)(offset, along_by_c);
    result.value[ISTI_DET_V] = ISTI_REAL_NAME(isti_dot)(along, offset_by_b);
    result.value[ISTI_DET_T] = ISTI_REAL_NAME(isti_dot)(edge_c, offset_by_b);
    result.value[ISTI_DET_W] = result.denominator - result.value[ISTI_DET_U] - result.value[ISTI_DET_V];
    result.value[ISTI_DET_R] = result.denominator - result.value[ISTI_DET_T];

    ISTI_REAL along_norm = ISTI_REAL_NAME(isti_max_norm)(along) + ISTI_REAL_LEAST_NORM;
    ISTI_REAL offset_norm = ISTI_REAL_NAME(isti_sum_norm)(offset) + ISTI_REAL_LEAST_NORM;
    ISTI_REAL edge_norm =
        ISTI_REAL_MAX(ISTI_REAL_NAME(isti_sum_norm)(edge_b), ISTI_REAL_NAME(isti_sum_norm)(edge_c)) +
        ISTI_REAL_LEAST_NORM;
    ISTI_REAL per_edge = ISTI_REAL_INFINITE_UNLESS_BELOW(
        along_norm + offset_norm + edge_norm, ISTI_REAL_MOST_NORM, 10 * ISTI_REAL_ROUNDING * edge_norm);
    result.denominator_error = per_edge * along_norm * edge_norm;
    result.error[ISTI_DET_U] = per_edge * along_norm * offset_norm;
    result.error[ISTI_DET_V] = result.error[ISTI_DET_U];
    result.error[ISTI_DET_T] = per_edge * edge_norm * offset_norm;
    result.error[ISTI_DET_W] = result.denominator_error + 2 * result.error[ISTI_DET_U];
    result.error[ISTI_DET_R] = result.denominator_error + result.error[ISTI_DET_T];
    return result;
}

#undef ISTI_REAL
#undef ISTI_REAL_NAME
#undef ISTI_REAL_ABS
#undef ISTI_REAL_MAX
#undef ISTI_REAL_MAD
#undef ISTI_REAL_INFINITE_UNLESS_BELOW
#undef ISTI_REAL_ROUNDING
#undef ISTI_REAL_LEAST_NORM
#undef ISTI_REAL_MOST_NORM
