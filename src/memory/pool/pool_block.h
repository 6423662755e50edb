/* The host's record of a piece of a pool's memory. The pieces of a segment, which is one allocation from the
 * upstream, tile it; so a block with no neighbours is a whole segment. */
#ifndef ISTI_MEMORY_POOL_BLOCK_H
#define ISTI_MEMORY_POOL_BLOCK_H

#include <isthmus/status.h>

typedef struct isti_pool_block {
    uintptr_t address;
    size_t bytes;
    size_t requested_bytes;                /* while live */
    struct isti_pool_block *below, *above; /* its neighbours in the segment */

    struct isti_free_index *index; /* the one that holds it; null while live */
    struct isti_pool_block *previous_in_bin, *next_in_bin;

    struct isti_fence *fence;              /* null unless queued work may still use this free block */
    struct isti_pool_block *older, *newer; /* among the blocks with a fence on the same stream */
} isti_pool_block;

/* The bytes to skip at the block's start to reach a multiple of `alignment`. */
static inline size_t isti_block_padding(const isti_pool_block *block, size_t alignment) {
    return -block->address & (alignment - 1);
}

#endif
