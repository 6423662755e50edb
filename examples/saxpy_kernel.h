/* What the kernel and the program that launches it share. */
#ifndef SAXPY_KERNEL_H
#define SAXPY_KERNEL_H

#include <isthmus/prelude.h>

typedef struct saxpy_arguments {
    float a;
    IST_GLOBAL const float *x;
    IST_GLOBAL float *y;
} saxpy_arguments;

#endif
