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
    ISTI_TARGET_LOAD_QUAD(address, quad);
    return quad;
}

/* The bits of a number, and the number with given bits. */
IST_FN uint32_t ist_float_bits(float value) {
    uint32_t bits;
    ISTI_TARGET_CAST_BITS(uint, value, bits);
    return bits;
}

IST_FN float ist_float_from_bits(uint32_t bits) {
    float value;
    ISTI_TARGET_CAST_BITS(float, bits, value);
    return value;
}

IST_FN uint64_t ist_double_bits(double value) {
    uint64_t bits;
    ISTI_TARGET_CAST_BITS(ulong, value, bits);
    return bits;
}

IST_FN double ist_double_from_bits(uint64_t bits) {
    double value;
    ISTI_TARGET_CAST_BITS(double, bits, value);
    return value;
}

/* Byte k of the result is byte n of the eight in high:low, where n, from 0 to 7, is the selector's k-th hex
 * digit. */
IST_FN uint32_t ist_permute_bytes(uint32_t low, uint32_t high, uint32_t selector) {
#ifdef ISTI_TARGET_PERMUTE_BYTES
    return ISTI_TARGET_PERMUTE_BYTES(low, high, selector);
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
    return (int32_t)ISTI_TARGET_LEADING_ZEROS(value);
}

IST_FN int32_t ist_trailing_zeros(uint64_t value) {
    return 63 - ist_leading_zeros(value & (0 - value));
}

/* The upper half of the full product. */
IST_FN uint32_t ist_high_product_u32(uint32_t a, uint32_t b) {
    return (uint32_t)((uint64_t)a * b >> 32);
}

IST_FN uint64_t ist_high_product_u64(uint64_t a, uint64_t b) {
#if defined(__OPENCL_C_VERSION__)
    return mul_hi(a, b);
#elif defined(__CUDA_ARCH__) && !defined(__CUDA__) /* nvcc and NVRTC */
    return __umul64hi(a, b);
#else
    return (uint64_t)(__extension__(unsigned __int128) a * b >> 64);
#endif
}

/* As in C, a final f marks the float version. */
#define IST_PI 0x1.921fb54442d18p1
#define IST_PIF 0x1.921fb6p1f

IST_FN double ist_infinity(void) {
    return ist_double_from_bits(UINT64_C(0x7ff0000000000000));
}

IST_FN float ist_infinityf(void) {
    return ist_float_from_bits(0x7f800000u);
}

IST_FN double ist_abs(double x) {
    return ISTI_TARGET_DOUBLE(fabs)(x);
}

IST_FN float ist_absf(float x) {
    return ISTI_TARGET_FLOAT(fabs)(x);
}

IST_FN double ist_sqrt(double x) {
    return ISTI_TARGET_DOUBLE(sqrt)(x);
}

IST_FN float ist_sqrtf(float x) {
#ifdef __HIPCC_RTC__ /* ROCm 5 only approximates it. Rounding a root twice does no harm. */
    return (float)ist_sqrt(x);
#else
    return ISTI_TARGET_FLOAT(sqrt)(x);
#endif
}

IST_FN bool ist_is_nan(double x) {
    return x != x;
}

IST_FN bool ist_is_nanf(float x) {
    return x != x;
}

IST_FN bool ist_is_finite(double x) {
    return ist_abs(x) < ist_infinity();
}

IST_FN bool ist_is_finitef(float x) {
    return ist_absf(x) < ist_infinityf();
}

IST_FN double ist_copysign(double magnitude, double sign) {
    return ISTI_TARGET_DOUBLE(copysign)(magnitude, sign);
}

IST_FN float ist_copysignf(float magnitude, float sign) {
    return ISTI_TARGET_FLOAT(copysign)(magnitude, sign);
}

/* Whole numbers: below, above, toward zero, and nearest with ties to even. Each keeps the sign of x. */
IST_FN double ist_floor(double x) {
    return ISTI_TARGET_DOUBLE(floor)(x);
}

IST_FN float ist_floorf(float x) {
    return ISTI_TARGET_FLOAT(floor)(x);
}

IST_FN double ist_ceil(double x) {
    return ISTI_TARGET_DOUBLE(ceil)(x);
}

IST_FN float ist_ceilf(float x) {
    return ISTI_TARGET_FLOAT(ceil)(x);
}

IST_FN double ist_trunc(double x) {
    return ISTI_TARGET_DOUBLE(trunc)(x);
}

IST_FN float ist_truncf(float x) {
    return ISTI_TARGET_FLOAT(trunc)(x);
}

IST_FN double ist_rint(double x) {
    return ISTI_TARGET_DOUBLE(rint)(x);
}

IST_FN float ist_rintf(float x) {
    return ISTI_TARGET_FLOAT(rint)(x);
}

/* Given a NaN, or zeros of both signs, these return either argument, and devices may differ. */
IST_FN double ist_min(double a, double b) {
    return a < b ? a : b;
}

IST_FN double ist_max(double a, double b) {
    return a > b ? a : b;
}

IST_FN float ist_minf(float a, float b) {
    return ISTI_TARGET_MINF(a, b);
}

IST_FN float ist_maxf(float a, float b) {
    return ISTI_TARGET_MAXF(a, b);
}

/* a * b + c, rounded once where the device has that instruction and twice elsewhere. Devices differ, so it is
 * for estimates whose error bound covers both. */
IST_FN double ist_mad(double a, double b, double c) {
#if ISTI_TARGET_FUSES
    return ISTI_TARGET_DOUBLE(fma)(a, b, c);
#else
    return a * b + c;
#endif
}

IST_FN float ist_madf(float a, float b, float c) {
#if ISTI_TARGET_FUSES
    return ISTI_TARGET_FLOAT(fma)(a, b, c);
#else
    return a * b + c;
#endif
}

#endif
