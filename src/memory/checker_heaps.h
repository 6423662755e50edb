/* A cache's memory as compute-sanitizer's heaps, and its blocks as their regions. Memory that cannot be a
 * heap is left as it is, and so are the blocks in it. Every call is thread-safe. */
#ifndef ISTI_MEMORY_CHECKER_HEAPS_H
#define ISTI_MEMORY_CHECKER_HEAPS_H

#include <isthmus/device.h>

typedef struct isti_heaps {
    ist_device *device;
    void *chunks; /* a tree of <search.h>, by address */
} isti_heaps;

void isti_heaps_add_memory(isti_heaps *heaps, void *start, size_t bytes);
void isti_heaps_remove_memory(isti_heaps *heaps, void *start, size_t bytes);

void isti_heaps_add_block(isti_heaps *heaps, void *block, size_t bytes);
void isti_heaps_remove_block(isti_heaps *heaps, void *block);

#endif
