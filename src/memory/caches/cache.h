/* What buddy, bins, arena and contiguous share: the table, the chunks from the upstream, the live blocks and
 * the order of streams. Each adds a strategy, which decides where in a chunk a block lies. */
#ifndef ISTI_MEMORY_CACHES_CACHE_H
#define ISTI_MEMORY_CACHES_CACHE_H

#include "base/checked.h"
#include "memory/caches/dependencies.h"
#include "memory/checker.h"
#include "memory/lock.h"
#include "memory/pointer_map.h"
#include "memory/resource.h"

typedef struct isti_cache isti_cache;
typedef struct isti_piece isti_piece;

/* One block of the upstream's. */
typedef struct isti_chunk {
    struct isti_chunk *next;
    uintptr_t start;
    size_t bytes;
    size_t used_pieces;       /* live or pending; with none, the chunk is empty */
    isti_piece *highest;      /* its pieces are chained by address */
    size_t top;               /* the offset from which no piece has been cut */
    isti_dependencies after;  /* of the memory from `top` on */
    isti_dependencies buried; /* of free memory below `top` that no piece stands for */
} isti_chunk;

/* A part of a chunk. It is live, free, or pending: freed, but not yet fit for the host to touch. */
struct isti_piece {
    isti_chunk *chunk; /* null for a direct block, which is the upstream's own */
    uintptr_t start;
    size_t bytes;
    isti_piece *below, *above;
    isti_dependencies after;  /* empty while it is live */
    isti_piece *next, **link; /* in a free list; `link` is null in none */
    uint64_t moment;          /* when it became live or pending */
    union {
        struct {
            void *block;
            size_t requested_bytes;
            isti_timeline *user; /* an arena's: that of the stream it was allocated on, owned */
        } live;
        struct {
            isti_piece *last, *next_queue; /* kept by the first in a queue */
        } pending;
    };
    isti_piece **bin; /* the free list that a slab's piece returns to */
};

typedef struct isti_cache_request {
    size_t bytes, alignment;
    ist_stream *stream;
    size_t span;      /* `bytes`, plus a gap for a memory checker */
    bool is_thorough; /* the cache would have to grow, so a long search is worth its time */
} isti_cache_request;

typedef struct isti_chunk_plan {
    size_t bytes, alignment;
} isti_chunk_plan;

/* Its functions are called with the cache's lock held, but for the last three. */
typedef struct isti_cache_strategy {
    const isti_form *form;

    /* Freed pinned and managed blocks stay pending until their work has finished, and only then reach `put`.
     * A request for which no chunk can be had is served as a direct block. */
    bool has_free_lists;

    /* Users may read the padding between blocks, so no checker is told to forbid it. */
    bool has_readable_gaps;

    /* Gives a piece that the request's stream may use, or null. The block is at its first aligned address. */
    ist_status (*take)(isti_cache *cache, const isti_cache_request *request, isti_piece **out);
    void (*put)(isti_cache *cache, isti_piece *piece);

    /* The chunk to get for a request that `take` could not serve. It has at most `room` bytes, or else 0. */
    isti_chunk_plan (*plan)(const isti_cache *cache, const isti_cache_request *request, size_t room);

    /* One piece has been reserved for it. */
    void (*add_chunk)(isti_cache *cache, isti_chunk *chunk, const isti_cache_request *request);

    size_t (*largest_free)(const isti_cache *cache);

    /* The rest may be null. */

    /* An empty chunk is about to go. The cache itself takes its pieces out of their lists. */
    void (*forget_chunk)(isti_cache *cache, const isti_chunk *chunk);

    /* Whether the request goes straight to the upstream. It reads only what never changes. */
    bool (*is_direct)(const isti_cache *cache, const isti_cache_request *request);

    /* In place of the check that no block is live. Then `destroy` frees those that are. */
    ist_status (*check_release)(isti_cache *cache);
    void (*destroy)(isti_cache *cache);
} isti_cache_strategy;

/* The first member of each strategy's state. */
struct isti_cache {
    const isti_cache_strategy *strategy;
    size_t max_bytes;       /* 0 means no limit, until the cache is created */
    size_t most_span_bytes; /* a checker's gap never takes a block beyond it */

    ist_resource *self, *upstream;
    size_t granule;       /* the space's default alignment */
    bool is_host_visible; /* pinned or managed, so a stream's order does not protect it */
    isti_checker *checker;

    /* Lets one thread at a time seek a chunk, so that none fails for want of the memory that another is just
     * adding. Frees and trims, which an upstream's hook may call, never take it. */
    isti_lock growth;

    /* Held by a trim, so that a request that finds no room can wait for the chunks that are leaving. */
    isti_lock trimming;

