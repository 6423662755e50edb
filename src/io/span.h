/* Bytes that belong to something else, with no terminator. */
#ifndef ISTI_IO_SPAN_H
#define ISTI_IO_SPAN_H

#include "base/ascii.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct isti_span {
    const char *text;
    size_t length;
} isti_span;

/* The arguments for "%.*s" that quote a span in a message. */
#define ISTI_QUOTED_BYTES 40
#define ISTI_QUOTE(span)                                                                                     \
    (int)((span).length < ISTI_QUOTED_BYTES ? (span).length : ISTI_QUOTED_BYTES), (span).text

/* All but the first `offset` bytes. */
static inline isti_span isti_span_from(isti_span span, size_t offset) {
    return (isti_span){span.text + offset, span.length - offset};
}

static inline bool isti_span_equals(isti_span a, isti_span b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.text, b.text, a.length) == 0);
}

static inline bool isti_span_has_prefix(isti_span span, const char *prefix) {
    return span.length >= strlen(prefix) && memcmp(span.text, prefix, strlen(prefix)) == 0;
}

static inline size_t isti_span_leading_digits(isti_span text) {
    size_t count = 0;
    while (count < text.length && isti_is_digit(text.text[count]))
        count++;
    return count;
}

/* Removes exactly `count` hexadecimal digits, which are at most 8, if the span begins with so many. */
static inline bool isti_span_take_hex(isti_span *span, size_t count, uint32_t *value) {
    *value = 0;
    for (size_t k = 0; k < count; k++) {
        int digit = k < span->length ? isti_lower(span->text[k]) : 0;
        if (!isti_is_digit((char)digit) && (digit < 'a' || digit > 'f'))
            return false;
        *value = *value << 4 | (uint32_t)(digit < 'a' ? digit - '0' : digit - 'a' + 10);
    }
    *span = isti_span_from(*span, count);
    return true;
}

/* Removes `prefix`, if the span begins with it. */
static inline bool isti_span_take_prefix(isti_span *span, const char *prefix) {
    if (!isti_span_has_prefix(*span, prefix))
        return false;
    *span = isti_span_from(*span, strlen(prefix));
    return true;
}

static inline bool isti_span_is(isti_span span, const char *text) {
    return isti_span_take_prefix(&span, text) && span.length == 0;
}

/* `keyword` is in lower case; the word may be in any. */
static inline bool isti_word_is(isti_span word, const char *keyword) {
    return isti_spells(word.text, word.length, keyword);
}

static inline void isti_span_skip_space(isti_span *span) {
    while (span->length > 0 && isti_is_space(span->text[0]))
        *span = isti_span_from(*span, 1);
}

#endif
