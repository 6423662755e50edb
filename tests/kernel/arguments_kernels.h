/* What the tests of arguments and their kernels share. */
#ifndef TESTS_KERNEL_ARGUMENTS_KERNELS_H
#define TESTS_KERNEL_ARGUMENTS_KERNELS_H

#include "record/records.h"

/* Values of every size lie between the views, so the two structs have quite different offsets. */
IST_ARGUMENTS(mix_arguments, (int8_t, sign), (IST_CONST_SPAN(int32_t), terms, 2), (ball, weights),
              (IST_POINTER(int64_t), sums), (bool, adds_count), (int16_t, offsets, 3));

/* Each pair is of another alignment. */
IST_ARGUMENTS(load_arguments, (IST_CONST_SPAN(color), colors), (IST_SPAN(color), new_colors),
              (IST_CONST_SPAN(int16_t), shorts), (IST_SPAN(int16_t), new_shorts),
              (IST_CONST_SPAN(node), nodes), (IST_SPAN(node), new_nodes),
              (IST_CONST_SPAN(material), materials), (IST_SPAN(material), new_materials),
              (IST_CONST_SPAN(ball), balls), (IST_SPAN(ball), new_balls));

#endif
