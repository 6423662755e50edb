/* The body of estimate.h, included once for each REAL type, which may be a vector. */

/* For a ray, Q stands for P plus 2^doublings times what is stored there. */
typedef struct {
    REAL at[POINTS][3];
    int32_t doublings; /* or NOT_A_RAY */
} REAL_NAME(points);

/* The true value lies within `error` of `value`. If nothing is known, the error is infinite or a NaN. */
typedef struct {
    REAL value[DETERMINANTS];
    REAL error[DETERMINANTS];
    REAL denominator;
    REAL denominator_error;
} REAL_NAME(estimate);

IST_FN void REAL_NAME(subtract)(const REAL *a, const REAL *b, REAL *difference) {
    difference[0] = a[0] - b[0];
    difference[1] = a[1] - b[1];
    difference[2] = a[2] - b[2];
}

IST_FN void REAL_NAME(cross)(const REAL *a, const REAL *b, REAL *product) {
    product[0] = a[1] * b[2] - a[2] * b[1];
    product[1] = a[2] * b[0] - a[0] * b[2];
    product[2] = a[0] * b[1] - a[1] * b[0];
}

IST_FN REAL REAL_NAME(dot)(const REAL *a, const REAL *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

IST_FN REAL REAL_NAME(sum_norm)(const REAL *a) {
    return REAL_ABS(a[0]) + REAL_ABS(a[1]) + REAL_ABS(a[2]);
}

IST_FN REAL REAL_NAME(max_norm)(const REAL *a) {
    return REAL_MAX(REAL_MAX(REAL_ABS(a[0]), REAL_ABS(a[1])), REAL_ABS(a[2]));
}

/* The determinants are taken of edge vectors, as Möller and Trumbore do, so that their errors shrink with the
 * triangle. Nothing is fused, so every device computes the same bits. `along` is Q - P.
 *
 * Rounding. U, V, T and the denominator are each a sum of six products of three differences. A product goes
 * through at most eight roundings: three differences, two in the cross product and three in the dot product.
 * The six magnitudes add up to at most one vector's maximum norm times the others' sum norms. So the error is
 * at most eight roundings of that product of norms. W and R add their terms' errors, and one more rounding
 * before the last, which cannot change a sign. A tenth covers the higher orders and the bound's own rounding.
 *
 * Underflow. A difference is then exact, and a product is off by half the least subnormal, which is at most
 * multiplied by a third vector. With each norm at least REAL_LEAST_NORM the tenth rounding exceeds that by
 * far, and the bound itself stays a normal number. It also covers an underflow in a ray's `along`.
 *
 * Overflow. With each norm below REAL_MOST_NORM there is none. */
IST_FN REAL_NAME(estimate)
    REAL_NAME(estimate_determinants)(const REAL_NAME(points) * points, const REAL *along) {
    REAL offset[3], edge_b[3], edge_c[3], along_by_c[3], offset_by_b[3];
    REAL_NAME(subtract)(points->at[POINT_P], points->at[POINT_A], offset);
    REAL_NAME(subtract)(points->at[POINT_B], points->at[POINT_A], edge_b);
    REAL_NAME(subtract)(points->at[POINT_C], points->at[POINT_A], edge_c);
    REAL_NAME(cross)(along, edge_c, along_by_c);
    REAL_NAME(cross)(offset, edge_b, offset_by_b);

    REAL_NAME(estimate) result;
    result.denominator = REAL_NAME(dot)(edge_b, along_by_c);
    result.value[DET_U] = REAL_NAME(dot)(offset, along_by_c);
    result.value[DET_V] = REAL_NAME(dot)(along, offset_by_b);
    result.value[DET_T] = REAL_NAME(dot)(edge_c, offset_by_b);
    result.value[DET_W] = result.denominator - result.value[DET_U] - result.value[DET_V];
    result.value[DET_R] = result.denominator - result.value[DET_T];

    REAL along_norm = REAL_NAME(max_norm)(along) + REAL_LEAST_NORM;
    REAL offset_norm = REAL_NAME(sum_norm)(offset) + REAL_LEAST_NORM;
    REAL edge_norm = REAL_MAX(REAL_NAME(sum_norm)(edge_b), REAL_NAME(sum_norm)(edge_c)) + REAL_LEAST_NORM;
    REAL per_edge = REAL_INFINITE_UNLESS_BELOW(along_norm + offset_norm + edge_norm, REAL_MOST_NORM,
                                               10 * REAL_ROUNDING * edge_norm);
    result.denominator_error = per_edge * along_norm * edge_norm;
    result.error[DET_U] = per_edge * along_norm * offset_norm;
    result.error[DET_V] = result.error[DET_U];
    result.error[DET_T] = per_edge * edge_norm * offset_norm;
    result.error[DET_W] = result.denominator_error + 2 * result.error[DET_U];
    result.error[DET_R] = result.denominator_error + result.error[DET_T];
    return result;
}

#undef REAL
#undef REAL_NAME
#undef REAL_ABS
#undef REAL_MAX
#undef REAL_INFINITE_UNLESS_BELOW
#undef REAL_ROUNDING
#undef REAL_LEAST_NORM
#undef REAL_MOST_NORM
