/* An upstream's record of its live blocks. Every call is thread-safe. */
#ifndef ISTI_MEMORY_UPSTREAM_BLOCKS_H
#define ISTI_MEMORY_UPSTREAM_BLOCKS_H

#include "memory/lock.h"
#include "memory/pointer_map.h"
#include "memory/resource.h"

/* A raw block, which has room to spare if the caller's is more strictly aligned. */
typedef struct isti_allocation {
    void *raw;
    size_t raw_bytes, requested_bytes;
    struct isti_allocation *next; /* among the postponed */
} isti_allocation;

/* Starts as all zeros with an initialized lock. It is the first member of the resource's state, so the
 * functions that take `state` serve in its table. */
typedef struct isti_upstream_blocks {
    ist_resource *self;
    /* For an upstream whose frees wait for their stream: gives back idle memory, and frees its record. */
    void (*discard)(void *state, isti_allocation *record);
    isti_lock lock; /* guards the next two, and is never held across a driver call */
    isti_pointer_map live;
    ist_resource_stats stats;
    isti_allocation *_Atomic postponed;
} isti_upstream_blocks;

/* A record that lacks only `raw`, which will be aligned to `raw_alignment`. It is released with free(). Null
 * means that the host has no memory. */
isti_allocation *isti_allocation_new(size_t bytes, size_t alignment, size_t raw_alignment);

/* Takes the record, unless it fails, and gives the caller's block. */
ist_status isti_upstream_blocks_add(isti_upstream_blocks *blocks, isti_allocation *record, size_t alignment,
                                    void **out);

/* Checks a free, and gives the record back. */
ist_status isti_upstream_blocks_remove(isti_upstream_blocks *blocks, const void *block, size_t bytes,
                                       isti_allocation **out);

/* While a blocking stream captures, the default one can be neither used nor waited for, though its earlier
 * work may still run. Then this takes the record of a block that is freed on it, and gives true. */
bool isti_upstream_blocks_postpone(isti_upstream_blocks *blocks, isti_allocation *record, ist_stream *stream);

/* Gives the list of those records back, or null while the default stream is still unusable. */
isti_allocation *isti_upstream_blocks_take_postponed(isti_upstream_blocks *blocks);

ist_status isti_upstream_blocks_bytes(void *state, const void *block, size_t *bytes);
ist_status isti_upstream_blocks_measure(void *state, ist_resource_stats *stats);

/* It also fails while the postponed records cannot be taken. */
ist_status isti_upstream_blocks_check_release(void *state);

/* These three need `discard`. A trim only discards the postponed blocks. */
void isti_upstream_blocks_discard_postponed(isti_upstream_blocks *blocks);
ist_status isti_upstream_blocks_deallocate(void *state, void *block, size_t bytes, ist_stream *stream);
ist_status isti_upstream_blocks_trim(void *state, size_t keep_bytes);

void isti_upstream_blocks_destroy(isti_upstream_blocks *blocks);

#endif
