#include "harness.h"

IST_ARGUMENTS(decay_arguments, (uint64_t, seed), (double, mean_life), (IST_POINTER(double), times));

/* page: * */

#ifndef KERNELS
static ist_status run_page(void) {
    uint64_t count = 10000;
    ist_ref times = ist_span_ref(IST_TYPE(double), allocated(resource, count * sizeof(double)), count);
    decay_arguments arguments = {1, 2.2, times};
    IST_TRY(ist_launch(page_kernel("decay"), count, IST_TYPED(decay_arguments, &arguments), NULL, stream));
    CHECK(fabs(sum_of(ist_part_of(times, NULL)) / (double)count - 2.2) < 0.1);
    return IST_OK;
}
#endif
