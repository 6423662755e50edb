/* The prelude's functions and arithmetic, bit for bit against the host's C library and plain loops. The
 * argument names the device. */
#include "base/internal.h"
#include "base/random.h"
#include "device/fixtures.h"
#include "prelude_kernels.h"

#include <fenv.h>
#include <math.h>

#define COUNT 20000

IST_DECLARE_PROGRAM(prelude_test_program);

static sample samples[COUNT];
static outcome outcomes[COUNT];
static totals shared;

/* Exponents are near 0, where sums cancel; anywhere; or at either end of the range. None is zero or NaN. */
static uint64_t random_number(uint64_t *random, size_t regime, int fraction_bits, int exponent_bits) {
    uint64_t exponents = ((uint64_t)1 << exponent_bits) - 1, draw = isti_random(random);
    uint64_t choices[] = {exponents / 2 + draw % 3, draw % exponents, draw % 2, exponents - 1 - draw % 2};
    uint64_t fraction = isti_random(random) >> (64 - fraction_bits);
    uint64_t sign = isti_random(random) % 2;
    return (sign << exponent_bits | choices[regime % 4]) << fraction_bits | (fraction ? fraction : 1);
}

static void draw_samples(void) {
    uint64_t random = 1;
    for (size_t i = 0; i < COUNT; i++) {
        for (size_t k = 0; k < 3; k++) {
            samples[i].doubles[k] = random_number(&random, i >> 2 * k, 52, 11);
            samples[i].floats[k] = (uint32_t)random_number(&random, i >> 2 * k, 23, 8);
        }
        uint64_t bytes = isti_random(&random), wide = (isti_random(&random) >> i % 64 | 1) << i / 64 % 64;
        samples[i].quad =
            (ist_quad){(uint32_t)bytes, (uint32_t)(bytes >> 32), (uint32_t)wide, (uint32_t)(wide >> 32)};
        samples[i].selector = (uint32_t)isti_random(&random) & 0x7777;
    }
}

/* The caller's rounding mode is wrong meanwhile, which must change no result. */
static void compute_on(ist_device *device) {
    ist_stream *stream = ist_stream_default(device);
    sample *inputs = new_block(device, IST_MEMORY_DEVICE, sizeof samples);
    prelude_arguments arguments = {inputs, new_block(device, IST_MEMORY_DEVICE, sizeof outcomes),
                                   new_block(device, IST_MEMORY_DEVICE, sizeof shared)};
    ist_kernel *kernel = get_kernel(device, prelude_test_program(), "compute");
    CHECK_OK(isti_raw_copy(samples, sizeof samples, stream, inputs));
    CHECK_OK(isti_raw_fill(0, sizeof shared, stream, arguments.shared));
    CHECK_EQUAL(fesetround(FE_UPWARD), 0);
    CHECK_OK(ist_launch(kernel, COUNT, IST_TYPED(prelude_arguments, &arguments), NULL, stream));
    CHECK_OK(isti_raw_copy(arguments.outcomes, sizeof outcomes, stream, outcomes));
    CHECK_OK(isti_raw_copy(arguments.shared, sizeof shared, stream, &shared));
    CHECK_EQUAL(fegetround(), FE_UPWARD);
    CHECK_EQUAL(fesetround(FE_TONEAREST), 0);
    free_block(inputs, sizeof samples);
    free_block(arguments.outcomes, sizeof outcomes);
    free_block(arguments.shared, sizeof shared);
}

/* The bits of a NaN differ between processors. */
static bool is_same(double actual, double expected) {
    return isnan(expected) ? isnan(actual) : actual == expected && !signbit(actual) == !signbit(expected);
}

