/* The powers of ten that convert between decimal and binary numbers. */
#ifndef ISTI_BASE_POWERS_OF_TEN_H
#define ISTI_BASE_POWERS_OF_TEN_H

#include <stdint.h>

__extension__ typedef unsigned __int128 isti_uint128;

#define ISTI_LEAST_POWER (-342)
#define ISTI_GREATEST_POWER 324

/* 5^55 is the last power of five below 2^128. */
#define ISTI_GREATEST_EXACT_POWER 55

/* The leading 128 bits of 10^power, rounded down: 10^power / 2^(isti_log2_of_power(power) - 127). */
isti_uint128 isti_power_of_ten(int power);

/* floor(log2(10^power)), for every power in the range above. */
static inline int isti_log2_of_power(int power) {
    const int log2_of_ten = 1741647; /* in units of 2^-19 */
    return (power * log2_of_ten) >> 19;
}

#endif
