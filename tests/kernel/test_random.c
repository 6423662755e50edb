/* Random numbers against published answers, the distributions' formulas and the host's own draws. The
 * argument names the device. */
#include "base/internal.h"
#include "device/fixtures.h"
#include "random_kernels.h"

#include <math.h>

#define COUNT 32768
#define SIDE 8
#define CELLS (SIDE * SIDE)

IST_DECLARE_PROGRAM(random_test_program);

IST_RECORD(walker, (ist_random, random), (double, place));
_Static_assert(sizeof(walker) == 48, "a generator is a record of 40 bytes");

static ist_device *device;
static ist_random generators[COUNT];
static sample samples[COUNT];

/* Every draw on the device must give the bits, and leave the state, that the same draw does on the host. */
static void draw_on_device(enum distribution distribution, uint64_t bound, uint64_t skipped) {
    static ist_random before[COUNT];
    memcpy(before, generators, sizeof before);
    ist_stream *stream = ist_stream_default(device);
    random_arguments arguments = {new_block(device, IST_MEMORY_DEVICE, sizeof generators),
                                  new_block(device, IST_MEMORY_DEVICE, sizeof samples), skipped, bound,
                                  distribution};
    CHECK_OK(isti_raw_copy(generators, sizeof generators, stream, arguments.generators));
    ist_kernel *kernel = get_kernel(device, random_test_program(), "draw");
    CHECK_OK(ist_launch(kernel, COUNT, IST_TYPED(random_arguments, &arguments), NULL, stream));
    CHECK_OK(isti_raw_copy(arguments.generators, sizeof generators, stream, generators));
    CHECK_OK(isti_raw_copy(arguments.samples, sizeof samples, stream, samples));
    free_block(arguments.generators, sizeof generators);
    free_block(arguments.samples, sizeof samples);
    for (size_t i = 0; i < COUNT; i++) {
        if (skipped)
            ist_random_skip(&before[i], skipped);
        sample expected = draw_sample(&before[i], distribution, bound);
        CHECK_EQUAL(samples[i].integer, expected.integer);
        CHECK_EQUAL(ist_double_bits(samples[i].first), ist_double_bits(expected.first));
        CHECK_EQUAL(ist_double_bits(samples[i].second), ist_double_bits(expected.second));
    }
    CHECK(memcmp(generators, before, sizeof before) == 0);
}

/* Consecutive sequences, which are at every place in a block. */
static void start_generators(uint64_t seed) {
    for (size_t i = 0; i < COUNT; i++) {
        generators[i] = ist_random_start(seed, i);
        ist_random_skip(&generators[i], i % 4);
    }
}

/* From kat_vectors in the authors' library, Random123. */
static void philox_gives_the_published_answers(void) {
    static const struct {
        ist_quad counter, answer;
        uint64_t key;
    } known[] = {{{0, 0, 0, 0}, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}, 0},
                 {{~0u, ~0u, ~0u, ~0u}, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}, UINT64_MAX},
                 {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
                  {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1},
                  0x299f31d0a4093822}};
    for (size_t i = 0; i < ISTI_LENGTH(known); i++) {
        ist_quad answer = ist_philox(known[i].counter, known[i].key);
        CHECK(memcmp(&answer, &known[i].answer, sizeof answer) == 0);
    }
}

static void a_zeroed_generator_starts_the_first_sequence(void) {
    memset(generators, 0, sizeof generators);
    draw_on_device(WIDE_WORD, 0, 0);
    CHECK_EQUAL(samples[0].integer, 0xe169c58d6627e8d5);
    draw_on_device(WIDE_WORD, 0, 0);
    CHECK_EQUAL(samples[0].integer, 0x9b00dbd8bc57ac4c);
}

static void skipping_leaves_the_bytes_that_drawing_does_and_can_go_back(void) {
    const uint64_t origins[] = {0, 1, 2, 3, (UINT64_C(1) << 34) - 5, UINT64_MAX - 5};
    for (size_t i = 0; i < ISTI_LENGTH(origins); i++) {
        ist_random origin = ist_random_start(0x123456789abcdef, UINT64_MAX - i);
        ist_random_skip(&origin, origins[i]);
        ist_random drawn = origin;
        for (uint64_t words = 0; words < 13; words++) {
            ist_random skipped = origin;
            ist_random_skip(&skipped, words);
            CHECK(memcmp(&skipped, &drawn, sizeof drawn) == 0);
            ist_random_skip(&skipped, 0 - words);
            CHECK(memcmp(&skipped, &origin, sizeof origin) == 0);
            ist_random_u32(&drawn);
        }
    }
    start_generators(UINT64_MAX);
    draw_on_device(WORD, 0, 0xfedcba9876543211);
}

/* The probability of a smaller number. */
static double rank_of(enum distribution distribution, uint64_t bound, uint64_t integer, double real) {
    if (distribution < UNIFORM)
        return (double)integer / (distribution == WORD        ? 0x1p32
                                  : distribution == WIDE_WORD ? 0x1p64
                                                              : (double)bound);
    return distribution < EXPONENTIAL ? real
           : distribution < NORMAL    ? -expm1(-real)
                                      : erfc(-real * M_SQRT1_2) / 2;
}

