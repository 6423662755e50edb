/* Integers of 128 bits, in which sums and products of 64-bit ones are exact. For kernels. */
#ifndef ISTI_DATA_OPERATIONS_WIDE_H
#define ISTI_DATA_OPERATIONS_WIDE_H

#include <isthmus/prelude.h>

/* In two's complement. */
typedef struct isti_wide {
    uint64_t low, high;
} isti_wide;

IST_FN isti_wide isti_wide_of(uint64_t high, uint64_t low) {
    isti_wide wide = {low, high};
    return wide;
}

IST_FN isti_wide isti_wide_of_signed(int64_t value) {
    return isti_wide_of(value < 0 ? UINT64_MAX : 0, (uint64_t)value);
}

IST_FN isti_wide isti_wide_largest(void) {
    return isti_wide_of(INT64_MAX, UINT64_MAX);
}

IST_FN bool isti_wide_is_negative(isti_wide a) {
    return a.high >> 63 != 0;
}

IST_FN bool isti_wide_is_zero(isti_wide a) {
    return (a.low | a.high) == 0;
}

IST_FN bool isti_wide_is_below(isti_wide a, isti_wide b) {
    return a.high == b.high ? a.low < b.low : (int64_t)a.high < (int64_t)b.high;
}

/* ?: would choose between their addresses, and so keep them out of a GPU's registers. */
IST_FN isti_wide isti_wide_choose(bool takes_a, isti_wide a, isti_wide b) {
    return isti_wide_of(takes_a ? a.high : b.high, takes_a ? a.low : b.low);
}

IST_FN isti_wide isti_wide_minimum(isti_wide a, isti_wide b) {
    return isti_wide_choose(isti_wide_is_below(a, b), a, b);
}

IST_FN isti_wide isti_wide_maximum(isti_wide a, isti_wide b) {
    return isti_wide_choose(isti_wide_is_below(a, b), b, a);
}

IST_FN isti_wide isti_wide_negate_if(bool should, isti_wide a) {
    return should ? isti_wide_of(~a.high + (a.low == 0), 0 - a.low) : a;
}

IST_FN isti_wide isti_wide_abs(isti_wide a) {
    return isti_wide_negate_if(isti_wide_is_negative(a), a);
}

IST_FN isti_wide isti_wide_add(isti_wide a, isti_wide b) {
    uint64_t low = a.low + b.low;
    return isti_wide_of(a.high + b.high + (low < a.low), low);
}

/* Each is an int64 or a uint64. Only two large uint64s can pass 127 bits, and they give the largest. */
IST_FN isti_wide isti_wide_multiply(isti_wide a, isti_wide b) {
    uint64_t high = ist_high_product_u64(a.low, b.low) + a.low * b.high + a.high * b.low;
    return (a.high | b.high) == 0 && high >> 63 ? isti_wide_largest() : isti_wide_of(high, a.low * b.low);
}

/* Each is an int64 or a uint64. It rounds to nearest, ties to even. By zero, all but zero give an extreme. */
IST_FN isti_wide isti_wide_divide(isti_wide a, isti_wide b) {
    uint64_t dividend = isti_wide_abs(a).low, divisor = isti_wide_abs(b).low;
    isti_wide quotient = dividend ? isti_wide_largest() : a;
    if (divisor) {
        uint64_t whole = dividend / divisor, rest = dividend - whole * divisor;
        bool rounds_up = rest == divisor - rest ? whole % 2 == 1 : rest > divisor - rest;
        quotient = isti_wide_of(0, whole + rounds_up);
    }
    return isti_wide_negate_if(isti_wide_is_negative(a) != isti_wide_is_negative(b), quotient);
}

/* Rounds to nearest, ties to even. NaN gives 0, and what no 64-bit type holds gives 2^64 with its sign. */
IST_FN isti_wide isti_wide_of_real(double x) {
    double size = ist_is_nan(x) ? 0 : ist_rint(ist_abs(x));
    return isti_wide_negate_if(x < 0, size < 0x1p64 ? isti_wide_of(0, (uint64_t)size) : isti_wide_of(1, 0));
}

/* Rounds once, to a float32 or a float64: the bits that are shifted out leave a trace in the last one, far
 * below those that stay. */
IST_FN double isti_wide_to_real(isti_wide a, bool is_float32) {
    isti_wide size = isti_wide_abs(a);
    uint64_t top = size.low, scale = 1;
    if (size.high) {
        int32_t room = ist_leading_zeros(size.high);
        top = size.high << room | size.low >> (64 - room) | (uint64_t)(size.low << room != 0);
        scale <<= 64 - room;
    }
    double real = (is_float32 ? (double)(float)top : (double)top) * (double)scale;
    return isti_wide_is_negative(a) ? -real : real;
}

/* The nearest number from `least`, which is at most 0, to `most`, as the bits of a 64-bit integer. */
IST_FN uint64_t isti_wide_narrow(isti_wide a, int64_t least, uint64_t most) {
    return isti_wide_minimum(isti_wide_maximum(a, isti_wide_of_signed(least)), isti_wide_of(0, most)).low;
}

#endif
