/* A remainder is a polynomial over GF(2) whose highest power is in the lowest bit. */
#include "io/crc32.h"

#include "io/binary.h"

#include <pthread.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#define POLYNOMIAL 0xedb88320u
#define ONE 0x80000000u

enum {
    WORD_BYTES = 8,
    LANES = 4,
    FOLD_BYTES = 16 * LANES
};

static uint32_t after_zeros[WORD_BYTES][256]; /* the remainder of a byte that k zero bytes follow */
static uint64_t fold_factors[2];

static uint32_t times_power_of_x(uint32_t remainder, int power) {
    while (power--)
        remainder = remainder >> 1 ^ (remainder & 1 ? POLYNOMIAL : 0);
    return remainder;
}

static void prepare(void) {
    for (uint32_t byte = 0; byte < 256; byte++)
        for (int k = 0; k < WORD_BYTES; k++)
            after_zeros[k][byte] = times_power_of_x(k ? after_zeros[k - 1][byte] : byte, 8);
    /* A lane's first half lies 64 bits before its second. A product with a factor in the low 32 bits of a
     * word gains 33 powers, which the factors leave out. */
    fold_factors[0] = times_power_of_x(ONE, 8 * FOLD_BYTES + 64 - 33);
    fold_factors[1] = times_power_of_x(ONE, 8 * FOLD_BYTES - 33);
}

static uint32_t divide(uint32_t remainder, const char *bytes, size_t count) {
    for (; count >= WORD_BYTES; bytes += WORD_BYTES, count -= WORD_BYTES) {
        uint64_t word = isti_decode_bits(bytes, WORD_BYTES, false) ^ remainder;
        remainder = 0;
#pragma GCC unroll 8
        for (int k = 0; k < WORD_BYTES; k++)
            remainder ^= after_zeros[WORD_BYTES - 1 - k][(uint8_t)(word >> 8 * k)];
    }
    for (; count; bytes++, count--)
        remainder = remainder >> 8 ^ after_zeros[0][(uint8_t)remainder ^ (uint8_t)*bytes];
    return remainder;
}

#ifdef __x86_64__
/* Carry-less products move each block onto the next and keep the remainder, until one block is left. */
__attribute__((target("pclmul"))) static uint32_t fold(uint32_t remainder, const char *bytes, size_t blocks) {
    const __m128i factors = _mm_loadu_si128((const void *)fold_factors);
    __m128i lanes[LANES];
    memcpy(lanes, bytes, FOLD_BYTES);
    lanes[0] ^= _mm_cvtsi32_si128((int)remainder);
    while (--blocks) {
        bytes += FOLD_BYTES;
#pragma GCC unroll 4
        for (size_t k = 0; k < LANES; k++)
            lanes[k] = _mm_clmulepi64_si128(lanes[k], factors, 0x00) ^
                       _mm_clmulepi64_si128(lanes[k], factors, 0x11) ^
                       _mm_loadu_si128((const void *)(bytes + k * sizeof *lanes));
    }
    char last[FOLD_BYTES];
    return divide(0, memcpy(last, lanes, FOLD_BYTES), FOLD_BYTES);
}
#endif

uint32_t isti_crc32(uint32_t crc, const void *bytes, size_t count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
#ifdef __x86_64__
    size_t rest = count % FOLD_BYTES;
    if (count > rest && __builtin_cpu_supports("pclmul"))
        return ~divide(fold(~crc, bytes, count / FOLD_BYTES), (const char *)bytes + count - rest, rest);
#endif
    return ~divide(~crc, bytes, count);
}
