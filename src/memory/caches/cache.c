/* The table that the caches share, and their books of live blocks. */
#include "memory/caches/cache.h"

#include "base/failure.h"

#include <stdlib.h>

/* Live blocks */

static void enter_live(isti_cache *cache, isti_piece *piece) {
    isti_pointer_map_insert(&cache->live, piece->live.block, piece);
    cache->live_bytes += piece->live.requested_bytes;
}

static void strike_live(isti_cache *cache, const isti_piece *piece) {
    isti_pointer_map_remove(&cache->live, piece->live.block);
    cache->live_bytes -= piece->live.requested_bytes;
}

void *isti_cache_make_live(isti_cache *cache, isti_piece *piece, const isti_cache_request *request) {
    isti_dependencies_clear(&piece->after, &cache->stock);
    piece->moment = ++cache->moment;
    piece->live.block = (void *)isti_align_up(piece->start, request->alignment);
    piece->live.requested_bytes = request->bytes;
    enter_live(cache, piece);
    if (piece->chunk) {
        piece->chunk->used_pieces++;
        isti_checker_add_block(cache->checker, piece->live.block, request->bytes, request->stream);
    }
    return piece->live.block;
}

ist_status isti_cache_serve(isti_cache *cache, const isti_cache_request *request, void **out) {
    isti_piece *piece = NULL;
    IST_TRY(cache->strategy->take(cache, request, &piece));
    if (!piece && cache->pending) {
        isti_cache_poll_pending(cache);
        IST_TRY(cache->strategy->take(cache, request, &piece));
    }
    *out = piece ? isti_cache_make_live(cache, piece, request) : NULL;
    return IST_OK;
}

void isti_cache_end_life(isti_cache *cache, isti_piece *piece, ist_stream *stream) {
    isti_checker_remove_block(cache->checker, piece->live.block, piece->live.requested_bytes, stream);
    strike_live(cache, piece);
}

static void free_piece(isti_cache *cache, isti_piece *piece, ist_stream *stream) {
    isti_cache_end_life(cache, piece, stream);
    isti_timeline *timeline = stream->timeline;
    if (timeline) {
        uint64_t tick = isti_timeline_tick(timeline);
        /* The host will need the event, and an early one finishes sooner. A capture nearby may put it off. */
        if (cache->is_host_visible)
            isti_timeline_cover(timeline, tick);
        isti_dependencies_add(&piece->after, timeline, tick, &cache->stock);
    }
    if (timeline && cache->is_host_visible && cache->strategy->has_free_lists) {
        isti_cache_add_pending(cache, piece);
        return;
    }
    piece->chunk->used_pieces--;
    cache->strategy->put(cache, piece);
}

/* It leaves the map first, since another thread may get the address as soon as the upstream has it. The map
 * is at most half full, so there is a place to put it back. */
static ist_status free_direct_block(isti_cache *cache, isti_piece *piece, ist_stream *stream) {
    strike_live(cache, piece);
    isti_lock_release(&cache->lock);
    isti_inner_calls++;
    ist_status status = ist_deallocate_upstream(cache->upstream, piece->live.block, piece->bytes, stream);
    isti_inner_calls--;
    isti_lock_acquire(&cache->lock);
    if (status != IST_OK && !isti_pointer_map_find(&cache->live, piece->live.block)) {
        enter_live(cache, piece);
        return status;
    }
    cache->reserved_bytes -= piece->bytes;
    isti_piece_dissolve(cache, piece, NULL);
    return status;
}

/* The table */

/* A cache with a maximum leaves no gaps, so that it holds as much under a checker as without. */
static size_t span_of(const isti_cache *cache, size_t bytes) {
    bool has_gap =
        cache->checker && cache->max_bytes == SIZE_MAX && bytes + cache->granule <= cache->most_span_bytes;
    return has_gap ? bytes + cache->granule : bytes;
}

/* A gap is not worth growing for: the largest free block must serve as it is measured. */
static ist_status serve_with_or_without_gap(isti_cache *cache, const isti_cache_request *request,
                                            void **out) {
    IST_TRY(isti_cache_serve(cache, request, out));
    if (*out || request->span == request->bytes)
        return IST_OK;
    isti_cache_request tight = *request;
    tight.span = tight.bytes;
    return isti_cache_serve(cache, &tight, out);
}

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    isti_cache *cache = state;
    isti_cache_request request = {bytes, alignment, stream, span_of(cache, bytes)};
    bool is_direct = cache->strategy->is_direct && cache->strategy->is_direct(cache, &request);
    *out = NULL;
    isti_lock_acquire(&cache->lock);
    ist_status status = is_direct ? IST_OK : serve_with_or_without_gap(cache, &request, out);
    if (status == IST_OK && !*out)
        status = isti_cache_grow(cache, &request, out);
    isti_lock_release(&cache->lock);
    return status;
}

static ist_status deallocate(void *state, void *block, size_t bytes, ist_stream *stream) {
    isti_cache *cache = state;
    isti_lock_acquire(&cache->lock);
    isti_piece *piece = isti_pointer_map_find(&cache->live, block);
    ist_status status = isti_check_free(cache->self, block, bytes, piece ? piece->live.requested_bytes : 0);
    if (piece && status == IST_OK && piece->chunk)
        free_piece(cache, piece, stream);
    else if (piece && status == IST_OK)
        status = free_direct_block(cache, piece, stream);
    isti_lock_release(&cache->lock);
    return status;
}

