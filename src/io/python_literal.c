#include "io/python_literal.h"

#include "base/number.h"
#include "io/utf8.h"

bool isti_python_take(isti_span *text, const char *token) {
    while (text->length > 0 && (unsigned char)*text->text <= ' ')
        *text = isti_span_from(*text, 1);
    return isti_span_take_prefix(text, token);
}

bool isti_python_take_string(isti_span *text, isti_span *string) {
    isti_span rest = *text;
    isti_python_take(&rest, "");
    isti_span_take_prefix(&rest, "u"); /* from Python 2 */
    if (!isti_span_take_prefix(&rest, "'") && !isti_span_take_prefix(&rest, "\""))
        return false;
    size_t length = 0;
    while (length < rest.length && rest.text[length] != rest.text[-1])
        length += rest.text[length] == '\\' ? 2 : 1;
    if (length >= rest.length)
        return false;
    *string = (isti_span){rest.text, length};
    *text = isti_span_from(rest, length + 1);
    return true;
}

bool isti_python_take_shape(isti_span *text, size_t most, uint64_t *shape, size_t *count) {
    if (!isti_python_take(text, "("))
        return false;
    for (*count = 0; !isti_python_take(text, ")"); isti_python_take(text, ",")) {
        size_t digits = isti_span_leading_digits(*text);
        int64_t length = 0;
        if (*count == most || !isti_parse_integer(text->text, digits, &length))
            return false;
        shape[(*count)++] = (uint64_t)length;
        *text = isti_span_from(*text, digits);
        isti_python_take(text, "L"); /* from Python 2 */
    }
    return true;
}

bool isti_python_take_value(isti_span *text, isti_span *value) {
    isti_python_take(text, "");
    isti_span start = *text, string = {0};
    size_t depth = 0;
    do {
        if (isti_python_take_string(text, &string))
            continue;
        if (isti_python_take(text, "(") || isti_python_take(text, "["))
            depth++;
        else if (depth == 0 || text->length == 0 || *text->text == '\'' || *text->text == '"')
            return false;
        else if (isti_python_take(text, ")") || isti_python_take(text, "]"))
            depth--;
        else
            *text = isti_span_from(*text, 1);
    } while (depth > 0);
    *value = (isti_span){start.text, start.length - text->length};
    return true;
}

/* After the backslash. */
static bool take_escape(isti_span *string, uint32_t *code) {
    static const char letters[] = "\\'\"nrt", meanings[] = "\\'\"\n\r\t";
    if (string->length == 0)
        return false;
    char kind = *string->text;
    *string = isti_span_from(*string, 1);
    const char *letter = memchr(letters, kind, sizeof letters - 1);
    if (letter) {
        *code = (uint32_t)meanings[letter - letters];
        return true;
    }
    size_t digits = kind == 'x' ? 2 : kind == 'u' ? 4 : kind == 'U' ? 8 : 0;
    return digits && isti_span_take_hex(string, digits, code) && *code <= ISTI_LAST_CHARACTER &&
           !isti_is_surrogate(*code);
}

/* Returns the bytes of the character, or 0 if it is malformed. */
static size_t take_character(isti_span *string, bool is_utf8, char *character) {
    uint32_t code = (unsigned char)*string->text;
    if (isti_span_take_prefix(string, "\\"))
        return take_escape(string, &code) ? isti_utf8_put(code, character) : 0;
    size_t length = is_utf8 ? isti_utf8_length(*string) : 1;
    memcpy(character, string->text, length);
    *string = isti_span_from(*string, length);
    return is_utf8 ? length : isti_utf8_put(code, character);
}

bool isti_python_decode(isti_span string, bool is_utf8, size_t room, char *out) {
    while (string.length > 0) {
        char character[ISTI_UTF8_MAX_BYTES] = "";
        size_t length = take_character(&string, is_utf8, character);
        if (length == 0 || !*character || length >= room)
            return false;
        out = mempcpy(out, character, length);
        room -= length;
    }
    *out = '\0';
    return true;
}

void isti_python_add_string(isti_text *text, const char *string) {
    isti_text_add(text, "'", 1);
    for (; *string; string++) {
        if ((unsigned char)*string < ' ' || *string == '\x7f')
            isti_text_print(text, "\\x%02x", (unsigned)*string);
        else if (*string == '\'' || *string == '\\')
            isti_text_print(text, "\\%c", *string);
        else
            isti_text_add(text, string, 1);
    }
    isti_text_add(text, "'", 1);
}
