/* A pool's free blocks, and the stream order that decides who may have which.
 *
 * A free block is idle, or pending: it has a fence, which is an event recorded on the stream of its free, and
 * lies in that stream's lane. A lane knows its stream by id alone, so the stream may be released at any time.
 * The caller serializes all calls. */
#ifndef ISTI_MEMORY_FREE_STORE_H
#define ISTI_MEMORY_FREE_STORE_H

#include "memory/pool/free_index.h"

#include "device/stream.h"

/* Starts as zeros, but for `space`. */
typedef struct isti_free_store {
    ist_space space;
    isti_free_index idle;
    struct isti_lane *lanes; /* the latest used comes first */
    size_t lane_count;
    struct isti_fence *spare_fences;
    isti_pool_block *spare_blocks; /* linked by `above` */
    size_t spare_block_count;
} isti_free_store;

typedef struct isti_request {
    size_t bytes, alignment; /* multiples of the pool's granule */
    ist_stream *stream;      /* null for host memory */
} isti_request;

/* Sets aside the records for one new segment and one take, so that neither can fail for lack of them. */
ist_status isti_store_reserve(isti_free_store *store);

/* Adds a segment, which is free as by isti_store_put. */
void isti_store_add_segment(isti_free_store *store, void *memory, size_t bytes, ist_stream *stream);

/* Forgets an idle block that is a whole segment. */
void isti_store_remove_segment(isti_free_store *store, isti_pool_block *segment);

/* Gives the free block in which the request can start, or null. It may run on through the free blocks above.
 * What needs no wait is preferred. It never blocks. */
ist_status isti_store_find(isti_free_store *store, const isti_request *request, isti_pool_block **out);

/* Whether the request's stream would have to wait for another, if it took what was just found. */
bool isti_store_is_contended(const isti_pool_block *found, const isti_request *request);

/* Makes a live block of exactly the request's size out of what was just found, and holds the request's stream
 * back until it may use that block. */
ist_status isti_store_take(isti_free_store *store, isti_pool_block *found, const isti_request *request,
                           isti_pool_block **out);

/* Takes a live block back, behind the work queued on `stream`; null means behind none. Lacking an event or a
 * lane, it waits for the stream. */
void isti_store_put(isti_free_store *store, isti_pool_block *block, ist_stream *stream);

/* Waits until every free block is idle. They all are afterwards, even if the work failed. */
ist_status isti_store_settle(isti_free_store *store);

/* The store is settled, and has no segments. */
void isti_store_destroy(isti_free_store *store);

#endif
