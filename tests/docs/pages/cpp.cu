#include "harness.h"

/* page: * */

#include <thrust/device_vector.h>
#include <thrust/reduce.h>

static ist_status run_page(void) {
    const int32_t given[] = {1, 2, 4, 7, 8};
    isthmus::vector<int32_t> values(resource);
    isthmus::fixed_vector<int32_t> kept(5, resource);
    IST_TRY(ist_vector_append(values, IST_TYPED(int32_t, given), 5, nullptr));
    IST_TRY(ist_stream_wait(ist_stream_default(device)));
    cudaStream_t cuda_stream;
    CHECK(cudaStreamCreate(&cuda_stream) == cudaSuccess);
    unsigned blocks = 1;
    uint64_t count = 0;
    /* page: Your own CUDA kernels */
    IST_TRY(ist_fixed_vector_count(kept, stream, &count));
    CHECK_EQUAL(count, 3);

    /* page: Thrust */
    CHECK_EQUAL(sum, 7000);
    return IST_OK;
}
