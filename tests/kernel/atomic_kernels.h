/* What the atomics' tests and their kernels share. */
#ifndef TESTS_KERNEL_ATOMIC_KERNELS_H
#define TESTS_KERNEL_ATOMIC_KERNELS_H

#include <isthmus/prelude.h>

/* Floating kinds have those before COMPARE_EXCHANGE, and signed ones those before AND. */
enum operation {
    LOAD,
    STORE,
    ADD,
    MIN,
    MAX,
    EXCHANGE,
    COMPARE_EXCHANGE,
    AND,
    OR,
    XOR,
    OPERATION_COUNT
};
enum kind {
    U32,
    U64,
    I32,
    I64,
    F32,
    F64,
    KIND_COUNT
};

typedef union word {
    uint64_t u64;
    uint32_t u32;
    int64_t i64;
    int32_t i32;
    double f64;
    float f32;
} word;

typedef struct attempt {
    word value, expected, found;
} attempt;

/* Item i applies the operation to cells[i % cell_count]. */
typedef struct atomic_arguments {
    IST_GLOBAL word *cells;
    IST_GLOBAL attempt *attempts;
    uint64_t cell_count;
    uint32_t operation, kind;
} atomic_arguments;
IST_PLAIN_ARGUMENTS(atomic_arguments);

#endif
