/* Uses everything that the prelude offers, so that check-kernels compiles all of it for every target. */
#include "prelude_kernels.h"

#include "standard_names.h"

IST_CONSTANT uint32_t primes[4] = {2, 3, 5, 7};

IST_FN void compute_doubles(double a, double b, double c, IST_GLOBAL uint64_t *results) {
    results[SUM] = ist_double_bits(a + b);
    results[PRODUCT] = ist_double_bits(a * c);
    results[PRODUCT_PLUS] = ist_double_bits(a * b + c);
    results[QUOTIENT] = ist_double_bits(a / b);
    results[ROOT] = ist_double_bits(ist_sqrt(a));
    results[ABSOLUTE] = ist_double_bits(ist_abs(a));
    results[MINIMUM] = ist_double_bits(ist_min(a, b));
    results[MAXIMUM] = ist_double_bits(ist_max(a, b));
    results[MAD] = ist_double_bits(ist_mad(b, c, a));
}

IST_COLD_VOID compute_floats(float a, float b, float c, IST_GLOBAL uint32_t *results) {
    results[SUM] = ist_float_bits(a + b);
    results[PRODUCT] = ist_float_bits(a * c);
    results[PRODUCT_PLUS] = ist_float_bits(a * b + c);
    results[QUOTIENT] = ist_float_bits(a / b);
    results[ROOT] = ist_float_bits(ist_sqrtf(a));
    results[ABSOLUTE] = ist_float_bits(ist_absf(a));
    results[MINIMUM] = ist_float_bits(ist_minf(a, b));
    results[MAXIMUM] = ist_float_bits(ist_maxf(a, b));
    results[MAD] = ist_float_bits(ist_madf(b, c, a));
}

IST_KERNEL(compute, prelude_arguments, arguments, item) {
    IST_GLOBAL const sample *in = &arguments.samples[item];
    IST_GLOBAL outcome *out = &arguments.outcomes[item];
    double first = ist_double_from_bits(in->doubles[0]);
    compute_doubles(first, ist_double_from_bits(in->doubles[1]), ist_double_from_bits(in->doubles[2]),
                    out->doubles);
    compute_floats(ist_float_from_bits(in->floats[0]), ist_float_from_bits(in->floats[1]),
                   ist_float_from_bits(in->floats[2]), out->floats);
    out->narrowed = ist_float_bits((float)first);
    ist_quad quad = ist_load_quad(&in->quad);
    uint64_t wide = (uint64_t)quad.w << 32 | quad.z;
    out->quad = quad;
    out->permuted = ist_permute_bytes(quad.x, quad.y, in->selector);
    out->leading_zeros = ist_leading_zeros(wide);
    out->trailing_zeros = ist_trailing_zeros(wide);
    out->prime = primes[item % 4];
    out->ticket = ist_atomic_add_u32(&arguments.shared->tickets, 1);
    ist_atomic_add_u64(&arguments.shared->sum, wide);
}
