/* The strategy that arena and contiguous share. Each chunk is handed out front to back, so its chain, which
 * has only the live pieces, is also in the order of allocation. An empty chunk starts over. */
#ifndef ISTI_MEMORY_CACHES_BUMP_H
#define ISTI_MEMORY_CACHES_BUMP_H

#include "memory/caches/cache.h"

typedef struct isti_bump {
    isti_cache cache;
    isti_chunk *current;     /* tried first; may be null */
    bool always_starts_over; /* even if the host must wait for that, and there is idle room further on */
} isti_bump;

/* Frees the memory above the chunk's highest live piece for reuse. */
void isti_bump_lower_top(isti_cache *cache, isti_chunk *chunk);

/* For an isti_cache_strategy. */
ist_status isti_bump_take(isti_cache *cache, const isti_cache_request *request, isti_piece **out);
void isti_bump_put(isti_cache *cache, isti_piece *piece);
void isti_bump_add_chunk(isti_cache *cache, isti_chunk *chunk, const isti_cache_request *request);
void isti_bump_forget_chunk(isti_cache *cache, const isti_chunk *chunk);
size_t isti_bump_largest_free(const isti_cache *cache);

#endif
