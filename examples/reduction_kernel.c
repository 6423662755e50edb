#include "reduction_kernel.h"

typedef struct sum_tile {
    double sums[TILE];
} sum_tile;

/* The grid alone sets the order of the additions, so every device rounds alike. */
IST_BLOCK_KERNEL(sum, sum_arguments, arguments, block, sum_tile, tile) {
    uint64_t stride = (uint64_t)block.grid_size.x * TILE;
    IST_PHASE (block, thread) {
        double own = 0;
        for (uint64_t i = block.rank * TILE + thread.rank; i < arguments.terms.count; i += stride)
            own += ist_load_item(arguments.terms, i);
        tile->sums[thread.rank] = own;
    }
    for (uint32_t width = TILE / 2; width > 0; width /= 2) {
        IST_PHASE (block, thread) {
            if (thread.rank < width)
                tile->sums[thread.rank] += tile->sums[thread.rank + width];
        }
    }
    IST_PHASE (block, thread) {
        if (thread.rank == 0)
            ist_item(arguments.sums, block.rank) = tile->sums[0];
    }
}
