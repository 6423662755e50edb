/* Uses each function of the prelude's mathematics, so that check-kernels compiles it for every target. */
#include "math_kernels.h"

IST_FN void evaluate_double(double x, IST_GLOBAL double *results) {
    results[EXP] = ist_exp(x);
    results[LOG] = ist_log(x);
    results[SIN] = ist_sin(x);
    results[COS] = ist_cos(x);
    results[FLOOR] = ist_floor(x);
    results[CEIL] = ist_ceil(x);
    results[TRUNC] = ist_trunc(x);
    results[RINT] = ist_rint(x);
    results[SIGNED_PI] = ist_copysign(IST_PI, x);
    results[IS_NAN] = ist_is_nan(x);
    results[IS_FINITE] = ist_is_finite(x);
}

IST_FN void evaluate_float(float x, IST_GLOBAL float *results) {
    results[EXP] = ist_expf(x);
    results[LOG] = ist_logf(x);
    results[SIN] = ist_sinf(x);
    results[COS] = ist_cosf(x);
    results[FLOOR] = ist_floorf(x);
    results[CEIL] = ist_ceilf(x);
    results[TRUNC] = ist_truncf(x);
    results[RINT] = ist_rintf(x);
    results[SIGNED_PI] = ist_copysignf(IST_PIF, x);
    results[IS_NAN] = ist_is_nanf(x);
    results[IS_FINITE] = ist_is_finitef(x);
}

IST_KERNEL(evaluate, math_arguments, arguments, item) {
    IST_GLOBAL evaluation *mine = &arguments.evaluations[item];
    evaluate_double(mine->x, mine->results);
    evaluate_float(mine->xf, mine->resultsf);
    mine->high_u64 = ist_high_product_u64(mine->factors[0], mine->factors[1]);
    mine->high_u32 = ist_high_product_u32((uint32_t)mine->factors[0], (uint32_t)mine->factors[1]);
}
