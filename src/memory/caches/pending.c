/* Pinned and managed blocks between their free and the end of its work. They stay out of the free lists,
 * where they would hide idle blocks, or merge with them and make them busy too. */
#include "memory/caches/cache.h"

static const isti_dependency *work_of(const isti_piece *piece) {
    return piece->after.first;
}

static bool has_finished(const isti_piece *piece) {
    return isti_timeline_has_finished(work_of(piece)->timeline, work_of(piece)->tick);
}

/* False while a capture forbids the event for a queue's latest frees. */
static bool cover(const isti_piece *queue) {
    return isti_dependencies_cover(&queue->pending.last->after);
}

void isti_cache_add_pending(isti_cache *cache, isti_piece *piece) {
    isti_piece **queue = &cache->pending;
    while (*queue && work_of(*queue)->timeline != work_of(piece)->timeline)
        queue = &(*queue)->pending.next_queue;
    piece->moment = ++cache->moment;
    piece->next = piece->pending.next_queue = NULL;
    if (*queue)
        (*queue)->pending.last->next = piece;
    else
        *queue = piece;
    (*queue)->pending.last = piece;
}

/* False if that was the last of its queue, so that `queue` now holds the next one. */
static bool put_first(isti_cache *cache, isti_piece **queue) {
    isti_piece *piece = *queue, *second = piece->next;
    if (second)
        second->pending = piece->pending;
    *queue = second ? second : piece->pending.next_queue;
    isti_dependencies_clear(&piece->after, &cache->stock);
    piece->chunk->used_pieces--;
    cache->strategy->put(cache, piece);
    return second != NULL;
}

void isti_cache_poll_pending(isti_cache *cache) {
    for (isti_piece **queue = &cache->pending; *queue;) {
        if (!has_finished((*queue)->pending.last)) {
            cover(*queue);
            isti_timeline_poll(work_of(*queue)->timeline);
        }
        bool has_more = true;
        while (has_more && has_finished(*queue))
            has_more = put_first(cache, queue);
        if (has_more)
            queue = &(*queue)->pending.next_queue;
    }
}

ist_status isti_cache_wait_for(isti_cache *cache, const isti_dependency *dependency) {
    isti_timeline *timeline = isti_timeline_retain(dependency->timeline);
    uint64_t tick = dependency->tick;
    isti_lock_release(&cache->lock);
    ist_status status = isti_timeline_wait(timeline, tick);
    isti_timeline_release(timeline);
    isti_lock_acquire(&cache->lock);
    return status;
}

/* Later frees are left out, or other threads could keep it waiting for ever. */
ist_status isti_cache_wait_for_pending(isti_cache *cache) {
    ist_status status = IST_OK;
    for (uint64_t began = cache->moment;;) {
        isti_cache_poll_pending(cache);
        const isti_piece *queue = cache->pending;
        while (queue && (queue->moment > began || !cover(queue)))
            queue = queue->pending.next_queue;
        if (!queue)
            return status;
        ist_status waited = isti_cache_wait_for(cache, work_of(queue->pending.last));
        status = waited == IST_OK ? status : waited;
    }
}
