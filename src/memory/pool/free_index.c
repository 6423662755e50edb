#include "memory/pool/free_index.h"

/* Bins are numbered through all levels, in order of size. */
static unsigned bin_of(size_t bytes) {
    unsigned level = 63 - (unsigned)__builtin_clzll(bytes);
    unsigned within = (unsigned)(bytes >> (level - ISTI_INDEX_BINS_LOG2)) % ISTI_INDEX_BINS;
    return level * ISTI_INDEX_BINS + within;
}

/* The first block in `bin` or in a later one. No size is large enough to lead past the last level. */
static isti_pool_block *first_from(const isti_free_index *index, unsigned bin) {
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

static bool has_room(const isti_pool_block *block, size_t bytes, size_t alignment) {
    return isti_block_padding(block, alignment) + bytes <= block->bytes;
}

void isti_index_insert(isti_free_index *index, isti_pool_block *block) {
    unsigned bin = bin_of(block->bytes);
    block->index = index;
    block->previous_in_bin = NULL;
    block->next_in_bin = index->bins[bin];
    if (block->next_in_bin)
        block->next_in_bin->previous_in_bin = block;
    index->bins[bin] = block;
    index->used_bins[bin / ISTI_INDEX_BINS] |= UINT32_C(1) << bin % ISTI_INDEX_BINS;
    index->used_levels |= UINT64_C(1) << bin / ISTI_INDEX_BINS;
}

void isti_index_remove(isti_pool_block *block) {
    isti_free_index *index = block->index;
    unsigned bin = bin_of(block->bytes);
    block->index = NULL;
    if (block->next_in_bin)
        block->next_in_bin->previous_in_bin = block->previous_in_bin;
    *(block->previous_in_bin ? &block->previous_in_bin->next_in_bin : &index->bins[bin]) = block->next_in_bin;
    if (index->bins[bin])
        return;
    unsigned level = bin / ISTI_INDEX_BINS;
    index->used_bins[level] &= ~(UINT32_C(1) << bin % ISTI_INDEX_BINS);
    if (!index->used_bins[level])
        index->used_levels &= ~(UINT64_C(1) << level);
}

/* The closest candidate is tried first, so that a block which was freed at this very size is found again. */
isti_pool_block *isti_index_find(const isti_free_index *index, size_t bytes, size_t alignment) {
    isti_pool_block *closest = first_from(index, bin_of(bytes));
    if (!closest || has_room(closest, bytes, alignment))
        return closest;
    isti_pool_block *larger = first_from(index, bin_of(bytes) + 1);
    if (!larger || has_room(larger, bytes, alignment))
        return larger;
    return first_from(index, bin_of(bytes + alignment) + 1);
}

isti_pool_block *isti_index_search(const isti_free_index *index, size_t bytes, size_t alignment) {
    isti_pool_block *block = first_from(index, bin_of(bytes));
    while (block && !has_room(block, bytes, alignment))
        block = isti_index_next(index, block);
    return block;
}

isti_pool_block *isti_index_next(const isti_free_index *index, const isti_pool_block *block) {
    if (!block)
        return first_from(index, 0);
    return block->next_in_bin ? block->next_in_bin : first_from(index, bin_of(block->bytes) + 1);
}
