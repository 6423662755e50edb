#include "device/block_list.h"

#include "base/checked.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 64

static size_t count_starting_by(const isti_block_list *list, const void *pointer) {
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((uintptr_t)list->blocks[middle].start <= (uintptr_t)pointer)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

ist_status isti_block_list_add(isti_block_list *list, isti_block block) {
    if (list->count == list->capacity) {
        size_t capacity = isti_max(2 * list->capacity, FIRST_CAPACITY);
        isti_block *blocks = realloc(list->blocks, capacity * sizeof *blocks);
        if (!blocks)
            return ist_fail(IST_OUT_OF_MEMORY, "no host memory for a list of %zu blocks", capacity);
        list->blocks = blocks;
        list->capacity = capacity;
    }
    size_t index = count_starting_by(list, block.start);
    memmove(list->blocks + index + 1, list->blocks + index, (list->count - index) * sizeof block);
    list->blocks[index] = block;
    list->count++;
    return IST_OK;
}

isti_block *isti_block_list_find(const isti_block_list *list, const void *pointer) {
    size_t before = count_starting_by(list, pointer);
    if (before == 0)
        return NULL;
    isti_block *block = &list->blocks[before - 1];
    return (uintptr_t)pointer - (uintptr_t)block->start < block->bytes ? block : NULL;
}

isti_block *isti_block_list_find_overlap(const isti_block_list *list, const char *start, size_t bytes) {
    size_t before = count_starting_by(list, start + (bytes - 1));
    if (before == 0)
        return NULL;
    isti_block *block = &list->blocks[before - 1];
    return (uintptr_t)block->start + block->bytes > (uintptr_t)start ? block : NULL;
}

void isti_block_list_remove(isti_block_list *list, isti_block *block) {
    list->count--;
    memmove(block, block + 1, (size_t)(list->blocks + list->count - block) * sizeof *block);
}
