#include "io/utf16.h"

enum {
    BYTE_ORDER_MARK = 0xfeff,
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 10,
    REPLACEMENT = 0xfffd,
    LONGEST_CHARACTER = 4
};

static uint32_t unit_at(const unsigned char *bytes, bool is_big_endian) {
    return (uint32_t)bytes[!is_big_endian] << 8 | bytes[is_big_endian];
}

static bool is_ascii(uint32_t unit) {
    return unit > 0 && unit < 0x80;
}

static bool is_among(uint32_t unit, uint32_t surrogates) {
    return unit >> SURROGATE_BITS == surrogates >> SURROGATE_BITS;
}

bool isti_utf16_recognize(const char *start, size_t length, bool *is_big_endian) {
    const unsigned char *bytes = (const unsigned char *)start;
    for (int order = 0; order < 2 && length >= 2; order++) {
        *is_big_endian = order;
        uint32_t first = unit_at(bytes, order);
        if (first == BYTE_ORDER_MARK ||
            (length >= 4 && is_ascii(first) && is_ascii(unit_at(bytes + 2, order))))
            return true;
    }
    return false;
}

static size_t put_utf8(uint32_t code, char *text) {
    static const unsigned char first_byte[] = {0, 0x00, 0xc0, 0xe0, 0xf0};
    size_t length = 1u + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        text[i] = (char)(0x80 | (code & 0x3f));
    text[0] = (char)(first_byte[length] | code);
    return length;
}

size_t isti_utf16_convert(isti_utf16 *source, char *text, size_t room) {
    size_t length = 0;
    while (source->end - source->begin >= 2 && room - length >= LONGEST_CHARACTER) {
        uint32_t code = unit_at(source->bytes + source->begin, source->is_big_endian);
        if (is_among(code, HIGH_SURROGATES)) {
            if (source->end - source->begin < 4)
                break;
            uint32_t low = unit_at(source->bytes + source->begin + 2, source->is_big_endian);
            if (is_among(low, LOW_SURROGATES)) {
                code = 0x10000 + ((code - HIGH_SURROGATES) << SURROGATE_BITS) + (low - LOW_SURROGATES);
                source->begin += 2;
            }
        }
        source->begin += 2;
        bool is_unpaired = is_among(code, HIGH_SURROGATES) || is_among(code, LOW_SURROGATES);
        length += put_utf8(is_unpaired ? REPLACEMENT : code, text + length);
    }
    return length;
}
