/* Bits, and arithmetic that rounds once. */
#ifndef ISTHMUS_PRELUDE_ARITHMETIC_H
#define ISTHMUS_PRELUDE_ARITHMETIC_H

#include <isthmus/prelude/target.h>

/* Sixteen aligned bytes, which a GPU loads in one instruction. */
typedef struct __attribute__((aligned(16))) ist_quad {
    uint32_t x, y, z, w;
} ist_quad;

/* Reads data that no item of the running kernel writes, through the read-only cache where there is one. */
IST_FN ist_quad ist_load_quad(IST_GLOBAL const ist_quad *address) {
    ist_quad quad;
    IST_TARGET_LOAD_QUAD(address, quad);
    return quad;
}

/* The bits of a number, and the number with given bits. */
IST_FN uint32_t ist_float_bits(float value) {
    uint32_t bits;
    IST_TARGET_CAST_BITS(uint, value, bits);
    return bits;
}

IST_FN float ist_float_from_bits(uint32_t bits) {
    float value;
    IST_TARGET_CAST_BITS(float, bits, value);
    return value;
}

IST_FN uint64_t ist_double_bits(double value) {
    uint64_t bits;
    IST_TARGET_CAST_BITS(ulong, value, bits);
    return bits;
}

IST_FN double ist_double_from_bits(uint64_t bits) {
    double value;
    IST_TARGET_CAST_BITS(double, bits, value);
    return value;
}

/* Byte k of the result is byte n of the eight in high:low, where n, from 0 to 7, is the selector's k-th hex
 * digit. */
IST_FN uint32_t ist_permute_bytes(uint32_t low, uint32_t high, uint32_t selector) {
#ifdef IST_TARGET_PERMUTE_BYTES
    return IST_TARGET_PERMUTE_BYTES(low, high, selector);
#else
    uint64_t bytes = (uint64_t)high << 32 | low;
    uint32_t result = 0;
    for (uint32_t k = 0; k < 4; k++)
        result |= (uint32_t)(bytes >> (8 * (selector >> (4 * k) & 7)) & 0xff) << (8 * k);
    return result;
#endif
}

/* The zero bits above the highest one and below the lowest one. `value` must not be 0. */
IST_FN int32_t ist_leading_zeros(uint64_t value) {
    return (int32_t)IST_TARGET_LEADING_ZEROS(value);
}

IST_FN int32_t ist_trailing_zeros(uint64_t value) {
    return 63 - ist_leading_zeros(value & (0 - value));
}

/* As in C, a final f marks the float version. */
IST_FN double ist_abs(double x) {
    return IST_TARGET_DOUBLE(fabs)(x);
}

IST_FN float ist_absf(float x) {
    return IST_TARGET_FLOAT(fabs)(x);
}

IST_FN double ist_sqrt(double x) {
    return IST_TARGET_DOUBLE(sqrt)(x);
}

IST_FN float ist_sqrtf(float x) {
    return IST_TARGET_FLOAT(sqrt)(x);
}

/* Given a NaN, or zeros of both signs, these return either argument, and devices may differ. */
IST_FN double ist_min(double a, double b) {
    return a < b ? a : b;
}

IST_FN double ist_max(double a, double b) {
    return a > b ? a : b;
}

IST_FN float ist_minf(float a, float b) {
    return IST_TARGET_MINF(a, b);
}

IST_FN float ist_maxf(float a, float b) {
    return IST_TARGET_MAXF(a, b);
}

/* a * b + c, rounded once where the device has that instruction and twice elsewhere. Devices differ, so it is
 * for estimates whose error bound covers both. */
IST_FN double ist_mad(double a, double b, double c) {
#if IST_TARGET_FUSES
    return IST_TARGET_DOUBLE(fma)(a, b, c);
#else
    return a * b + c;
#endif
}

IST_FN float ist_madf(float a, float b, float c) {
#if IST_TARGET_FUSES
    return IST_TARGET_FLOAT(fma)(a, b, c);
#else
    return a * b + c;
#endif
}

#endif
