/* What the tests of params and their kernels share. */
#ifndef TESTS_DATA_PARAMS_KERNELS_H
#define TESTS_DATA_PARAMS_KERNELS_H

#include "data/groups.h"

IST_ARGUMENTS(weigh_arguments, (matter_view, matter), (IST_SPAN(double), weights));
IST_ARGUMENTS(sample_arguments, (curve_view, curve), (IST_CONST_SPAN(int16_t), charges),
              (IST_SPAN(double), samples));

#endif
