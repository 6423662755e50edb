/* Free blocks by size: two-level segregated fit. A level is a power of two, cut evenly into bins, and a
 * bitmap at each level tells which bins hold anything. All zeros is an empty index. */
#ifndef ISTI_MEMORY_POOL_INDEX_H
#define ISTI_MEMORY_POOL_INDEX_H

#include "memory/pool/block.h"

enum {
    ISTI_INDEX_LEVELS = 60, /* more than any size with its alignment needs */
    ISTI_INDEX_BINS_LOG2 = 4,
    ISTI_INDEX_BINS = 1 << ISTI_INDEX_BINS_LOG2 /* in a level; no block is smaller than this */
};

typedef struct isti_free_index {
    uint64_t used_levels;
    uint32_t used_bins[ISTI_INDEX_LEVELS];
    isti_pool_block *bins[ISTI_INDEX_LEVELS * ISTI_INDEX_BINS];
} isti_free_index;

/* Bins are numbered through all levels, in order of size. */
static inline unsigned isti_index_bin(size_t bytes) {
    unsigned level = 63 ^ (unsigned)__builtin_clzll(bytes);
    return (level - 1) * ISTI_INDEX_BINS + (unsigned)(bytes >> (level - ISTI_INDEX_BINS_LOG2));
}

/* The first block in `bin` or in a later one. */
static inline isti_pool_block *isti_index_first_from(const isti_free_index *index, unsigned bin) {
    unsigned level = bin / ISTI_INDEX_BINS;
    uint32_t bins = index->used_bins[level] & UINT32_MAX << bin % ISTI_INDEX_BINS;
    if (!bins) {
        uint64_t levels = index->used_levels & (UINT64_MAX - 1) << level;
        if (!levels)
            return NULL;
        level = (unsigned)__builtin_ctzll(levels);
        bins = index->used_bins[level];
    }
    return index->bins[level * ISTI_INDEX_BINS + (unsigned)__builtin_ctz(bins)];
}

/* The first place of a bin goes to the lower address. */
static inline void isti_index_insert(isti_free_index *index, isti_pool_block *block) {
    unsigned bin = isti_index_bin(block->bytes);
    block->bin = (uint16_t)bin;
    block->state = ISTI_BLOCK_FREE;
    isti_pool_block *first = isti_block_or(index->bins[bin], block);
    isti_list_push(isti_pick(first->address < block->address, &first->next, &index->bins[bin]), block);
    index->used_bins[bin / ISTI_INDEX_BINS] |= UINT32_C(1) << bin % ISTI_INDEX_BINS;
    index->used_levels |= UINT64_C(1) << bin / ISTI_INDEX_BINS;
}

/* Whether a bin empties is a coin toss, so the bitmaps are updated without a branch. */
static inline void isti_index_remove(isti_free_index *index, isti_pool_block *block) {
    unsigned bin = block->bin, level = bin / ISTI_INDEX_BINS;
    isti_list_remove(block);
    index->used_bins[level] &= ~((uint32_t)!index->bins[bin] << bin % ISTI_INDEX_BINS);
    index->used_levels &= ~((uint64_t)!index->used_bins[level] << level);
}

/* The lower of the first blocks of the nearest two bins. `nearby` has a bit for each used bin from `bins` on,
 * and is not 0. */
static inline isti_pool_block *isti_index_lower(isti_pool_block *const *bins, uint64_t nearby) {
    uint64_t rest = nearby & (nearby - 1);
    rest |= nearby & -(uint64_t)(rest == 0);
    isti_pool_block *closest = bins[__builtin_ctzll(nearby)], *next = bins[__builtin_ctzll(rest)];
    return isti_pick(next->address < closest->address, next, closest);
}

/* A block with room for `bytes` at `alignment`, or null, in constant time. It may miss a block that only just
 * has room.
 *
 * An exact fit comes first. Otherwise a low address counts for more than the closest fit: it lets the free
 * memory run together at the top, and a pool under random churn then needs 3% less. */
static inline isti_pool_block *isti_index_find(const isti_free_index *index, size_t bytes, size_t alignment) {
    unsigned bin = isti_index_bin(bytes), level = bin / ISTI_INDEX_BINS;
    uint64_t nearby = (index->used_bins[level] | (uint64_t)index->used_bins[level + 1] << ISTI_INDEX_BINS) >>
                      bin % ISTI_INDEX_BINS;
    static isti_pool_block none;
    isti_pool_block *found = isti_block_or(index->bins[bin], &none);
    if (found->bytes != bytes) {
        nearby &= UINT64_MAX - (found->bytes < bytes);
        found = nearby ? isti_index_lower(&index->bins[bin], nearby) : isti_index_first_from(index, bin + 1);
    }
    if (!found || isti_block_has_room(found, bytes, alignment))
        return found;
    return isti_index_first_from(index, isti_index_bin(bytes + alignment) + 1);
}

/* The same, but it misses nothing, and may take time in proportion to the blocks that nearly have room. */
isti_pool_block *isti_index_search(const isti_free_index *index, size_t bytes, size_t alignment);

/* Walks the blocks from the small bins to the large. Null comes before the first and after the last. */
isti_pool_block *isti_index_next(const isti_free_index *index, const isti_pool_block *block);

/* The size of the largest block. */
size_t isti_index_largest(const isti_free_index *index);

#endif
