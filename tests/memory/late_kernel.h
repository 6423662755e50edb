#ifndef TESTS_MEMORY_LATE_KERNEL_H
#define TESTS_MEMORY_LATE_KERNEL_H

#include <isthmus/prelude.h>

/* Each item idles for `rounds` steps, and then sets its byte. */
typedef struct late_arguments {
    IST_GLOBAL uint8_t *bytes;
    uint32_t value, rounds;
} late_arguments;
IST_PLAIN_ARGUMENTS(late_arguments);

#endif
