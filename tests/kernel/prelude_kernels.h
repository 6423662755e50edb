/* What the prelude's tests and their kernels share. */
#ifndef TESTS_KERNEL_PRELUDE_KERNELS_H
#define TESTS_KERNEL_PRELUDE_KERNELS_H

#include <isthmus/prelude.h>

enum operation {
    SUM,
    PRODUCT,
    PRODUCT_PLUS,
    QUOTIENT,
    ROOT,
    ABSOLUTE,
    MINIMUM,
    MAXIMUM,
    MAD,
    OPERATION_COUNT
};

/* Every number travels as its bits. */
typedef struct sample {
    ist_quad quad;
    uint64_t doubles[3];
    uint32_t floats[3];
    uint32_t selector;
} sample;

typedef struct outcome {
    ist_quad quad;
    uint64_t doubles[OPERATION_COUNT];
    uint32_t floats[OPERATION_COUNT];
    uint32_t narrowed, permuted, prime, ticket;
    int32_t leading_zeros, trailing_zeros;
} outcome;

typedef struct totals {
    uint64_t sum;
    uint32_t tickets;
} totals;

typedef struct prelude_arguments {
    IST_GLOBAL const sample *samples;
    IST_GLOBAL outcome *outcomes;
    IST_GLOBAL totals *shared;
} prelude_arguments;
IST_PLAIN_ARGUMENTS(prelude_arguments);

#endif
