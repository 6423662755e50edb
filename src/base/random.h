/* Seeded pseudo-random numbers (SplitMix64). Any state is a valid seed. */
#ifndef ISTI_BASE_RANDOM_H
#define ISTI_BASE_RANDOM_H

#include <stdint.h>

static inline uint64_t isti_random(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* From 0 up to but excluding 1. */
static inline double isti_random_unit(uint64_t *state) {
    return (double)(isti_random(state) >> 11) * 0x1p-53;
}

#endif
