/* Numbers in binary files: in either byte order, and at any alignment. */
#ifndef ISTI_IO_BINARY_H
#define ISTI_IO_BINARY_H

#include <isthmus/scalar.h>

#include <string.h>

#define ISTI_HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* `size` is at most 8. */
static inline uint64_t isti_decode_bits(const char *bytes, size_t size, bool is_big_endian) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    if (is_big_endian != ISTI_HOST_IS_BIG_ENDIAN)
        bits = __builtin_bswap64(bits);
    return is_big_endian ? bits >> (64 - 8 * size) : bits;
}

/* Exact, but for 64-bit integers past 2^53. */
static inline double isti_decode_number(const char *bytes, ist_scalar type, bool is_big_endian) {
    union {
        uint32_t bits;
        float value;
    } single;
    union {
        uint64_t bits;
        double value;
    } twice;
    switch (type) {
    case IST_FLOAT32:
        single.bits = (uint32_t)isti_decode_bits(bytes, 4, is_big_endian);
        return single.value;
    case IST_FLOAT64:
        twice.bits = isti_decode_bits(bytes, 8, is_big_endian);
        return twice.value;
    case IST_INT8:
        return (int8_t)*bytes;
    case IST_INT16:
        return (int16_t)isti_decode_bits(bytes, 2, is_big_endian);
    case IST_INT32:
        return (int32_t)isti_decode_bits(bytes, 4, is_big_endian);
    case IST_INT64:
        return (double)(int64_t)isti_decode_bits(bytes, 8, is_big_endian);
    default:
        return (double)isti_decode_bits(bytes, ist_scalar_bytes(type), is_big_endian);
    }
}

#endif
