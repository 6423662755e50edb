/* What the tests of the prelude's mathematics and their kernels share. */
#ifndef TESTS_KERNEL_MATH_KERNELS_H
#define TESTS_KERNEL_MATH_KERNELS_H

#include <isthmus/prelude.h>

/* Those from FLOOR on are exact. */
enum function {
    EXP,
    LOG,
    SIN,
    COS,
    FLOOR,
    CEIL,
    TRUNC,
    RINT,
    SIGNED_PI,
    IS_NAN,
    IS_FINITE,
    FUNCTION_COUNT
};

typedef struct evaluation {
    double x, results[FUNCTION_COUNT];
    float xf, resultsf[FUNCTION_COUNT];
    uint64_t factors[2], high_u64, high_u32;
} evaluation;

typedef struct math_arguments {
    IST_GLOBAL evaluation *evaluations;
} math_arguments;
IST_PLAIN_ARGUMENTS(math_arguments);

#endif