static ist_status block_bytes(void *state, const void *block, size_t *bytes) {
    isti_cache *cache = state;
    isti_lock_acquire(&cache->lock);
    const isti_piece *piece = isti_pointer_map_find(&cache->live, block);
    size_t requested = piece ? piece->live.requested_bytes : 0;
    isti_lock_release(&cache->lock);
    return isti_give_block_size(cache->self, block, requested, bytes);
}

static ist_status trim(void *state, size_t keep_bytes) {
    isti_cache *cache = state;
    ist_status status = IST_OK;
    bool has_turn = isti_lock_acquire_unless_stuck(&cache->trimming);
    isti_lock_acquire(&cache->lock);
    if (cache->reserved_bytes - cache->live_bytes > keep_bytes) {
        status = isti_cache_wait_for_pending(cache);
        if (status == IST_OK)
            status = isti_cache_give_back(cache, keep_bytes);
        isti_cache_drop_spares(cache);
    }
    isti_lock_release(&cache->lock);
    if (has_turn)
        isti_lock_release(&cache->trimming);
    return status;
}

static ist_status measure(void *state, ist_resource_stats *stats) {
    isti_cache *cache = state;
    isti_lock_acquire(&cache->lock);
    isti_cache_poll_pending(cache);
    stats->live_blocks = cache->live.count;
    stats->live_bytes = cache->live_bytes;
    stats->reserved_bytes = cache->reserved_bytes;
    stats->peak_reserved_bytes = cache->peak_reserved_bytes;
    stats->largest_free_bytes = cache->strategy->largest_free(cache);
    isti_lock_release(&cache->lock);
    return IST_OK;
}

static ist_status check_release(void *state) {
    isti_cache *cache = state;
    if (cache->strategy->check_release)
        return cache->strategy->check_release(cache);
    return isti_check_none_live(cache->self, cache->live.count);
}

/* A chunk whose work cannot be waited for, because of a foreign capture, is never returned. */
static void destroy(void *state) {
    isti_cache *cache = state;
    if (cache->strategy->destroy)
        cache->strategy->destroy(cache);
    isti_lock_acquire(&cache->lock);
    isti_cache_wait_for_pending(cache);
    isti_cache_give_back(cache, 0);
    isti_cache_drop_spares(cache);
    isti_lock_release(&cache->lock);
    isti_checker_release(cache->checker);
    isti_pointer_map_destroy(&cache->live);
    isti_lock_destroy(&cache->growth);
    isti_lock_destroy(&cache->trimming);
    isti_lock_destroy(&cache->lock);
    free(cache);
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = deallocate,
    .block_bytes = block_bytes,
    .trim = trim,
    .measure = measure,
    .check_release = check_release,
    .destroy = destroy,
};

/* Making and finding caches */

ist_status isti_cache_create(isti_cache *cache, ist_resource *upstream, const void *options,
                             ist_resource **out) {
    ist_memory_kind kind = upstream->space.kind;
    cache->upstream = upstream;
    cache->max_bytes = cache->max_bytes ? cache->max_bytes : SIZE_MAX;
    cache->granule = upstream->alignment;
    cache->is_host_visible = kind == IST_MEMORY_PINNED || kind == IST_MEMORY_MANAGED;
    cache->checker = cache->strategy->has_readable_gaps ? NULL : isti_checker_create(upstream->space);
    isti_lock_init(&cache->lock, kind == IST_MEMORY_HOST);
    isti_lock_init(&cache->trimming, kind == IST_MEMORY_HOST);
    isti_lock_init(&cache->growth, kind == IST_MEMORY_HOST);
    isti_recipe recipe = {cache->strategy->form, options, &table, cache, .upstreams = &upstream,
                          .upstream_count = 1};
    ist_status status = isti_resource_create(&recipe, &cache->self);
    if (status == IST_OK)
        *out = cache->self;
    else
        destroy(cache);
    return status;
}

ist_status isti_cache_check_size(const isti_form *form, const char *option, size_t bytes) {
    if (bytes <= ISTI_MAX_BLOCK_BYTES)
        return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT, "%s: '%s' is %zu bytes, but no block is larger than 2^%d",
                    form->name, option, bytes, ISTI_MAX_BLOCK_LOG2);
}

ist_status isti_cache_check_power_of_two(const isti_form *form, const char *option, size_t bytes) {
    if (bytes & (bytes - 1))
        return ist_fail(IST_INVALID_ARGUMENT, "%s: '%s' is %zu bytes, which is not a power of two",
                        form->name, option, bytes);
    return isti_cache_check_size(form, option, bytes);
}

ist_status isti_cache_find(ist_resource *resource, const isti_form *form, const char *advice,
                           isti_cache **out) {
    const ist_resource *core = isti_resource_core(resource);
    *out = core->state;
    if (core->form != form)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s is no %s resource, nor a transparent wrapper around one; %s", resource->name,
                        form->name, advice);
    return isti_resource_check(core);
}
