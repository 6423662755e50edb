/* UTF-16, which is what Windows programs mean by "Unicode text". */
#ifndef ISTI_IO_UTF16_H
#define ISTI_IO_UTF16_H

#include "base/internal.h"

/* Text that is read and not yet converted. */
typedef struct isti_utf16 {
    bool is_big_endian;
    size_t begin, end, capacity;
    unsigned char bytes[];
} isti_utf16;

/* Whether a text that begins so is UTF-16: it has a byte order mark, or two ASCII characters. */
bool isti_utf16_recognize(const char *start, size_t length, bool *is_big_endian);

/* Converts whole characters to UTF-8 while there are some and `room` allows, and returns the bytes written.
 * An unpaired surrogate becomes U+FFFD. */
size_t isti_utf16_convert(isti_utf16 *source, char *text, size_t room);

#endif
