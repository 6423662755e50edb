/* Characters in UTF-8. */
#ifndef ISTI_IO_UTF8_H
#define ISTI_IO_UTF8_H

#include "base/internal.h"
#include "base/text.h"
#include "io/span.h"

#define ISTI_UTF8_MAX_BYTES 4
#define ISTI_LAST_CHARACTER 0x10ffff

static inline bool isti_is_surrogate(uint32_t code) {
    return code >= 0xd800 && code < 0xe000;
}

/* The character that two units of UTF-16 make, if they are a pair. */
static inline bool isti_join_surrogates(uint32_t high, uint32_t low, uint32_t *code) {
    bool is_pair = high >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10;
    if (is_pair)
        *code = 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
    return is_pair;
}

/* The bytes of the character that `text` begins with; 0 if it is empty, cut off or malformed. */
size_t isti_utf8_length(isti_span text);

ISTI_API bool isti_span_is_utf8(isti_span text);
ISTI_API bool isti_is_utf8(const char *text);

/* Removes the first character of sound UTF-8 that is not empty, and returns it. */
uint32_t isti_utf8_take(isti_span *text);

/* Writes a character, and returns its bytes. */
ISTI_API size_t isti_utf8_put(uint32_t code, char *text);

/* Adds text for a terminal: a control code, or a byte that is no part of a character, becomes '?'. */
ISTI_API void isti_text_add_visible(isti_text *text, const char *raw);

/* Leaves UTF-8 as it is. Otherwise it points `text` to a copy in `room`, in which the bytes that are no part
 * of a character were read as Windows-1252. */
ISTI_API ist_status isti_make_utf8(isti_span *text, isti_text *room);

#endif
