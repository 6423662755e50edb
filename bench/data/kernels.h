/* What the benchmark and its kernels share. Each job has a kernel on views and one on raw pointers. */
#ifndef BENCH_DATA_KERNELS_H
#define BENCH_DATA_KERNELS_H

#include <isthmus/prelude.h>

IST_ARGUMENTS(saxpy_arguments, (float, a), (IST_CONST_SPAN(float), x), (IST_SPAN(float), y));

typedef struct raw_saxpy_arguments {
    float a;
    IST_GLOBAL const float *x;
    IST_GLOBAL float *y;
} raw_saxpy_arguments;
IST_PLAIN_ARGUMENTS(raw_saxpy_arguments);

/* Appends each key whose bits under `mask` are zero. */
IST_ARGUMENTS(select_arguments, (IST_CONST_SPAN(uint32_t), keys), (uint32_t, mask), (IST_APPENDER(uint32_t), out));

#endif
