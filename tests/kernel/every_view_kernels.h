#ifndef TESTS_KERNEL_EVERY_VIEW_KERNELS_H
#define TESTS_KERNEL_EVERY_VIEW_KERNELS_H

#include <isthmus/prelude.h>

IST_RECORD(layer, (int32_t, depth), (int32_t, weights, 2));
IST_PARAMS(slab, (layer, layers), IST_VALUE(int32_t, gain));
IST_ID(walker);
IST_STATE(walkers, walker, (int32_t, steps), (layer_id, inside), IST_ROWS(int32_t, trail));
IST_VIEW(walk, slab, walkers);
IST_TABLE(survey, layer, IST_VALUE(int32_t, total), IST_JAGGED_COLUMN(int32_t, cells));

IST_ARGUMENTS(visit_arguments, (slab_view, slab), (walkers_view, walkers), (survey_view, survey),
              (IST_CONST_JAGGED(int32_t), rows), (IST_APPENDER(int32_t), found), (IST_STACK(layer), spare));
IST_ARGUMENTS(count_arguments, (IST_POINTER(uint32_t), total));

#endif
