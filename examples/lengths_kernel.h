/* What the kernel and the program that launches it share. */
#ifndef LENGTHS_KERNEL_H
#define LENGTHS_KERNEL_H

#include <isthmus/prelude.h>

typedef struct lengths_arguments {
    IST_GLOBAL const float *vectors; /* x, y and z of each */
    IST_GLOBAL float *lengths;
} lengths_arguments;
IST_PLAIN_ARGUMENTS(lengths_arguments);

#endif
