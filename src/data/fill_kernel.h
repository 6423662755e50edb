/* What the fill's kernels and their launcher share. */
#ifndef ISTI_DATA_FILL_KERNEL_H
#define ISTI_DATA_FILL_KERNEL_H

#include <isthmus/prelude.h>

#define ISTI_FILL_PIECE_BYTES 256

/* Writes one piece of each item. The piece's length and the stride count words or bytes, as the kernel does.
 */
typedef struct isti_fill_arguments {
    IST_GLOBAL void *destination;
    uint64_t stride;
    uint32_t length;
    union {
        uint32_t words[ISTI_FILL_PIECE_BYTES / 4];
        uint8_t bytes[ISTI_FILL_PIECE_BYTES];
    } piece;
} isti_fill_arguments;
IST_PLAIN_ARGUMENTS(isti_fill_arguments);

#endif
