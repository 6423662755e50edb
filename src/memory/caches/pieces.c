/* The records of pieces, their chains and their free lists. */
#include "memory/caches/cache.h"

#include <stdlib.h>

enum {
    PIECES_TO_EXAMINE = 4
};

static void put_aside(isti_cache *cache, isti_piece *piece) {
    piece->next = cache->spare_pieces;
    cache->spare_pieces = piece;
    cache->spare_piece_count++;
}

static isti_piece *take_spare(isti_cache *cache) {
    isti_piece *piece = cache->spare_pieces;
    cache->spare_pieces = piece->next;
    cache->spare_piece_count--;
    return piece;
}

ist_status isti_cache_reserve(isti_cache *cache, size_t pieces, size_t dependencies) {
    IST_TRY(isti_pointer_map_reserve(&cache->live));
    while (cache->spare_piece_count < pieces) {
        isti_piece *piece = isti_new(1, sizeof *piece, "the record of a block");
        if (!piece)
            return IST_OUT_OF_MEMORY;
        put_aside(cache, piece);
    }
    if (cache->upstream->space.kind == IST_MEMORY_HOST)
        return IST_OK;
    return isti_dependency_stock_fill(&cache->stock, cache->live.count + 1 + dependencies);
}

void isti_cache_drop_spares(isti_cache *cache) {
    while (cache->spare_pieces)
        free(take_spare(cache));
    isti_dependency_stock_shrink(&cache->stock, cache->live.count);
}

isti_piece *isti_piece_create(isti_cache *cache, isti_chunk *chunk, isti_piece *below, uintptr_t start,
                              size_t bytes) {
    isti_piece *piece = take_spare(cache);
    *piece = (isti_piece){chunk, start, bytes, below, below ? below->above : NULL};
    if (below)
        below->above = piece;
    if (chunk)
        *(piece->above ? &piece->above->below : &chunk->highest) = piece;
    return piece;
}

void isti_piece_dissolve(isti_cache *cache, isti_piece *piece, isti_dependencies *heir) {
    if (piece->link)
        isti_piece_unlist(piece);
    if (piece->below)
        piece->below->above = piece->above;
    if (piece->chunk)
        *(piece->above ? &piece->above->below : &piece->chunk->highest) = piece->below;
    isti_dependencies_move(heir, &piece->after, &cache->stock);
    put_aside(cache, piece);
}

void isti_piece_list(isti_piece *piece, isti_piece **list) {
    piece->next = *list;
    piece->link = list;
    if (piece->next)
        piece->next->link = &piece->next;
    *list = piece;
}

void isti_piece_unlist(isti_piece *piece) {
    *piece->link = piece->next;
    if (piece->next)
        piece->next->link = piece->link;
    piece->link = NULL;
}

ist_status isti_cache_admit(isti_cache *cache, isti_dependencies *after, ist_stream *stream, bool *is_safe) {
    if (stream->timeline && !cache->is_host_visible)
        return isti_dependencies_follow(after, stream, &cache->stock, is_safe);
    *is_safe = isti_dependencies_poll(after, &cache->stock);
    return IST_OK;
}

ist_status isti_cache_pick(isti_cache *cache, isti_piece *list, const isti_cache_request *request,
                           bool may_hold_back, isti_piece **out) {
    *out = NULL;
    size_t left = request->is_thorough ? SIZE_MAX : PIECES_TO_EXAMINE;
    for (isti_piece *piece = list; piece && left > 0 && !*out; piece = piece->next, left--) {
        if (!isti_cache_fits(request, piece->start, piece->bytes))
            continue;
        bool is_safe = isti_dependencies_precede(&piece->after, request->stream);
        if (may_hold_back)
            IST_TRY(isti_cache_admit(cache, &piece->after, request->stream, &is_safe));
        if (is_safe)
            *out = piece;
    }
    return IST_OK;
}
