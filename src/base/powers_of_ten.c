#include "base/powers_of_ten.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Enough for 5^324 above two words of zeros, and to leave 128 bits after dividing by 5^342. */
enum {
    WORDS = 16
};

static isti_uint128 table[ISTI_GREATEST_POWER - ISTI_LEAST_POWER + 1];
static atomic_bool is_filled;

static isti_uint128 leading_bits(const uint64_t words[WORDS]) {
    int top = WORDS - 1;
    while (words[top] == 0)
        top--;
    int shift = __builtin_clzll(words[top]);
    isti_uint128 bits = (isti_uint128)words[top] << 64 | words[top - 1];
    return shift ? bits << shift | words[top - 2] >> (64 - shift) : bits;
}

static void multiply_by_five(uint64_t words[WORDS]) {
    isti_uint128 carry = 0;
    for (int i = 0; i < WORDS; i++) {
        carry += (isti_uint128)words[i] * 5;
        words[i] = (uint64_t)carry;
        carry >>= 64;
    }
}

static void divide_by_five(uint64_t words[WORDS]) {
    isti_uint128 rest = 0;
    for (int i = WORDS - 1; i >= 0; i--) {
        rest = rest << 64 | words[i];
        words[i] = (uint64_t)(rest / 5);
        rest %= 5;
    }
}

/* Powers of five have the same leading bits as those of ten. Rounding down after each division gives what
 * rounding down once would. */
static void fill_table(void) {
    uint64_t rising[WORDS] = {[2] = 1};
    for (int power = 0; power <= ISTI_GREATEST_POWER; power++) {
        table[power - ISTI_LEAST_POWER] = leading_bits(rising);
        multiply_by_five(rising);
    }
    uint64_t falling[WORDS] = {[WORDS - 1] = (uint64_t)1 << 63};
    for (int power = -1; power >= ISTI_LEAST_POWER; power--) {
        divide_by_five(falling);
        table[power - ISTI_LEAST_POWER] = leading_bits(falling);
    }
    atomic_store_explicit(&is_filled, true, memory_order_release);
}

isti_uint128 isti_power_of_ten(int power) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!atomic_load_explicit(&is_filled, memory_order_acquire))
        pthread_once(&once, fill_table);
    return table[power - ISTI_LEAST_POWER];
}
