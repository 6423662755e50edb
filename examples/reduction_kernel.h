/* What the kernel and the program that launches it share. */
#ifndef REDUCTION_KERNEL_H
#define REDUCTION_KERNEL_H

#include <isthmus/prelude.h>

/* The threads of a block: a power of two. */
#define TILE 256

/* There is a sum for each block. */
IST_ARGUMENTS(sum_arguments, (IST_CONST_SPAN(double), terms), (IST_SPAN(double), sums));

#endif