/* Kolmogorov's test on 1,024 steps. A fair sample fails with a probability below 2 exp(-2 * 2.5^2) < 1e-5. */
static void check_uniform(const double *ranks) {
    size_t counts[1024] = {0}, below = 0;
    for (size_t i = 0; i < COUNT; i++) {
        CHECK(ranks[i] >= 0 && ranks[i] < 1);
        counts[(size_t)(ranks[i] * 1024)]++;
    }
    for (size_t step = 0; step < 1024; step++) {
        below += counts[step];
        CHECK(fabs((double)below / COUNT - (double)(step + 1) / 1024) < 2.5 / sqrt(COUNT));
    }
}

/* Pearson's test, with 63 degrees of freedom. A fair sample fails with a probability below 1e-5. */
static void check_independent(const double *first, const double *second, size_t count) {
    double counts[CELLS] = {0}, expected = (double)count / CELLS, sum = 0;
    for (size_t i = 0; i < count; i++)
        counts[(size_t)(first[i] * SIDE) * SIDE + (size_t)(second[i] * SIDE)]++;
    for (size_t cell = 0; cell < CELLS; cell++)
        sum += (counts[cell] - expected) * (counts[cell] - expected) / expected;
    CHECK(sum > 22 && sum < 128);
}

static void draws_follow_their_distribution_and_are_independent_within_and_across_sequences(void) {
    static double ranks[2][COUNT], seconds[COUNT];
    for (enum distribution distribution = 0; distribution < DISTRIBUTION_COUNT; distribution++) {
        uint64_t bound = distribution == BELOW_U32 ? 3000000019 : 0xb123456789abcdef;
        start_generators(distribution);
        for (size_t turn = 0; turn < 2; turn++) {
            draw_on_device(distribution, bound, 0);
            for (size_t i = 0; i < COUNT; i++) {
                ranks[turn][i] = rank_of(distribution, bound, samples[i].integer, samples[i].first);
                seconds[i] = rank_of(distribution, bound, 0, samples[i].second);
            }
            check_uniform(ranks[turn]);
        }
        check_independent(ranks[0], ranks[1], COUNT);
        check_independent(ranks[0], ranks[0] + 1, COUNT - 1);
        if (distribution >= NORMAL_PAIR) {
            check_uniform(seconds);
            check_independent(ranks[1], seconds, COUNT);
        }
    }
}

/* Below three quarters of the range, a plain high product would give a multiple of 3 half of the time. */
static void bounded_integers_have_no_bias(void) {
    for (enum distribution distribution = BELOW_U32; distribution <= BELOW_U64; distribution++) {
        start_generators(1);
        draw_on_device(distribution, UINT64_C(3) << (distribution == BELOW_U32 ? 30 : 62), 0);
        double multiples = 0;
        for (size_t i = 0; i < COUNT; i++)
            multiples += samples[i].integer % 3 == 0;
        CHECK(fabs(multiples - COUNT / 3.0) < 5 * sqrt(COUNT * 2 / 9.0));
        for (uint64_t bound = 0; bound < 2; bound++) {
            draw_on_device(distribution, bound, 0);
            for (size_t i = 0; i < COUNT; i++)
                CHECK_EQUAL(samples[i].integer, 0);
        }
    }
}

/* The test plants the words: all zeros for item 0, and all ones for item 1. */
static void the_extreme_words_give_the_stated_ends(void) {
    const double ends[][2] = {
        [UNIFORM] = {0, 1 - 0x1p-53},          [UNIFORMF] = {0, 1 - 0x1p-24},
        [OPEN] = {0x1p-53, 1 - 0x1p-53},       [OPENF] = {0x1p-24, 1 - 0x1p-24},
        [EXPONENTIAL] = {53 * M_LN2, 0x1p-53}, [EXPONENTIALF] = {(float)(32 * M_LN2), 0x1p-24}};
    for (enum distribution distribution = UNIFORM; distribution <= EXPONENTIALF; distribution++) {
        generators[0] = (ist_random){.position = 1};
        generators[1] = (ist_random){.position = 1, .ahead = {~0u, ~0u, ~0u}};
        draw_on_device(distribution, 0, 0);
        double tolerance = distribution < EXPONENTIAL ? 0 : distribution == EXPONENTIAL ? 0x1p-52 : 0x1p-23;
        for (size_t i = 0; i < 2; i++)
            CHECK(fabs(samples[i].first - ends[distribution][i]) <= tolerance * ends[distribution][i]);
    }
}

static void each_distribution_takes_the_stated_number_of_words(void) {
    static const uint64_t words[DISTRIBUTION_COUNT] = {1, 2, 1, 2, 2, 1, 2, 1, 2, 1, 4, 2, 4, 2};
    for (enum distribution distribution = 0; distribution < DISTRIBUTION_COUNT; distribution++) {
        ist_random random = ist_random_start(1, 2);
        draw_sample(&random, distribution, 16);
        CHECK_EQUAL(random.position, words[distribution]);
    }
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    RUN(philox_gives_the_published_answers);
    RUN(a_zeroed_generator_starts_the_first_sequence);
    RUN(skipping_leaves_the_bytes_that_drawing_does_and_can_go_back);
    RUN(draws_follow_their_distribution_and_are_independent_within_and_across_sequences);
    RUN(bounded_integers_have_no_bias);
    RUN(the_extreme_words_give_the_stated_ends);
    RUN(each_distribution_takes_the_stated_number_of_words);
    return 0;
}
