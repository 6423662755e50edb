/* Heaps do not nest. When a cache's chunk is a block of the cache below, that block stops being a region for
 * as long as it is a chunk, and the upper cache's blocks become regions of the lower one's heap. */
#include "memory/checker_heaps.h"

#include "device/backends/nvtx_memory.h"
#include "device/ledger.h"
#include "device/raw.h"
#include "memory/pointer_map.h"

#include <search.h>
#include <stdlib.h>

/* A chunk or a region. */
typedef struct extent {
    char *start;
    size_t bytes;
    void *heap;
    bool is_region_below;
} extent;

/* Covers the regions and every cache's chunks. A forked child cannot use CUDA, and never takes it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static isti_pointer_map regions;

/* Extents that overlap count as equal. */
static int compare_addresses(const void *first, const void *second) {
    const extent *a = first, *b = second;
    uintptr_t a_start = (uintptr_t)a->start, b_start = (uintptr_t)b->start;
    return a_start + a->bytes <= b_start ? -1 : b_start + b->bytes <= a_start;
}

static extent *find_chunk(isti_heaps *heaps, void *start, size_t bytes) {
    extent **listed = tfind(&(extent){start, bytes}, &heaps->chunks, compare_addresses);
    return listed ? *listed : NULL;
}

/* The record only lets a cache above find the region, so it can be done without. */
static void add_region(ist_device *device, void *heap, char *start, size_t bytes) {
    isti_nvtx_add_region(device, heap, start, bytes);
    extent *region = isti_pointer_map_reserve(&regions) == IST_OK ? malloc(sizeof *region) : NULL;
    if (!region)
        return;
    *region = (extent){start, bytes, heap};
    isti_pointer_map_insert(&regions, start, region);
}

static void remove_region(ist_device *device, const void *start) {
    isti_nvtx_remove_region(device, start);
    extent *region = isti_pointer_map_find(&regions, start);
    if (region)
        isti_pointer_map_remove(&regions, start);
    free(region);
}

/* Whether the rest of the driver's allocation is only an upstream's padding for alignment. Anything else,
 * such as debug's guards or a range's other pieces, is someone's to touch. */
static bool fills_allocation(const extent *chunk, isti_block allocation) {
    size_t alignment = allocation.bytes - chunk->bytes + ISTI_RAW_ALIGNMENT;
    return allocation.start && allocation.bytes >= chunk->bytes && (alignment & (alignment - 1)) == 0 &&
           (uintptr_t)chunk->start % alignment == 0 && (size_t)(chunk->start - allocation.start) < alignment;
}

static void *find_heap(ist_device *device, extent *chunk) {
    const extent *region = isti_pointer_map_find(&regions, chunk->start);
    if (region) {
        chunk->is_region_below = region->bytes == chunk->bytes;
        return chunk->is_region_below ? region->heap : NULL;
    }
    isti_block allocation = isti_ledger_find(chunk->start);
    return fills_allocation(chunk, allocation)
               ? isti_nvtx_add_heap(device, allocation.start, allocation.bytes)
               : NULL;
}

static bool adopt(isti_heaps *heaps, extent *chunk) {
    extent **listed = tsearch(chunk, &heaps->chunks, compare_addresses);
    if (!listed || *listed != chunk)
        return false;
    chunk->heap = find_heap(heaps->device, chunk);
    if (chunk->is_region_below)
        remove_region(heaps->device, chunk->start);
    if (!chunk->heap)
        tdelete(chunk, &heaps->chunks, compare_addresses);
    return chunk->heap != NULL;
}

void isti_heaps_add_memory(isti_heaps *heaps, void *start, size_t bytes) {
    extent *chunk = malloc(sizeof *chunk);
    if (!chunk)
        return;
    *chunk = (extent){start, bytes};
    pthread_mutex_lock(&lock);
    if (!adopt(heaps, chunk))
        free(chunk);
    pthread_mutex_unlock(&lock);
}

void isti_heaps_remove_memory(isti_heaps *heaps, void *start, size_t bytes) {
    pthread_mutex_lock(&lock);
    for (extent *chunk = NULL; (chunk = find_chunk(heaps, start, bytes)); free(chunk)) {
        tdelete(chunk, &heaps->chunks, compare_addresses);
        if (chunk->is_region_below)
            add_region(heaps->device, chunk->heap, chunk->start, chunk->bytes);
        else
            isti_nvtx_remove_heap(heaps->device, chunk->heap);
    }
    pthread_mutex_unlock(&lock);
}

void isti_heaps_add_block(isti_heaps *heaps, void *block, size_t bytes) {
    pthread_mutex_lock(&lock);
    const extent *chunk = find_chunk(heaps, block, 1);
    if (chunk)
        add_region(heaps->device, chunk->heap, block, bytes);
    pthread_mutex_unlock(&lock);
}

void isti_heaps_remove_block(isti_heaps *heaps, void *block) {
    pthread_mutex_lock(&lock);
    if (find_chunk(heaps, block, 1))
        remove_region(heaps->device, block);
    pthread_mutex_unlock(&lock);
}
