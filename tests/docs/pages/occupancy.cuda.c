#include "harness.h"

IST_ARGUMENTS(clear_arguments, (IST_SPAN(float), values));

#ifdef KERNELS
IST_BLOCK_KERNEL(clear, clear_arguments, arguments, block) {
    IST_PHASE (block, thread) {
        ist_item(arguments.values, thread.rank) = 0;
    }
}
#else
static ist_status run_page(void) {
    ist_kernel *kernel = page_kernel("clear");
    ist_occupancy result;
    uint64_t tiles = 4;
    /* page: From C #2 */
    CHECK(grid.block_size[0] >= 32 && grid.block_size[0] % 32 == 0);
    return IST_OK;
}
#endif
