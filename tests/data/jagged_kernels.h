#ifndef TESTS_DATA_JAGGED_KERNELS_H
#define TESTS_DATA_JAGGED_KERNELS_H

#include <isthmus/prelude.h>

/* Item i appends i to `row`, `length` times. */
IST_RECORD(delivery, (uint32_t, row), (uint32_t, length));

IST_ARGUMENTS(deliver_arguments, (IST_CONST_SPAN(delivery), deliveries), (IST_JAGGED(uint32_t), rows));
IST_ARGUMENTS(sum_arguments, (IST_CONST_JAGGED(uint32_t), rows), (IST_SPAN(uint64_t), sums));

#endif
