/* A pool is a heap of lanes, one for each stream, and a supply of memory. A hit takes one lane's lock and
 * nothing else. A miss takes the pool's lock and stops all lanes. */
#ifndef ISTI_MEMORY_POOL_POOL_H
#define ISTI_MEMORY_POOL_POOL_H

#include "memory/lock.h"
#include "memory/pool/supply.h"
#include "memory/resource.h"

#define ISTI_POOL_HINTS 256

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps hits and misses in different lines */
typedef struct isti_pool {
    isti_lock lock; /* first, so that its fork handler finds the pool */
    isti_heap heap;
    isti_supply supply;
    size_t peak_live_bytes; /* as seen at misses, since the last trim */
    size_t quarrels;        /* misses since then of lanes whose memory had gone to another stream */
    void *buffer;           /* a caller's */

    /* What a hit reads, away from what a miss writes. */
    _Alignas(2 * ISTI_CACHE_LINE_BYTES) ist_resource *self;
    size_t granule; /* every block's address and size is a multiple of it */
    bool may_take_pending;
    isti_lane *_Atomic lane_hints[ISTI_POOL_HINTS];  /* by key */
    isti_lane *_Atomic owner_hints[ISTI_POOL_HINTS]; /* by key: whose block it last freed, if not its own */
} isti_pool;

/* Makes an empty pool of the recipe's space, with the recipe's one upstream or with none. */
ist_status isti_pool_create(isti_recipe recipe, size_t max_bytes, isti_pool **out);

/* The key of the lane that serves this stream on this thread. */
uint64_t isti_pool_key(const ist_stream *stream);

/* Serves a request that has missed. `requested_bytes` is the caller's size, before rounding. */
ist_status isti_pool_obtain(isti_pool *pool, isti_request request, size_t requested_bytes, void **out);

#endif
