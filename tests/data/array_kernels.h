#ifndef TESTS_DATA_ARRAY_KERNELS_H
#define TESTS_DATA_ARRAY_KERNELS_H

#include <isthmus/prelude.h>

IST_RECORD(hit, (double, energy), (float, position, 3), (hit_id, parent));

/* to[i] = from[i] + step */
IST_ARGUMENTS(shift_arguments, (IST_SPAN(int32_t), to), (IST_CONST_SPAN(int32_t), from), (int32_t, step));

/* The energy becomes the sum of the position's components. */
IST_ARGUMENTS(sum_arguments, (IST_COLUMNS(hit), hits));

#endif
