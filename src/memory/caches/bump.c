#include "memory/caches/bump.h"

void isti_bump_lower_top(isti_cache *cache, isti_chunk *chunk) {
    size_t top = chunk->highest ? chunk->highest->start + chunk->highest->bytes - chunk->start : 0;
    if (top == chunk->top)
        return;
    chunk->top = top;
    /* This takes along the work on memory that stays buried, which is safe: `after` drops only what has
     * finished, or what another of its members follows. */
    isti_dependencies_move(&chunk->after, &chunk->buried, &cache->stock);
}

static bool has_room(const isti_chunk *chunk, const isti_cache_request *request) {
    return isti_cache_fits(request, chunk->start + chunk->top, chunk->bytes - chunk->top);
}

static bool should_start_over(isti_bump *bump, isti_chunk *chunk, const isti_cache_request *request) {
    return !chunk->highest &&
           (!bump->cache.is_host_visible || bump->always_starts_over || !has_room(chunk, request) ||
            isti_dependencies_poll(&chunk->buried, &bump->cache.stock));
}

/* Sets `busy` if the chunk would serve once the host has waited. */
static ist_status try_chunk(isti_bump *bump, isti_chunk *chunk, const isti_cache_request *request,
                            isti_chunk **busy, isti_piece **out) {
    isti_cache *cache = &bump->cache;
    if (should_start_over(bump, chunk, request))
        isti_bump_lower_top(cache, chunk);
    if (!has_room(chunk, request))
        return IST_OK;
    bool is_safe = false;
    IST_TRY(isti_cache_admit(cache, &chunk->after, request->stream, &is_safe));
    if (!is_safe) {
        if (!*busy && isti_dependencies_cover(&chunk->after))
            *busy = chunk;
        return IST_OK;
    }
    uintptr_t start = isti_align_up(chunk->start + chunk->top, request->alignment);
    *out = isti_piece_create(cache, chunk, chunk->highest, start, request->span);
    chunk->top = start + request->span - chunk->start;
    bump->current = chunk;
    return IST_OK;
}

ist_status isti_bump_take(isti_cache *cache, const isti_cache_request *request, isti_piece **out) {
    isti_bump *bump = (isti_bump *)cache;
    for (;;) {
        isti_chunk *busy = NULL;
        IST_TRY(isti_cache_reserve(cache, 1, 0));
        if (bump->current)
            IST_TRY(try_chunk(bump, bump->current, request, &busy, out));
        for (isti_chunk *chunk = cache->chunks; chunk && !*out; chunk = chunk->next)
            if (chunk != bump->current)
                IST_TRY(try_chunk(bump, chunk, request, &busy, out));
        if (*out || !busy)
            return IST_OK;
        IST_TRY(isti_cache_wait_for(cache, busy->after.first));
    }
}

void isti_bump_put(isti_cache *cache, isti_piece *piece) {
    isti_piece_dissolve(cache, piece, &piece->chunk->buried);
}

void isti_bump_add_chunk(isti_cache *cache, isti_chunk *chunk, const isti_cache_request *request) {
    (void)request;
    ((isti_bump *)cache)->current = chunk;
}

void isti_bump_forget_chunk(isti_cache *cache, const isti_chunk *chunk) {
    isti_bump *bump = (isti_bump *)cache;
    if (bump->current == chunk)
        bump->current = NULL;
}

size_t isti_bump_largest_free(const isti_cache *cache) {
    size_t largest = 0;
    for (const isti_chunk *chunk = cache->chunks; chunk; chunk = chunk->next) {
        size_t used = chunk->highest ? isti_align_up(chunk->top, cache->granule) : 0;
        largest = isti_max(largest, chunk->bytes - isti_min(used, chunk->bytes));
    }
    return largest;
}
