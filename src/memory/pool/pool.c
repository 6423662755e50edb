/* The pool's dealings with its upstream: when to grow, by how much, and what to give back. */
#include <isthmus/pool.h>

#include "base/checked.h"
#include "base/failure.h"
#include "memory/lock.h"
#include "memory/pointer_map.h"
#include "memory/pool/free_store.h"
#include "memory/resource.h"
#include "memory/upstream.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SMALL_STEP = 64 << 10,
    LARGE_STEP = 2 << 20, /* a GPU's page */
    LARGE_BLOCK = 1 << 20,
    TOLERATED_EXCESS = 64 << 20,
    HEADROOM_BLOCKS = 32, /* one for each stream of a pipeline */
    MOST_HEADROOM = 128 << 20,
};

typedef struct pool {
    ist_resource *self;
    ist_resource *upstream;
    size_t granule; /* every block's address and size is a multiple of it */
    size_t max_bytes;
    isti_lock lock;
    size_t reserved_bytes, live_bytes, peak_live_bytes;
    bool tried_headroom; /* since the pool last had to grow, or was trimmed */
    isti_pointer_map live;
    isti_free_store store;
} pool;

static void release_idle_segments(pool *p, size_t keep_bytes) {
    isti_pool_block *next = isti_index_next(&p->store.idle, NULL);
    while (next && p->reserved_bytes - p->live_bytes > keep_bytes) {
        isti_pool_block *block = next;
        next = isti_index_next(&p->store.idle, block);
        if (block->below || block->above)
            continue;
        p->reserved_bytes -= block->bytes;
        isti_deallocate_idle(p->upstream, (void *)block->address, block->bytes);
        isti_store_remove_segment(&p->store, block);
    }
}

static ist_status add_segment(pool *p, size_t bytes, const isti_request *request) {
    if (bytes > p->max_bytes - p->reserved_bytes)
        return ist_fail(IST_OUT_OF_MEMORY, "that would pass its maximum of %zu", p->max_bytes);
    void *memory = NULL;
    IST_TRY(ist_allocate(p->upstream, bytes, request->alignment, request->stream, &memory));
    bool is_idle = isti_upstream_options_of(p->upstream) || p->self->space.kind != IST_MEMORY_DEVICE;
    isti_store_add_segment(&p->store, memory, bytes, is_idle ? NULL : request->stream);
    p->reserved_bytes += bytes;
    return IST_OK;
}

/* Small blocks share segments, which double with the pool. A large block gets its own, with little to spare
 * where the memory is the host's, since pinning costs by the byte. */
static size_t preferred_step(const pool *p, size_t needed) {
    size_t step = needed < LARGE_BLOCK ? isti_max(needed, isti_min(p->reserved_bytes, LARGE_STEP)) : needed;
    bool in_large_pages = step >= LARGE_BLOCK && p->self->space.kind == IST_MEMORY_DEVICE;
    step = isti_align_up(step, in_large_pages ? LARGE_STEP : SMALL_STEP);
    size_t room = (p->max_bytes - p->reserved_bytes) & ~(p->granule - 1);
    return isti_max(needed, isti_min(step, room));
}

static ist_status grow(pool *p, const isti_request *request) {
    /* Segments never join, so ever larger requests would otherwise leave a trail of useless ones. */
    if (p->reserved_bytes > 2 * p->peak_live_bytes + TOLERATED_EXCESS)
        release_idle_segments(p, 0);
    p->tried_headroom = false;
    size_t step = preferred_step(p, request->bytes);
    ist_status status = add_segment(p, step, request);
    bool asked_for_more = step > request->bytes;
    return status == IST_OUT_OF_MEMORY && asked_for_more ? add_segment(p, request->bytes, request) : status;
}

/* Streams that pass one scratch block around run one after another. Room for a block each lets them overlap.
 * It is sought only once, so that a host far ahead of its streams cannot inflate the pool. */
static bool add_headroom(pool *p, const isti_request *request) {
    if (p->tried_headroom || request->bytes > MOST_HEADROOM / 2)
        return false;
    p->tried_headroom = true;
    size_t bytes = isti_min(isti_align_up(HEADROOM_BLOCKS * request->bytes, SMALL_STEP), MOST_HEADROOM);
    return add_segment(p, bytes, request) == IST_OK;
}

static ist_status explain_exhaustion(const pool *p, size_t requested) {
    size_t largest = 0;
    for (const isti_pool_block *block = NULL; (block = isti_index_next(&p->store.idle, block));)
        largest = isti_max(largest, block->bytes);
    return ist_fail(
        IST_OUT_OF_MEMORY,
        "%s: no room for %zu bytes, with %zu live, %zu reserved and a largest free block of %zu: %s",
        p->self->name, requested, p->live_bytes, p->reserved_bytes, largest, ist_last_error());
}

/* For when the upstream has refused: once all is idle, blocks may have merged or segments emptied. */
static ist_status reclaim(pool *p, const isti_request *request) {
    isti_pool_block *found = NULL;
    IST_TRY(isti_store_settle(&p->store));
    IST_TRY(isti_store_find(&p->store, request, &found));
    if (found)
        return IST_OK;
    release_idle_segments(p, 0);
    return add_segment(p, request->bytes, request);
}

