/* Finding memory in a stopped heap, for a lane that has missed. */
#ifndef ISTI_MEMORY_POOL_SEARCH_H
#define ISTI_MEMORY_POOL_SEARCH_H

#include "device/stream.h"
#include "memory/pool/heap.h"

typedef struct isti_request {
    size_t bytes, alignment; /* multiples of the pool's granule */
    ist_stream *stream;
    isti_lane *lane;
    size_t gap_bytes; /* the part of `bytes` that is only for a memory checker, and not worth growing for */
} isti_request;

/* Whether a block is free or returned, and could be had now, if need be by making a stream wait. */
bool isti_search_may_take(const isti_heap *heap, const isti_pool_block *block);

/* Gives a block of the request's lane that has room, or null if no stretch of free memory anywhere has. It
 * moves memory to that lane as needed, and holds the stream back behind the last users. It does not block. */
ist_status isti_search_everywhere(isti_heap *heap, const isti_request *request, isti_pool_block **out);

/* The longest stretch of memory that could be had now. */
size_t isti_search_largest(const isti_heap *heap);

#endif
