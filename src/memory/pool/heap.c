#include "memory/pool/heap.h"

#include <stdlib.h>

enum {
    MAX_LANES = UINT16_MAX,
    HEAP_RESERVE = 6, /* a chunk with its edges, or a block cut in three, and two seams */
    LEAST_PROVISION = 32,
};

/* Stopping */

void isti_heap_lock(isti_heap *heap) {
    for (size_t i = 0; i < heap->lane_count; i++)
        isti_spin_lock_acquire(&heap->lanes[i]->lock);
}

void isti_heap_resume(isti_heap *heap) {
    for (size_t i = 0; i < heap->lane_count; i++)
        isti_spin_lock_release(&heap->lanes[i]->lock);
}

static void merge_idle_returns(isti_heap *heap, isti_lane *lane) {
    for (isti_pool_block *block = lane->returned, *next = NULL; block; block = next) {
        next = block->next;
        if (isti_heap_user_of(heap, block))
            continue;
        isti_list_remove(block);
        block->tick = 0;
        isti_lane_merge(lane, block);
    }
}

void isti_heap_stop(isti_heap *heap) {
    isti_heap_lock(heap);
    for (size_t i = 0; i < heap->lane_count; i++) {
        isti_lane *lane = heap->lanes[i];
        isti_lane_merge_all(lane);
        merge_idle_returns(heap, lane);
        lane->is_hidden = false;
        lane->awaited = 0;
    }
}

/* Waiting */

isti_lane *isti_heap_user_of(const isti_heap *heap, const isti_pool_block *block) {
    isti_lane *user = heap->lanes[block->state == ISTI_BLOCK_RETURNED ? block->user : block->owner];
    return block->tick == 0 || isti_timeline_has_finished(user->timeline, block->tick) ? NULL : user;
}

void isti_heap_poll(isti_heap *heap) {
    for (size_t i = 0; i < heap->lane_count; i++)
        if (heap->lanes[i]->timeline)
            isti_timeline_poll(heap->lanes[i]->timeline);
}

static void note_awaited(const isti_heap *heap, const isti_pool_block *block) {
    isti_lane *user = isti_heap_user_of(heap, block);
    if (user)
        user->awaited = isti_max(user->awaited, block->tick);
}

ist_status isti_heap_settle(isti_heap *heap) {
    isti_heap_stop(heap);
    for (size_t i = 0; i < heap->lane_count; i++) {
        const isti_lane *lane = heap->lanes[i];
        for (const isti_pool_block *block = NULL; (block = isti_index_next(&lane->index, block));)
            note_awaited(heap, block);
        for (const isti_pool_block *block = lane->returned; block; block = block->next)
            note_awaited(heap, block);
    }
    isti_heap_resume(heap);
    ist_status status = IST_OK;
    for (size_t i = 0; i < heap->lane_count; i++) {
        const isti_lane *lane = heap->lanes[i];
        if (lane->awaited == 0 || !isti_timeline_cover(lane->timeline, lane->awaited))
            continue;
        ist_status waited = isti_timeline_wait(lane->timeline, lane->awaited);
        if (waited != IST_OK)
            status = waited;
    }
    return status;
}

/* Lanes */

isti_lane *isti_heap_find_lane(const isti_heap *heap, uint64_t key) {
    isti_lane *lane = heap->newest_lane;
    while (lane && lane->key != key)
        lane = lane->older;
    return lane;
}

static isti_lane *find_ended_lane(isti_heap *heap) {
    isti_heap_poll(heap);
    for (size_t i = 0; i < heap->lane_count; i++)
        if (heap->lanes[i]->timeline && isti_timeline_has_ended(heap->lanes[i]->timeline))
            return heap->lanes[i];
    return NULL;
}

/* Stopping the heap merges every block that the old stream had returned to others. */
static void pass_on(isti_heap *heap, isti_lane *lane, uint64_t key, isti_timeline *timeline) {
    isti_timeline *old = lane->timeline;
    isti_heap_stop(heap);
    for (isti_pool_block *block = NULL; (block = isti_index_next(&lane->index, block));)
        block->tick = 0;
    lane->timeline = isti_timeline_retain(timeline);
    lane->was_robbed = false;
    lane->key = key;
    isti_heap_resume(heap);
    isti_timeline_release(old);
}

static ist_status add_lane(isti_heap *heap, uint64_t key, isti_timeline *timeline, isti_lane **out) {
    if (heap->lane_count == MAX_LANES)
        return ist_fail(IST_OVER_LIMIT, "a pool serves at most %d streams at a time", MAX_LANES);
    isti_lane **lanes = realloc(heap->lanes, (heap->lane_count + 1) * sizeof(isti_lane *));
    if (lanes)
        heap->lanes = lanes;
    isti_lane *lane = lanes ? isti_lane_create() : NULL;
    if (!lane)
        return ist_fail(IST_OUT_OF_MEMORY, "the host has no memory for a pool's records of a stream");
    lane->key = key;
    lane->timeline = timeline ? isti_timeline_retain(timeline) : NULL;
    lane->number = (uint16_t)heap->lane_count;
    lane->older = heap->newest_lane;
    heap->newest_lane = lanes[heap->lane_count++] = *out = lane;
    return IST_OK;
}

ist_status isti_heap_open_lane(isti_heap *heap, uint64_t key, isti_timeline *timeline, isti_lane **out) {
    if ((*out = isti_heap_find_lane(heap, key)))
        return IST_OK;
    if (!timeline || !(*out = find_ended_lane(heap)))
        return add_lane(heap, key, timeline, out);
    pass_on(heap, *out, key, timeline);
    return IST_OK;
}

/* Records */

