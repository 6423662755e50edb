#ifndef TESTS_CPP_SQUARE_KERNEL_H
#define TESTS_CPP_SQUARE_KERNEL_H

#include <isthmus/prelude.h>

typedef struct square_arguments {
    IST_GLOBAL const int32_t *values;
    IST_GLOBAL int32_t *squares;
} square_arguments;
IST_PLAIN_ARGUMENTS(square_arguments);

#endif
