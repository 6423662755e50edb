/* What the tests of state and their kernels share. */
#ifndef TESTS_DATA_STATE_KERNELS_H
#define TESTS_DATA_STATE_KERNELS_H

#include "data/groups.h"

IST_ARGUMENTS(step_arguments, (matter_view, matter), (tracks_view, tracks));
IST_ARGUMENTS(negate_arguments, (IST_SPAN(float), values));

#endif
