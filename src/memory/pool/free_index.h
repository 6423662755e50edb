/* Free blocks by size: two-level segregated fit. A level is a power of two, cut evenly into bins, and a
 * bitmap at each level tells which bins hold anything. All zeros is an empty index. */
#ifndef ISTI_MEMORY_FREE_INDEX_H
#define ISTI_MEMORY_FREE_INDEX_H

#include "memory/pool/pool_block.h"

enum {
    ISTI_INDEX_LEVELS = 64,
    ISTI_INDEX_BINS_LOG2 = 4,
    ISTI_INDEX_BINS = 1 << ISTI_INDEX_BINS_LOG2 /* in a level; also the smallest size of a block */
};

typedef struct isti_free_index {
    uint64_t used_levels;
    uint32_t used_bins[ISTI_INDEX_LEVELS];
    isti_pool_block *bins[ISTI_INDEX_LEVELS * ISTI_INDEX_BINS];
} isti_free_index;

/* A block's size must not change while an index holds it. */
void isti_index_insert(isti_free_index *index, isti_pool_block *block);
void isti_index_remove(isti_pool_block *block);

/* A block with room for `bytes` at `alignment`, or null, in constant time. It may miss a block that only just
 * has room. */
isti_pool_block *isti_index_find(const isti_free_index *index, size_t bytes, size_t alignment);

/* The same, but it misses nothing, and takes time in proportion to the blocks that nearly have room. */
isti_pool_block *isti_index_search(const isti_free_index *index, size_t bytes, size_t alignment);

/* Walks the blocks from the small bins to the large. Null comes before the first and after the last. */
isti_pool_block *isti_index_next(const isti_free_index *index, const isti_pool_block *block);

#endif
