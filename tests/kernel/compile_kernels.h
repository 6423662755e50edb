#ifndef TESTS_KERNEL_COMPILE_KERNELS_H
#define TESTS_KERNEL_COMPILE_KERNELS_H

#include <isthmus/prelude.h>

IST_RECORD(sample, (double, wide), (float, narrow, 2));
IST_ARGUMENTS(round_arguments, (uint64_t, seed), (IST_SPAN(sample), samples));

#endif
