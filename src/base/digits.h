/* Eight characters at a time, as one word. */
#ifndef ISTI_BASE_DIGITS_H
#define ISTI_BASE_DIGITS_H

#include <stdint.h>
#include <string.h>

#define ISTI_EACH_BYTE 0x0101010101010101u

/* The first character is the lowest byte, and a digit's byte is its value. */
static inline uint64_t isti_load_digits(const char *text) {
    uint64_t bytes = 0;
    memcpy(&bytes, text, sizeof bytes);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    bytes = __builtin_bswap64(bytes);
#endif
    return bytes ^ '0' * ISTI_EACH_BYTE;
}

/* Its lowest bit is the top one of the first byte that is no digit. It is 0 if all are. */
static inline uint64_t isti_non_digits(uint64_t bytes) {
    return (bytes | (bytes + (0x80 - 10) * ISTI_EACH_BYTE)) & 0x80 * ISTI_EACH_BYTE;
}

static inline uint32_t isti_value_of_eight_digits(uint64_t bytes) {
    uint64_t pairs = (bytes * 10 + (bytes >> 8)) & 0x00ff00ff00ff00ff;
    uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000ffff0000ffff;
    return (uint32_t)(fours * 10000 + (fours >> 32));
}

#endif
