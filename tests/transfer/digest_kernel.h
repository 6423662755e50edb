#ifndef TESTS_TRANSFER_DIGEST_KERNEL_H
#define TESTS_TRANSFER_DIGEST_KERNEL_H

#include <isthmus/prelude.h>

typedef struct digest_array {
    IST_GLOBAL uint8_t *data;
    int64_t stride;
    uint64_t item_bytes;
} digest_array;

typedef struct digest_arguments {
    digest_array input, tally, output;
    IST_GLOBAL uint8_t *scratch;
    uint64_t first;
} digest_arguments;
IST_PLAIN_ARGUMENTS(digest_arguments);

#endif
