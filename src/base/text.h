/* Text, or any bytes, that grows at its end. */
#ifndef ISTI_BASE_TEXT_H
#define ISTI_BASE_TEXT_H

#include "base/internal.h"

/* All zeros is empty. Once memory runs out it takes nothing more, so one check at the end is enough. */
typedef struct isti_text {
    char *bytes; /* null, or followed by a zero */
    size_t length, capacity;
    bool is_incomplete;
} isti_text;

/* Lengthens the text, and gives the new bytes for the caller to fill; null if memory ran out. */
char *isti_text_extend(isti_text *text, size_t count);

ISTI_API void isti_text_add(isti_text *text, const void *bytes, size_t count);
ISTI_API void isti_text_print(isti_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Keeps the first `length` bytes, or all if there are no more. */
ISTI_API void isti_text_cut(isti_text *text, size_t length);

/* Adds the rest of an open file, and closes it. It fails as system calls do, with errno, also when given -1.
 */
bool isti_text_read(isti_text *text, int descriptor);

/* Fails, naming `what`, if memory ran out. */
ISTI_API ist_status isti_text_check(const isti_text *text, const char *what);

/* Leaves it empty. */
ISTI_API void isti_text_release(isti_text *text);

/* Short text, by value. */
typedef struct isti_count_words {
    char text[96];
} isti_count_words;

/* "1 block" or "3 blocks", for a noun of at most 64 bytes. */
ISTI_API isti_count_words isti_counted(uint64_t count, const char *noun);

static inline const char *isti_text_string(const isti_text *text) {
    return text->bytes ? text->bytes : "";
}

#endif
