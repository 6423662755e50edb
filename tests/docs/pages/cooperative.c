#include "harness.h"

/* page: * */

#ifdef KERNELS
IST_BLOCK_KERNEL(keep, reverse_arguments, arguments, block) {
    /* page: Phases */
    IST_PHASE (block, thread) {
        ist_item(arguments.values, thread.rank) = ist_own(sums, thread)[0];
    }
}

IST_BLOCK_KERNEL(divide, reverse_arguments, arguments, block) {
    /* page: Shared memory */
    IST_PHASE (block, thread) {
        ist_item(arguments.values, thread.rank) = (float)sums.count;
    }
}
#else
static ist_status run_page(void) {
    float values[512];
    uint64_t count = 512;
    for (int i = 0; i < 512; i++)
        values[i] = (float)i;
    ist_vector *vector = NULL;
    IST_TRY(ist_vector_upload(device, IST_TYPED(float, values), count, stream, &vector));
    reverse_arguments arguments = {ist_vector_ref(vector)};
    ist_kernel *kernel = page_kernel("reverse");
    /* page: Cooperative kernels */
    IST_TRY(ist_vector_read(vector, 0, count, stream, IST_TYPED(float, values)));
    CHECK(values[0] == 255 && values[511] == 256);

    ist_grid three = {{1, 1, 1}, {3, 1, 1}, 64};
    ist_part written = ist_part_of(ist_vector_slice_ref(vector, 0, 3), NULL);
    IST_TRY(
        ist_launch_grid(page_kernel("keep"), &three, IST_TYPED(reverse_arguments, &arguments), NULL, stream));
    CHECK(sum_of(written) == 3);
    IST_TRY(ist_launch_grid(page_kernel("divide"), &three, IST_TYPED(reverse_arguments, &arguments), NULL,
                            stream));
    CHECK(sum_of(written) == 3 * 7);
    return IST_OK;
}
#endif