static ist_status obtain(pool *p, size_t requested, size_t alignment, ist_stream *stream,
                         isti_pool_block **out) {
    isti_request request = {isti_align_up(requested, p->granule), alignment, stream};
    IST_TRY(isti_pointer_map_reserve(&p->live));
    IST_TRY(isti_store_reserve(&p->store));
    isti_pool_block *found = NULL;
    IST_TRY(isti_store_find(&p->store, &request, &found));
    if (!found) {
        ist_status status = grow(p, &request);
        if (status == IST_OUT_OF_MEMORY)
            status = reclaim(p, &request);
        if (status == IST_OUT_OF_MEMORY)
            return explain_exhaustion(p, requested);
        IST_TRY(status);
        IST_TRY(isti_store_find(&p->store, &request, &found));
    } else if (isti_store_is_contended(found, &request) && add_headroom(p, &request)) {
        IST_TRY(isti_store_find(&p->store, &request, &found));
    }
    return isti_store_take(&p->store, found, &request, out);
}

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    pool *p = state;
    isti_pool_block *block = NULL;
    isti_lock_acquire(&p->lock);
    ist_status status = obtain(p, bytes, alignment, stream->timeline ? stream : NULL, &block);
    if (block) {
        *out = (void *)block->address;
        block->requested_bytes = bytes;
        isti_pointer_map_insert(&p->live, *out, block);
        p->live_bytes += block->bytes;
        p->peak_live_bytes = isti_max(p->peak_live_bytes, p->live_bytes);
    }
    isti_lock_release(&p->lock);
    return status;
}

static ist_status deallocate(void *state, void *memory, size_t bytes, ist_stream *stream) {
    pool *p = state;
    isti_lock_acquire(&p->lock);
    isti_pool_block *block = isti_pointer_map_find(&p->live, memory);
    ist_status status = isti_check_free(p->self, memory, bytes, block ? block->requested_bytes : 0);
    if (block && status == IST_OK) {
        isti_pointer_map_remove(&p->live, memory);
        p->live_bytes -= block->bytes;
        isti_store_put(&p->store, block, stream->timeline ? stream : NULL);
    }
    isti_lock_release(&p->lock);
    return status;
}

static ist_status trim(void *state, size_t keep_bytes) {
    pool *p = state;
    ist_status status = IST_OK;
    isti_lock_acquire(&p->lock);
    if (p->reserved_bytes - p->live_bytes > keep_bytes) {
        status = isti_store_settle(&p->store);
        release_idle_segments(p, keep_bytes);
        p->tried_headroom = false;
    }
    isti_lock_release(&p->lock);
    return status;
}

static ist_status block_size(void *state, const void *memory, size_t *bytes) {
    pool *p = state;
    isti_lock_acquire(&p->lock);
    const isti_pool_block *block = isti_pointer_map_find(&p->live, memory);
    size_t requested = block ? block->requested_bytes : 0;
    isti_lock_release(&p->lock);
    return isti_give_block_size(p->self, memory, requested, bytes);
}

static ist_status measure(void *state, ist_resource_stats *stats) {
    pool *p = state;
    const isti_pool_block *block = NULL;
    isti_lock_acquire(&p->lock);
    *stats = (ist_resource_stats){p->live.count, 0, p->reserved_bytes, p->reserved_bytes};
    for (size_t place = 0; (block = isti_pointer_map_next(&p->live, &place));)
        stats->live_bytes += block->requested_bytes;
    isti_lock_release(&p->lock);
    return IST_OK;
}

static ist_status check_release(void *state) {
    pool *p = state;
    return isti_check_none_live(p->self, p->live.count);
}

static void destroy(void *state) {
    pool *p = state;
    isti_store_settle(&p->store);
    release_idle_segments(p, 0);
    isti_store_destroy(&p->store);
    isti_pointer_map_destroy(&p->live);
    isti_lock_destroy(&p->lock);
    free(p);
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = deallocate,
    .block_size = block_size,
    .trim = trim,
    .measure = measure,
    .check_release = check_release,
    .destroy = destroy,
};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    return ist_pool_create(given->upstreams[0], given->options, out);
}

const isti_form isti_pool_form = {
    "pool",
    .least_upstreams = 1,
    .most_upstreams = 1,
    .build = build,
    .options = {{"max", ISTI_OPTION_SIZE, offsetof(ist_pool_options, max_bytes)}},
};

ist_status ist_pool_create(ist_resource *upstream, const ist_pool_options *options, ist_resource **out) {
    ISTI_REQUIRE(upstream);
    ISTI_REQUIRE(out);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_pool_options));
    pool *p = isti_new(1, sizeof *p, "a pool");
    if (!p)
        return IST_OUT_OF_MEMORY;
    p->upstream = upstream;
    p->granule = isti_default_alignment(upstream->space);
    p->max_bytes = options && options->max_bytes ? options->max_bytes : SIZE_MAX;
    p->store.space = upstream->space;
    isti_lock_init(&p->lock, upstream->space.kind == IST_MEMORY_HOST);
    isti_recipe recipe = {&isti_pool_form, options, &table, p, .upstreams = &upstream, .upstream_count = 1};
    ist_status status = isti_resource_create(&recipe, &p->self);
    if (status == IST_OK)
        *out = p->self;
    else
        destroy(p);
    return status;
}
