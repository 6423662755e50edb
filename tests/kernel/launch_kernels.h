/* What the launch tests and their kernels share. */
#ifndef TESTS_KERNEL_LAUNCH_KERNELS_H
#define TESTS_KERNEL_LAUNCH_KERNELS_H

#include <isthmus/prelude.h>

/* Items from `first_marked` on add `mark` to their own word. */
typedef struct mark_arguments {
    uint8_t mark;
    IST_GLOBAL uint32_t *words;
    uint64_t first_marked;
} mark_arguments;
IST_PLAIN_ARGUMENTS(mark_arguments);

/* The largest struct that a kernel may take. */
#define TABLE_LENGTH 254
typedef struct table_arguments {
    IST_GLOBAL uint32_t *words;
    uint32_t table[TABLE_LENGTH];
} table_arguments;
IST_PLAIN_ARGUMENTS(table_arguments);

#endif
