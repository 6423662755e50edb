/* Counter-based random numbers: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC 2011). Not for secrets.
 *
 * A seed has 2^64 independent sequences, each of 2^64 words of 32 bits. A word depends only on its seed,
 * sequence and position, so an item with a sequence of its own draws the same numbers on every device and in
 * any order of items. The words equal those of cuRAND's Philox for the same seed, subsequence and offset.
 *
 * The functions take a local variable. To keep a generator in device data, copy it out, draw, and copy it
 * back. C leaves the order of two calls in one expression open, so give each draw a statement. */
#ifndef ISTHMUS_PRELUDE_RANDOM_H
#define ISTHMUS_PRELUDE_RANDOM_H

#include <isthmus/prelude/math.h>
#include <isthmus/prelude/record.h>

/* Read the fields freely, but change them only through the functions. `position` counts the words drawn or
 * skipped, and `ahead` holds the rest of a block that has been begun, then zeros. So equal states have equal
 * bytes, and all zeros is the start of sequence 0 of seed 0. */
IST_RECORD(ist_random, (uint64_t, seed), (uint64_t, sequence), (uint64_t, position), (uint32_t, ahead, 4));

/* The block function: for each key, a permutation of the counters. It also serves as a hash. */
IST_FN ist_quad ist_philox(ist_quad counter, uint64_t key) {
    uint32_t low_key = (uint32_t)key, high_key = (uint32_t)(key >> 32);
    for (int32_t rounds = 0; rounds < 10; rounds++) {
        uint64_t first = UINT64_C(0xd2511f53) * counter.x;
        uint64_t second = UINT64_C(0xcd9e8d57) * counter.z;
        counter.x = (uint32_t)(second >> 32) ^ counter.y ^ low_key;
        counter.y = (uint32_t)second;
        counter.z = (uint32_t)(first >> 32) ^ counter.w ^ high_key;
        counter.w = (uint32_t)first;
        low_key += 0x9e3779b9u;
        high_key += 0xbb67ae85u;
    }
    return counter;
}

/* Any numbers serve, consecutive ones too. */
IST_FN ist_random ist_random_start(uint64_t seed, uint64_t sequence) {
    ist_random random = {seed, sequence, 0, {0, 0, 0, 0}};
    return random;
}

IST_FN void isti_random_begin_block(ist_random *random) {
    ist_quad counter = {(uint32_t)(random->position >> 2), (uint32_t)(random->position >> 34),
                        (uint32_t)random->sequence, (uint32_t)(random->sequence >> 32)};
    ist_quad block = ist_philox(counter, random->seed);
    random->ahead[0] = block.x;
    random->ahead[1] = block.y;
    random->ahead[2] = block.z;
    random->ahead[3] = block.w;
}

/* The words move up, because indexing them would put the state in a GPU's local memory. */
IST_FN uint32_t isti_random_take(ist_random *random) {
    uint32_t word = random->ahead[0];
    random->ahead[0] = random->ahead[1];
    random->ahead[1] = random->ahead[2];
    random->ahead[2] = random->ahead[3];
    random->ahead[3] = 0;
    return word;
}

/* Passes over `words` in constant time. The position wraps within its sequence, so 0 - n goes back by n. */
IST_FN void ist_random_skip(ist_random *random, uint64_t words) {
    uint64_t position = random->position + words;
    *random = ist_random_start(random->seed, random->sequence);
    random->position = position;
    if (position % 4 != 0)
        isti_random_begin_block(random);
    for (uint32_t i = 0; i < position % 4; i++)
        isti_random_take(random);
}

IST_FN uint32_t ist_random_u32(ist_random *random) {
    if (random->position % 4 == 0)
        isti_random_begin_block(random);
    random->position++;
    return isti_random_take(random);
}

/* Two words, the low one first. */
IST_FN uint64_t ist_random_u64(ist_random *random) {
    uint32_t low = ist_random_u32(random);
    return (uint64_t)ist_random_u32(random) << 32 | low;
}

/* Each integer below `bound` with equal probability, or 0 if `bound` is 0. The high half of draw * bound
 * takes each value equally often, once the 2^32 mod bound smallest low halves are drawn again (Lemire). */
IST_FN uint32_t ist_random_below_u32(ist_random *random, uint32_t bound) {
    uint32_t draw;
    do
        draw = ist_random_u32(random);
    while (draw * bound < bound && draw * bound < (0 - bound) % bound);
    return ist_high_product_u32(draw, bound);
}

IST_FN uint64_t ist_random_below_u64(ist_random *random, uint64_t bound) {
    uint64_t draw;
    do
        draw = ist_random_u64(random);
    while (draw * bound < bound && draw * bound < (0 - bound) % bound);
    return ist_high_product_u64(draw, bound);
}

/* In [0, 1): a multiple of 2^-53 from two words, or of 2^-24 from one. */
IST_FN double ist_random_uniform(ist_random *random) {
    return (double)(int64_t)(ist_random_u64(random) >> 11) * 0x1p-53;
}

IST_FN float ist_random_uniformf(ist_random *random) {
    return (float)(ist_random_u32(random) >> 8) * 0x1p-24f;
}

/* In (0, 1): an odd multiple of the same. */
IST_FN double ist_random_uniform_open(ist_random *random) {
    return (double)(int64_t)(ist_random_u64(random) >> 11 | 1) * 0x1p-53;
}

IST_FN float ist_random_uniform_openf(ist_random *random) {
    return (float)(ist_random_u32(random) >> 8 | 1) * 0x1p-24f;
}

/* Of mean 1, and never 0. The double takes two words and ends at 53 ln 2. */
IST_FN double ist_random_exponential(ist_random *random) {
    return -ist_log(ist_random_uniform_open(random));
}

/* The float takes one, and uses all its bits so as to reach 32 ln 2. */
IST_FN float ist_random_exponentialf(ist_random *random) {
    return -ist_logf(ist_minf((float)(ist_random_u32(random) | 1) * 0x1p-32f, 0x1.fffffep-1f));
}

/* Two independent numbers of mean 0 and variance 1 (Box and Muller). Doubles take four words and end at 8.57;
 * floats take two and end at 6.66. */
IST_FN void ist_random_normal_pair(ist_random *random, double *first, double *second) {
    double radius = ist_sqrt(2 * ist_random_exponential(random));
    ist_sincos(2 * IST_PI * ist_random_uniform(random), second, first);
    *first *= radius;
    *second *= radius;
}

IST_FN void ist_random_normal_pairf(ist_random *random, float *first, float *second) {
    float radius = ist_sqrtf(2 * ist_random_exponentialf(random));
    ist_sincosf(2 * IST_PIF * ist_random_uniformf(random), second, first);
    *first *= radius;
    *second *= radius;
}

/* The first of a pair, for the same words. */
IST_FN double ist_random_normal(ist_random *random) {
    double first, second;
    ist_random_normal_pair(random, &first, &second);
    return first;
}

IST_FN float ist_random_normalf(ist_random *random) {
    float first, second;
    ist_random_normal_pairf(random, &first, &second);
    return first;
}

#endif