static size_t provision_of(const isti_lane *lane) {
    return LEAST_PROVISION + lane->live.count / 4;
}

/* Records follow merges from lane to lane, so some lanes collect more than they will ever need. */
static ist_status gather_spares(isti_heap *heap, size_t count) {
    for (size_t i = 0; i < heap->lane_count && heap->spares.count < count; i++) {
        isti_lane *lane = heap->lanes[i];
        while (heap->spares.count < count && lane->spares.count > 4 * provision_of(lane))
            isti_spares_put(&heap->spares, isti_spares_take(&lane->spares));
    }
    if (heap->spares.count >= count)
        return IST_OK;
    size_t bytes = (1 + isti_max(count + LEAST_PROVISION, heap->record_count / 2)) * sizeof(isti_pool_block);
    isti_pool_block *slab = isti_pool_table_allocate(&bytes);
    size_t added = bytes / sizeof *slab - 1;
    if (!slab)
        return ist_fail(IST_OUT_OF_MEMORY, "the host has no memory for a pool's records of %zu blocks",
                        added);
    isti_list_push(&heap->slabs, slab);
    heap->record_count += added;
    for (size_t i = added; i > 0; i--)
        isti_spares_put(&heap->spares, &slab[i]);
    return IST_OK;
}

ist_status isti_heap_reserve(isti_heap *heap) {
    return gather_spares(heap, HEAP_RESERVE);
}

ist_status isti_heap_provision(isti_heap *heap, isti_lane *lane) {
    isti_live_widen(&lane->live);
    if (lane->spares.count >= ISTI_LANE_RESERVE)
        return IST_OK;
    size_t count = provision_of(lane);
    IST_TRY(gather_spares(heap, count));
    while (count-- > 0)
        isti_spares_put(&lane->spares, isti_spares_take(&heap->spares));
    return IST_OK;
}

isti_pool_block *isti_heap_new_record(isti_heap *heap, isti_block_state state, uintptr_t address,
                                      size_t bytes) {
    isti_pool_block *record = isti_spares_take(&heap->spares);
    *record = (isti_pool_block){.address = address, .bytes = bytes, .state = (uint16_t)state};
    return record;
}

/* Moving memory */

static bool must_be_parted(const isti_pool_block *lower, const isti_pool_block *upper) {
    return lower->state < ISTI_BLOCK_SEAM && upper->state < ISTI_BLOCK_SEAM && lower->owner != upper->owner;
}

static void drop_needless_seam(isti_heap *heap, isti_pool_block *seam) {
    if (seam->state != ISTI_BLOCK_SEAM || must_be_parted(seam->below, seam->above))
        return;
    isti_block_unlink(seam);
    isti_list_remove(seam);
    isti_spares_put(&heap->spares, seam);
}

static void add_needed_seam(isti_heap *heap, isti_pool_block *lower) {
    if (!must_be_parted(lower, lower->above))
        return;
    isti_pool_block *seam = isti_heap_new_record(heap, ISTI_BLOCK_SEAM, isti_block_end(lower), 0);
    isti_block_link_above(lower, seam);
    isti_list_push(&heap->seams, seam);
}

void isti_heap_mend_seams(isti_heap *heap, isti_pool_block *block) {
    drop_needless_seam(heap, block->below);
    drop_needless_seam(heap, block->above);
    add_needed_seam(heap, block->below);
    add_needed_seam(heap, block);
}

void isti_heap_withdraw(isti_heap *heap, isti_pool_block *block) {
    isti_lane *owner = heap->lanes[block->owner];
    if (block->state == ISTI_BLOCK_FREE)
        isti_index_remove(&owner->index, block);
    else
        isti_list_remove(block);
    block->state = ISTI_BLOCK_LIVE;
}

void isti_heap_give(isti_heap *heap, isti_pool_block *block, isti_lane *lane, uint64_t tick) {
    block->owner = lane->number;
    block->tick = tick;
    isti_heap_mend_seams(heap, block);
    isti_lane_merge(lane, block);
}

static bool is_idle(const isti_heap *heap, const isti_pool_block *block) {
    return block->state == ISTI_BLOCK_FREE && !isti_heap_user_of(heap, block);
}

/* A join changes the list of seams, so the walk keeps its place in it with a record. Each seam that has been
 * seen moves to before that. A join drops a seam before it makes one, and so needs no spare record. */
void isti_heap_join_idle(isti_heap *heap) {
    isti_list_push(&heap->seams, &heap->bookmark);
    for (isti_pool_block *seam = NULL; (seam = heap->bookmark.next);) {
        isti_pool_block *lower = seam->below, *upper = seam->above;
        isti_list_remove(seam);
        isti_list_push(&heap->seams, seam);
        if (is_idle(heap, lower) && is_idle(heap, upper)) {
            isti_heap_withdraw(heap, upper);
            isti_heap_give(heap, upper, heap->lanes[lower->owner], 0);
        }
    }
    isti_list_remove(&heap->bookmark);
}

void isti_heap_count_live(const isti_heap *heap, ist_resource_stats *stats) {
    stats->live_blocks = stats->live_bytes = 0;
    for (size_t i = 0; i < heap->lane_count; i++) {
        stats->live_blocks += heap->lanes[i]->live.count;
        stats->live_bytes += heap->lanes[i]->live.requested_bytes;
    }
}

void isti_heap_destroy(isti_heap *heap) {
    for (size_t i = 0; i < heap->lane_count; i++)
        isti_lane_destroy(heap->lanes[i]);
    free(heap->lanes);
    for (isti_pool_block *slab = heap->slabs, *next = NULL; slab; slab = next) {
        next = slab->next;
        free(slab);
    }
}