static void doubles_round_correctly_without_contraction(void) {
    size_t fusing_would_differ = 0, subnormals = 0;
    for (size_t i = 0; i < COUNT; i++) {
        double in[3], out[OPERATION_COUNT];
        memcpy(in, samples[i].doubles, sizeof in);
        memcpy(out, outcomes[i].doubles, sizeof out);
        double a = in[0], b = in[1], c = in[2];
        double expected[MAD] = {a + b, a * c, a * b + c, a / b, sqrt(a), fabs(a), fmin(a, b), fmax(a, b)};
        for (size_t k = 0; k < MAD; k++)
            CHECK(is_same(out[k], expected[k]));
        CHECK(is_same(out[MAD], b * c + a) || is_same(out[MAD], fma(b, c, a)));
        CHECK_EQUAL(outcomes[i].narrowed, ist_float_bits((float)a));
        fusing_would_differ += fma(a, b, c) != expected[PRODUCT_PLUS];
        subnormals += fpclassify(expected[PRODUCT]) == FP_SUBNORMAL;
    }
    CHECK(fusing_would_differ > 100 && subnormals > 100);
}

static void floats_round_correctly_without_contraction(void) {
    size_t fusing_would_differ = 0, subnormals = 0;
    for (size_t i = 0; i < COUNT; i++) {
        float in[3], out[OPERATION_COUNT];
        memcpy(in, samples[i].floats, sizeof in);
        memcpy(out, outcomes[i].floats, sizeof out);
        float a = in[0], b = in[1], c = in[2];
        float expected[MAD] = {a + b, a * c, a * b + c, a / b, sqrtf(a), fabsf(a), fminf(a, b), fmaxf(a, b)};
        for (size_t k = 0; k < MAD; k++)
            CHECK(is_same(out[k], expected[k]));
        CHECK(is_same(out[MAD], b * c + a) || is_same(out[MAD], fmaf(b, c, a)));
        fusing_would_differ += fmaf(a, b, c) != expected[PRODUCT_PLUS];
        subnormals += fpclassify(expected[PRODUCT]) == FP_SUBNORMAL;
    }
    CHECK(fusing_would_differ > 100 && subnormals > 100);
}

static uint64_t wide_word(const sample *in) {
    return (uint64_t)in->quad.w << 32 | in->quad.z;
}

static void quads_bytes_bits_and_tables_match_plain_loops(void) {
    static const uint32_t primes[] = {2, 3, 5, 7};
    for (size_t i = 0; i < COUNT; i++) {
        const sample *in = &samples[i];
        const outcome *out = &outcomes[i];
        CHECK(memcmp(&out->quad, &in->quad, sizeof in->quad) == 0);
        for (uint32_t k = 0; k < 4; k++) {
            uint32_t n = in->selector >> 4 * k & 7;
            CHECK_EQUAL((uint8_t)(out->permuted >> 8 * k),
                        (uint8_t)((n < 4 ? in->quad.x : in->quad.y) >> n % 4 * 8));
        }
        int leading = 0, trailing = 0;
        while (!(wide_word(in) >> (63 - leading) & 1))
            leading++;
        while (!(wide_word(in) >> trailing & 1))
            trailing++;
        CHECK_EQUAL(out->leading_zeros, leading);
        CHECK_EQUAL(out->trailing_zeros, trailing);
        CHECK_EQUAL(out->prime, primes[i % ISTI_LENGTH(primes)]);
    }
}

static void atomic_additions_lose_nothing_and_return_the_old_value(void) {
    static bool is_taken[COUNT];
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT; i++) {
        CHECK(outcomes[i].ticket < COUNT && !is_taken[outcomes[i].ticket]);
        is_taken[outcomes[i].ticket] = true;
        sum += wide_word(&samples[i]);
    }
    CHECK_EQUAL(shared.tickets, COUNT);
    CHECK_EQUAL(shared.sum, sum);
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    draw_samples();
    compute_on(get_device(argv[1]));
    RUN(doubles_round_correctly_without_contraction);
    RUN(floats_round_correctly_without_contraction);
    RUN(quads_bytes_bits_and_tables_match_plain_loops);
    RUN(atomic_additions_lose_nothing_and_return_the_old_value);
    return 0;
}
