#include "io/utf16.h"

#include "io/utf8.h"

enum {
    BYTE_ORDER_MARK = 0xfeff,
    LOW_SURROGATES = 0xdc00,
    REPLACEMENT = 0xfffd
};

static uint32_t unit_at(const unsigned char *bytes, bool is_big_endian) {
    return (uint32_t)bytes[!is_big_endian] << 8 | bytes[is_big_endian];
}

static bool is_ascii(uint32_t unit) {
    return unit > 0 && unit < 0x80;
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

size_t isti_utf16_convert(isti_utf16 *source, char *text, size_t room) {
    size_t length = 0;
    while (source->end - source->begin >= 2 && room - length >= ISTI_UTF8_MAX_BYTES) {
        uint32_t code = unit_at(source->bytes + source->begin, source->is_big_endian);
        if (isti_is_surrogate(code) && code < LOW_SURROGATES) {
            if (source->end - source->begin < 4)
                break;
            uint32_t low = unit_at(source->bytes + source->begin + 2, source->is_big_endian);
            if (isti_join_surrogates(code, low, &code))
                source->begin += 2;
        }
        source->begin += 2;
        length += isti_utf8_put(isti_is_surrogate(code) ? REPLACEMENT : code, text + length);
    }
    return length;
}
