/* What the tests of random numbers and their kernels share. */
#ifndef TESTS_KERNEL_RANDOM_KERNELS_H
#define TESTS_KERNEL_RANDOM_KERNELS_H

#include <isthmus/prelude.h>

enum distribution {
    WORD,
    WIDE_WORD,
    BELOW_U32,
    BELOW_U64,
    UNIFORM,
    UNIFORMF,
    OPEN,
    OPENF,
    EXPONENTIAL,
    EXPONENTIALF,
    NORMAL,
    NORMALF,
    NORMAL_PAIR,
    NORMAL_PAIRF,
    DISTRIBUTION_COUNT
};

/* An integer, or up to two real numbers. */
typedef struct sample {
    uint64_t integer;
    double first, second;
} sample;

/* Each item skips, draws one sample, and leaves its generator for the next launch. */
typedef struct random_arguments {
    IST_GLOBAL ist_random *generators;
    IST_GLOBAL sample *samples;
    uint64_t skipped, bound;
    uint32_t distribution, unused;
} random_arguments;
IST_PLAIN_ARGUMENTS(random_arguments);

IST_FN sample draw_sample(ist_random *random, uint32_t distribution, uint64_t bound) {
    sample drawn = {0, 0, 0};
    float first, second;
    switch (distribution) {
    case WORD:
        drawn.integer = ist_random_u32(random);
        break;
    case WIDE_WORD:
        drawn.integer = ist_random_u64(random);
        break;
    case BELOW_U32:
        drawn.integer = ist_random_below_u32(random, (uint32_t)bound);
        break;
    case BELOW_U64:
        drawn.integer = ist_random_below_u64(random, bound);
        break;
    case UNIFORM:
        drawn.first = ist_random_uniform(random);
        break;
    case UNIFORMF:
        drawn.first = ist_random_uniformf(random);
        break;
    case OPEN:
        drawn.first = ist_random_uniform_open(random);
        break;
    case OPENF:
        drawn.first = ist_random_uniform_openf(random);
        break;
    case EXPONENTIAL:
        drawn.first = ist_random_exponential(random);
        break;
    case EXPONENTIALF:
        drawn.first = ist_random_exponentialf(random);
        break;
    case NORMAL:
        drawn.first = ist_random_normal(random);
        break;
    case NORMALF:
        drawn.first = ist_random_normalf(random);
        break;
    case NORMAL_PAIR:
        ist_random_normal_pair(random, &drawn.first, &drawn.second);
        break;
    default:
        ist_random_normal_pairf(random, &first, &second);
        drawn.first = first;
        drawn.second = second;
    }
    return drawn;
}

#endif
