/* Integers of `width` 32-bit words in scratch memory: lowest word first, in two's complement. Arithmetic
 * wraps, so a result is right whenever it fits, whatever the terms that led to it. */
#ifndef ISTI_SEARCH_INTEGER_H
#define ISTI_SEARCH_INTEGER_H

#include <isthmus/prelude.h>

/* A finite double is sign * digits * 2^exponent, with odd digits unless it is zero. */
typedef struct isti_binary_number {
    uint64_t digits;
    int32_t exponent;
    int32_t sign;
} isti_binary_number;

IST_FN isti_binary_number isti_binary_number_of(double value) {
    uint64_t bits = ist_double_bits(value);
    uint64_t hidden_bit = (uint64_t)1 << 52;
    int32_t field = (int32_t)(bits >> 52 & 0x7ff);
    isti_binary_number number;
    number.digits = (bits & (hidden_bit - 1)) | (field ? hidden_bit : 0);
    number.sign = bits >> 63 ? -1 : 1;
    int32_t zeros = number.digits ? ist_trailing_zeros(number.digits) : 0;
    number.digits >>= zeros;
    number.exponent = (field ? field : 1) - 1075 + zeros;
    return number;
}

/* The 32 bits of the magnitude from that of 2^exponent up, with the number's sign. */
IST_FN int64_t isti_signed_word(isti_binary_number number, int32_t exponent) {
    int32_t shift = exponent - number.exponent;
    if (shift <= -32 || shift >= 64)
        return 0;
    uint32_t word = (uint32_t)(shift >= 0 ? number.digits >> shift : number.digits << -shift);
    return number.sign * (int64_t)word;
}

IST_FN void isti_integer_clear(int32_t width, IST_GLOBAL uint32_t *number) {
    for (int32_t i = 0; i < width; i++)
        number[i] = 0;
}

/* (plus - minus) / 2^unit, where both are multiples of 2^unit. */
IST_FN void isti_integer_difference(isti_binary_number plus, isti_binary_number minus, int32_t unit,
                                    int32_t width, IST_GLOBAL uint32_t *difference) {
    int64_t carry = 0;
    for (int32_t i = 0; i < width; i++) {
        carry += isti_signed_word(plus, unit + 32 * i) - isti_signed_word(minus, unit + 32 * i);
        difference[i] = (uint32_t)carry;
        carry >>= 32;
    }
}

/* sum += term / 2^unit */
IST_FN void isti_integer_add(isti_binary_number term, int32_t unit, int32_t width, IST_GLOBAL uint32_t *sum) {
    int64_t carry = 0;
    for (int32_t i = 0; i < width; i++) {
        carry += sum[i] + isti_signed_word(term, unit + 32 * i);
        sum[i] = (uint32_t)carry;
        carry >>= 32;
    }
}

/* sum += a * b. Where `sum_width` exceeds `width`, the factors must not be negative. */
IST_COLD_VOID isti_integer_add_product(IST_GLOBAL const uint32_t *a, IST_GLOBAL const uint32_t *b,
                                       int32_t width, int32_t sum_width, IST_GLOBAL uint32_t *sum) {
    for (int32_t i = 0; i < width; i++) {
        uint64_t factor = a[i];
        uint64_t carry = 0;
        for (int32_t j = 0; factor && i + j < sum_width; j++) {
            carry += sum[i + j] + (j < width ? factor * b[j] : 0);
            sum[i + j] = (uint32_t)carry;
            carry >>= 32;
        }
    }
}

IST_FN void isti_integer_negate(int32_t width, IST_GLOBAL uint32_t *number) {
    uint64_t carry = 1;
    for (int32_t i = 0; i < width; i++) {
        carry += (uint32_t)~number[i];
        number[i] = (uint32_t)carry;
        carry >>= 32;
    }
}

/* The words up to the highest that is not zero. */
IST_FN int32_t isti_integer_used_words(IST_GLOBAL const uint32_t *number, int32_t width) {
    while (width > 0 && number[width - 1] == 0)
        width--;
    return width;
}

IST_FN int32_t isti_integer_sign(IST_GLOBAL const uint32_t *number, int32_t width) {
    if (number[width - 1] >> 31)
        return -1;
    return isti_integer_used_words(number, width) ? 1 : 0;
}

/* The lowest `words` words, in units of the highest of them. Each word adds at most one rounding. */
IST_FN double isti_integer_to_double(IST_GLOBAL const uint32_t *number, int32_t words) {
    double value = 0;
    for (int32_t i = 0; i < words; i++)
        value = value * 0x1p-32 + number[i];
    return value;
}

#endif
