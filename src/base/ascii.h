/* Letters and digits of file formats. <ctype.h> follows the locale, and in Turkish 'I' is not a capital 'i'.
 */
#ifndef ISTI_BASE_ASCII_H
#define ISTI_BASE_ASCII_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

static inline bool isti_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool isti_is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline bool isti_is_space(char c) {
    return isti_is_blank(c) || c == '\n' || c == '\r';
}

static inline char isti_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool isti_is_letter(char c) {
    return isti_lower(c) >= 'a' && isti_lower(c) <= 'z';
}

/* The bytes of the control code that a UTF-8 text begins with, or 0. The last of them is its number. */
static inline size_t isti_control_length(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    return bytes[0] < ' ' || bytes[0] == 0x7f ? 1 : bytes[0] == 0xc2 && bytes[1] >> 5 == 4 ? 2 : 0;
}

/* The length of a UTF-8 text once it is cut, between characters, to at most `most_bytes`. */
static inline size_t isti_cut_length(const char *text, size_t most_bytes) {
    size_t length = strnlen(text, most_bytes);
    for (int left = 3; left > 0 && length > 0 && (unsigned char)text[length] >> 6 == 2; left--)
        length--;
    return length;
}

/* Whether the `length` bytes spell `word`, which is in lower case, in any case. */
static inline bool isti_spells(const char *text, size_t length, const char *word) {
    for (size_t i = 0; i < length; i++)
        if (!word[i] || isti_lower(text[i]) != word[i])
            return false;
    return !word[length];
}

/* `extension` includes its dot. */
static inline bool isti_has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && isti_spells(dot, strlen(dot), extension);
}

#endif