    isti_lock lock; /* guards the rest, and is never held across a wait or a call of the upstream */
    isti_chunk *chunks;
    isti_pointer_map live;
    isti_piece *pending; /* a queue for each stream, in the order of its ticks */
    uint64_t moment;     /* counts up */
    size_t live_bytes, reserved_bytes, peak_reserved_bytes;
    size_t awaited_bytes; /* being asked of the upstream */
    size_t leaving_bytes; /* on their way back to it */
    isti_piece *spare_pieces;
    size_t spare_piece_count;
    isti_dependency_stock stock; /* has a record for the free of each live block */
};

/* `value` is not 0. */
static inline unsigned isti_log2_down(size_t value) {
    return 63 - (unsigned)__builtin_clzll(value);
}

static inline unsigned isti_log2_up(size_t value) {
    return value <= 1 ? 0 : isti_log2_down(value - 1) + 1;
}

static inline bool isti_cache_fits(const isti_cache_request *request, uintptr_t start, size_t bytes) {
    return isti_align_up(start, request->alignment) + request->span <= start + bytes;
}

/* cache.c */

/* `cache` came from isti_new, with its first three members set. It is freed after a failure. */
ist_status isti_cache_create(isti_cache *cache, ist_resource *upstream, const void *options,
                             ist_resource **out);

/* Refuses an option that no address space could hold. An absent one, which is 0, passes. */
ist_status isti_cache_check_size(const isti_form *form, const char *option, size_t bytes);
ist_status isti_cache_check_power_of_two(const isti_form *form, const char *option, size_t bytes);

/* The cache of this form that `resource` is, or wraps transparently. `advice` ends a refusal. */
ist_status isti_cache_find(ist_resource *resource, const isti_form *form, const char *advice,
                           isti_cache **out);

/* Everything below needs the lock. */

/* Makes a block live if the chunks have room for it, and otherwise gives null. */
ist_status isti_cache_serve(isti_cache *cache, const isti_cache_request *request, void **out);

/* Room in `live` has been reserved. */
void *isti_cache_make_live(isti_cache *cache, isti_piece *piece, const isti_cache_request *request);

/* Takes a live piece of a chunk off the books. Its dependencies and its `put` are left to the caller. */
void isti_cache_end_life(isti_cache *cache, isti_piece *piece, ist_stream *stream);

/* pieces.c */

/* Makes records for one more live block, and this many of each kind besides. */
ist_status isti_cache_reserve(isti_cache *cache, size_t pieces, size_t dependencies);
void isti_cache_drop_spares(isti_cache *cache);

/* Takes a reserved record, and chains it into its chunk, if it has one, just above `below`. */
isti_piece *isti_piece_create(isti_cache *cache, isti_chunk *chunk, isti_piece *below, uintptr_t start,
                              size_t bytes);

/* Takes it out of its chain and its list. Its dependencies join `heir`, which may be null if it has none. */
void isti_piece_dissolve(isti_cache *cache, isti_piece *piece, isti_dependencies *heir);

void isti_piece_list(isti_piece *piece, isti_piece **list);
void isti_piece_unlist(isti_piece *piece);

/* Makes free memory safe for `stream` if that takes no blocking. */
ist_status isti_cache_admit(isti_cache *cache, isti_dependencies *after, ist_stream *stream, bool *is_safe);

/* Finds among the first few of a free list a piece that fits and is safe, or gives null. It stays listed. */
ist_status isti_cache_pick(isti_cache *cache, isti_piece *list, const isti_cache_request *request,
                           bool may_hold_back, isti_piece **out);

/* pending.c. The two calls that wait let go of the lock meanwhile. */

/* The piece has one dependency. */
void isti_cache_add_pending(isti_cache *cache, isti_piece *piece);

/* Hands the strategy the pending pieces whose work has finished. */
void isti_cache_poll_pending(isti_cache *cache);
ist_status isti_cache_wait_for_pending(isti_cache *cache);

/* The dependency is covered. */
ist_status isti_cache_wait_for(isti_cache *cache, const isti_dependency *dependency);

/* chunks.c. Each lets go of the lock meanwhile. */

/* Serves a request for which the chunks have no room. */
ist_status isti_cache_grow(isti_cache *cache, const isti_cache_request *request, void **out);

/* The plan is within the maximum. */
ist_status isti_cache_add_chunk(isti_cache *cache, isti_chunk_plan plan, const isti_cache_request *request);

/* Returns empty chunks until those that stay have at most `keep_bytes`. */
ist_status isti_cache_give_back(isti_cache *cache, size_t keep_bytes);

#endif
