#include "json.h"

#include "base/number.h"

#include <math.h>

/* The bytes of the UTF-8 character at `text`, which is not ASCII; 0 if it is malformed. */
static size_t character_length(const unsigned char *text) {
    static const uint32_t least_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    size_t length = text[0] >= 0xf8 ? 0 : text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : text[0] >= 0xc0 ? 2 : 0;
    uint32_t code = text[0] & 0x7fu >> length;
    for (size_t i = 1; i < length; i++) {
        if (text[i] >> 6 != 2)
            return 0;
        code = code << 6 | (text[i] & 0x3fu);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least_code[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

void cli_print_json_text(FILE *stream, const char *text) {
    if (!text) {
        fputs("null", stream);
        return;
    }
    fputc('"', stream);
    for (const unsigned char *c = (const unsigned char *)text; *c;) {
        size_t length = *c < 0x80 ? 1 : character_length(c);
        if (length == 0)
            fputs("\\ufffd", stream);
        else if (*c < ' ')
            fprintf(stream, "\\u%04x", *c);
        else
            fprintf(stream, "%s%.*s", *c == '"' || *c == '\\' ? "\\" : "", (int)length, c);
        c += length ? length : 1;
    }
    fputc('"', stream);
}

void cli_print_json_number(FILE *stream, double value) {
    char text[ISTI_NUMBER_BYTES] = "null";
    if (isfinite(value))
        isti_print_double(value, text);
    fputs(text, stream);
}
