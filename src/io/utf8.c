#include "io/utf8.h"

size_t isti_utf8_length(isti_span text) {
    static const uint32_t least_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.text;
    if (text.length == 0 || bytes[0] < 0x80)
        return text.length > 0;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > text.length)
        return 0;
    uint32_t code = bytes[0] & 0x7fu >> length;
    for (size_t i = 1; i < length; i++) {
        if (bytes[i] >> 6 != 2)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fu);
    }
    return code >= least_code[length] && code <= ISTI_LAST_CHARACTER && !isti_is_surrogate(code) ? length : 0;
}

bool isti_is_utf8(const char *text) {
    isti_span rest = {text, strlen(text)};
    for (size_t length = 1; length > 0; rest = isti_span_from(rest, length))
        length = isti_utf8_length(rest);
    return rest.length == 0;
}

size_t isti_utf8_put(uint32_t code, char *text) {
    static const unsigned char first_byte[] = {0, 0x00, 0xc0, 0xe0, 0xf0};
    size_t length = 1u + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        text[i] = (char)(0x80 | (code & 0x3f));
    text[0] = (char)(first_byte[length] | code);
    return length;
}
