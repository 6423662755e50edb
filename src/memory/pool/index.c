#include "memory/pool/index.h"

#include "base/checked.h"

isti_pool_block *isti_index_search(const isti_free_index *index, size_t bytes, size_t alignment) {
    isti_pool_block *block = isti_index_find(index, bytes, alignment);
    if (block)
        return block;
    block = isti_index_first_from(index, isti_index_bin(bytes));
    while (block && !isti_block_has_room(block, bytes, alignment))
        block = isti_index_next(index, block);
    return block;
}

isti_pool_block *isti_index_next(const isti_free_index *index, const isti_pool_block *block) {
    if (!block)
        return isti_index_first_from(index, 0);
    return block->next ? block->next : isti_index_first_from(index, block->bin + 1U);
}

size_t isti_index_largest(const isti_free_index *index) {
    if (!index->used_levels)
        return 0;
    unsigned level = 63 - (unsigned)__builtin_clzll(index->used_levels);
    unsigned bin = level * ISTI_INDEX_BINS + 31 - (unsigned)__builtin_clz(index->used_bins[level]);
    size_t largest = 0;
    for (const isti_pool_block *block = index->bins[bin]; block; block = block->next)
        largest = isti_max(largest, block->bytes);
    return largest;
}
