/* What the device tests' kernels and their launchers share. */
#ifndef TESTS_DEVICE_KERNELS_H
#define TESTS_DEVICE_KERNELS_H

#include <isthmus/prelude.h>

typedef struct scramble_arguments {
    IST_GLOBAL uint32_t *values;
    uint32_t rounds;
} scramble_arguments;
IST_PLAIN_ARGUMENTS(scramble_arguments);

/* Each round needs the last, so many rounds keep a GPU busy while the host runs ahead. */
IST_FN uint32_t scrambled(uint32_t value, uint32_t rounds) {
    for (uint32_t round = 0; round < rounds; round++)
        value = (value ^ value >> 15) * 0x2c1b3c6d + 1;
    return value;
}

#endif
