/* The pool's table: its hits, and its life. */
#include "memory/pool/pool.h"

#include "base/failure.h"
#include "device/stream.h"

#include <stdlib.h>
#include <string.h>

enum {
    HOST_LANES = 16
};

/* Lanes */

/* Host memory has no streams, so there it is threads that are kept apart. No stream has such an id. */
static uint64_t key_of_this_thread(void) {
    static _Atomic unsigned threads;
    static _Thread_local uint64_t key;
    if (key == 0)
        key = UINT64_MAX - threads++ % HOST_LANES;
    return key;
}

uint64_t isti_pool_key(const ist_stream *stream) {
    return stream->timeline ? stream->id : key_of_this_thread();
}

ISTI_NOINLINE static isti_lane *renew_lane_hint(isti_pool *p, uint64_t key) {
    isti_lane *lane = isti_heap_find_lane(&p->heap, key);
    if (lane)
        p->lane_hints[key % ISTI_POOL_HINTS] = lane;
    return lane;
}

/* The caller holds the stream, so its lane cannot pass to another. */
static inline isti_lane *find_lane(isti_pool *p, uint64_t key) {
    isti_lane *lane = p->lane_hints[key % ISTI_POOL_HINTS];
    return lane && lane->key == key ? lane : renew_lane_hint(p, key);
}

/* Gives the entry of a live block with its lane locked, or null with nothing locked. */
static inline isti_live_entry *lock_if_owner(isti_lane *lane, const void *memory) {
    if (!lane)
        return NULL;
    isti_spin_lock_acquire(&lane->lock);
    isti_live_entry *entry = isti_live_find(&lane->live, (uintptr_t)memory);
    if (entry)
        return entry;
    isti_spin_lock_release(&lane->lock);
    return NULL;
}

/* A live block never changes lanes, so they can be asked one at a time. */
static isti_live_entry *lock_owner(isti_pool *p, uint64_t key, const void *memory, isti_lane **owner) {
    isti_lane *_Atomic *hint = &p->owner_hints[key % ISTI_POOL_HINTS];
    isti_live_entry *entry = lock_if_owner(*owner = *hint, memory);
    for (isti_lane *each = p->heap.newest_lane; each && !entry; each = each->older)
        if ((entry = lock_if_owner(each, memory)))
            *hint = *owner = each;
    return entry;
}

/* Allocating */

static inline ist_status hand_out(isti_lane *lane, isti_pool_block *block, size_t requested_bytes,
                                  void **out) {
    *out = (void *)block->address;
    isti_live_add(&lane->live, block, requested_bytes);
    isti_spin_lock_release(&lane->lock);
    return IST_OK;
}

/* The lane is locked. */
ISTI_NOINLINE static ist_status allocate_in_lane(isti_pool *p, size_t requested_bytes, size_t alignment,
                                                 ist_stream *stream, void **out, isti_lane *lane) {
    isti_pool_block *block = isti_lane_take(lane, isti_align_up(requested_bytes, p->granule), alignment);
    if (block)
        return hand_out(lane, block, requested_bytes, out);
    isti_spin_lock_release(&lane->lock);
    return isti_pool_obtain(p, (isti_request){isti_align_up(requested_bytes, p->granule), alignment, stream},
                            requested_bytes, out);
}

ISTI_NOINLINE static ist_status allocate_rounded(isti_pool *p, size_t requested_bytes, size_t alignment,
                                                 ist_stream *stream, void **out, size_t bytes) {
    isti_lane *lane = find_lane(p, isti_pool_key(stream));
    if (lane) {
        isti_spin_lock_acquire(&lane->lock);
        isti_pool_block *block = isti_lane_take_latest(lane, requested_bytes, alignment);
        if (block || (block = isti_lane_take(lane, bytes, alignment)))
            return hand_out(lane, block, requested_bytes, out);
        isti_spin_lock_release(&lane->lock);
    }
    size_t gap_bytes = bytes - isti_align_up(requested_bytes, p->granule);
    return isti_pool_obtain(p, (isti_request){bytes, alignment, stream, NULL, gap_bytes}, requested_bytes,
                            out);
}

/* This and `deallocate` call nothing but as their last act, so they save no registers: the lock's exchange
 * would have to wait for those stores. */
static ist_status allocate(void *state, size_t requested_bytes, size_t alignment, ist_stream *stream,
                           void **out) {
    isti_pool *p = state;
    size_t bytes = isti_align_up(requested_bytes, p->granule);
    isti_lane *lane = p->lane_hints[stream->id % ISTI_POOL_HINTS];
    if (!lane || lane->key != stream->id || !isti_spin_lock_try(&lane->lock))
        return allocate_rounded(p, requested_bytes, alignment, stream, out, bytes);
    isti_pool_block *block = isti_lane_take_latest(lane, requested_bytes, alignment);
    return block ? hand_out(lane, block, requested_bytes, out)
                 : allocate_in_lane(p, requested_bytes, alignment, stream, out, lane);
}

/* Freeing */

/* Null if the stream cannot have a lane just now. */
static isti_lane *open_lane(isti_pool *p, ist_stream *stream) {
    isti_lane *lane = NULL;
    if (!isti_lock_acquire_unless_stuck(&p->lock))
        return NULL;
    ist_status status = isti_heap_open_lane(&p->heap, stream->id, stream->timeline, &lane);
    isti_lock_release(&p->lock);
    return status == IST_OK ? lane : NULL;
}

/* A block goes back to the lane that allocated it, which is likely to want it again. What the host can touch
 * will need its event in any case, and an early one finishes sooner. A capture nearby may forbid that. */
ISTI_NOINLINE static ist_status return_to_owner(isti_pool *p, void *memory, size_t bytes, ist_stream *stream,
                                                isti_lane *user, uint64_t tick) {
    if (stream->timeline && !user && !(user = open_lane(p, stream)))
        ist_stream_wait(stream);
    else if (stream->timeline && tick == 0)
        tick = isti_timeline_tick(user->timeline);
    if (tick != 0 && !p->may_take_pending)
        isti_timeline_cover(stream->timeline, tick);
    isti_lane *owner = NULL;
    isti_live_entry *entry = lock_owner(p, isti_pool_key(stream), memory, &owner);
    if (!entry)
        return isti_check_free(p->self, memory, bytes, 0);
    isti_pool_block *block = entry->block;
    size_t requested_bytes = entry->requested_bytes;
    if (bytes == requested_bytes && user && tick != 0) {
        isti_live_remove(&owner->live, entry);
        block->state = ISTI_BLOCK_RETURNED;
        block->user = user->number;
        block->tick = tick;
        isti_list_push(&owner->returned, block);
    } else if (bytes == requested_bytes) {
        isti_lane_put(owner, entry, 0);
    }
    isti_spin_lock_release(&owner->lock);
    return isti_check_free(p->self, memory, bytes, requested_bytes);
}

ISTI_NOINLINE static ist_status deallocate_with_care(isti_pool *p, void *memory, size_t bytes,
                                                     ist_stream *stream) {
    isti_timeline *timeline = stream->timeline;
    isti_lane *lane = find_lane(p, isti_pool_key(stream));
    if (timeline && !p->may_take_pending)
        return return_to_owner(p, memory, bytes, stream, lane, 0);
    uint64_t tick = timeline ? isti_timeline_tick(timeline) : 0;
    isti_live_entry *entry = lock_if_owner(lane, memory);
    if (!entry)
        return return_to_owner(p, memory, bytes, stream, lane, tick);
    size_t requested_bytes = entry->requested_bytes;
    if (bytes == requested_bytes)
        isti_lane_put(lane, entry, tick);
    isti_spin_lock_release(&lane->lock);
    return bytes == requested_bytes ? IST_OK : isti_check_free(p->self, memory, bytes, requested_bytes);
}

ISTI_NOINLINE static ist_status put_and_unlock(isti_lane *lane, isti_live_entry *entry, uint64_t tick) {
    isti_lane_put(lane, entry, tick);
    isti_spin_lock_release(&lane->lock);
    return IST_OK;
}

static ist_status deallocate(void *state, void *memory, size_t bytes, ist_stream *stream) {
    isti_pool *p = state;
    isti_lane *lane = p->lane_hints[stream->id % ISTI_POOL_HINTS];
    if (!lane || lane->key != stream->id || !p->may_take_pending || lane->timeline->is_eager ||
        !isti_spin_lock_try(&lane->lock))
        return deallocate_with_care(p, memory, bytes, stream);
    isti_live_entry *entry = isti_live_find(&lane->live, (uintptr_t)memory);
    if (!entry || entry->requested_bytes != bytes) {
        isti_spin_lock_release(&lane->lock);
        return deallocate_with_care(p, memory, bytes, stream);
    }
    uint64_t tick = lane->timeline->now;
    if (lane->latest.block) /* the same steps, but with a merge that must not be inlined here */
        return put_and_unlock(lane, entry, tick);
    isti_lane_put(lane, entry, tick);
    isti_spin_lock_release(&lane->lock);
    return IST_OK;
}

static ist_status block_bytes(void *state, const void *memory, size_t *bytes) {
    isti_pool *p = state;
    isti_lane *owner = NULL;
    isti_live_entry *entry = lock_owner(p, key_of_this_thread(), memory, &owner);
    size_t requested_bytes = entry ? entry->requested_bytes : 0;
    if (entry)
        isti_spin_lock_release(&owner->lock);
    return isti_give_block_size(p->self, memory, requested_bytes, bytes);
}

/* Under a memory checker. A pool with a maximum leaves no gaps, so that it serves what it does without one.
 */

static ist_status allocate_checked(void *state, size_t bytes, size_t alignment, ist_stream *stream,
                                   void **out) {
    isti_pool *p = state;
    size_t rounded = isti_align_up(bytes, p->granule);
    bool wants_gap = rounded == bytes && p->supply.max_bytes == SIZE_MAX;
    ist_status status =
        allocate_rounded(p, bytes, alignment, stream, out, rounded + (wants_gap ? p->granule : 0));
    if (status == IST_OK)
        isti_checker_add_block(p->supply.checker, *out, bytes, stream);
    return status;
}

static ist_status deallocate_checked(void *state, void *memory, size_t bytes, ist_stream *stream) {
    isti_pool *p = state;
    size_t requested_bytes = 0;
    IST_TRY(block_bytes(p, memory, &requested_bytes));
    IST_TRY(isti_check_free(p->self, memory, bytes, requested_bytes));
    isti_checker_remove_block(p->supply.checker, memory, bytes, stream);
    return deallocate(p, memory, bytes, stream);
}

/* The whole pool. A hook below may call these while its thread is growing the pool, with the heap running. */

static ist_status trim(void *state, size_t keep_bytes) {
    isti_pool *p = state;
    if (!p->supply.upstream || !isti_lock_acquire_unless_stuck(&p->lock))
        return IST_OK;
    ist_resource_stats stats;
    ist_status status = IST_OK;
    isti_heap_lock(&p->heap);
    isti_heap_count_live(&p->heap, &stats);
    isti_heap_resume(&p->heap);
    if (p->supply.reserved_bytes - stats.live_bytes > keep_bytes) {
        status = isti_heap_settle(&p->heap);
        isti_supply_shrink(&p->supply, keep_bytes);
        p->peak_live_bytes = p->quarrels = 0;
    }
    isti_lock_release(&p->lock);
    return status;
}

static ist_status measure(void *state, ist_resource_stats *stats) {
    isti_pool *p = state;
    bool was_locked = isti_lock_is_mine(&p->lock);
    if (!was_locked && !isti_lock_acquire_unless_stuck(&p->lock))
        return ist_fail(IST_UNAVAILABLE, "%s cannot be measured from a hook while another thread grows it",
                        p->self->name);
    isti_heap_poll(&p->heap);
    isti_heap_stop(&p->heap);
    isti_heap_count_live(&p->heap, stats);
    stats->largest_free_bytes = isti_search_largest(&p->heap);
    isti_heap_resume(&p->heap);
    stats->reserved_bytes = p->supply.reserved_bytes;
    stats->peak_reserved_bytes = p->supply.peak_reserved_bytes;
    if (!was_locked)
        isti_lock_release(&p->lock);
    return IST_OK;
}

static ist_status check_release(void *state) {
    isti_pool *p = state;
    ist_resource_stats stats;
    isti_heap_count_live(&p->heap, &stats);
    return isti_check_none_live(p->self, stats.live_blocks);
}

static void destroy(void *state) {
    isti_pool *p = state;
    isti_lock_destroy(&p->lock);
    isti_heap_settle(&p->heap);
    isti_supply_destroy(&p->supply);
    if (p->buffer)
        isti_checker_remove_memory(p->supply.checker, p->buffer, p->supply.reserved_bytes);
    isti_checker_release(p->supply.checker);
    isti_heap_destroy(&p->heap);
    free(p);
}

static void hold_lanes(isti_lock *lock, bool holds) {
    (holds ? isti_heap_lock : isti_heap_resume)(&((isti_pool *)lock)->heap);
}

ist_status isti_pool_create(isti_recipe recipe, size_t max_bytes, isti_pool **out) {
    isti_pool *p = aligned_alloc(_Alignof(isti_pool), sizeof *p);
    if (!p)
        return ist_fail(IST_OUT_OF_MEMORY, "the host has no memory for a pool");
    memset(p, 0, sizeof *p);
    p->granule = isti_default_alignment(recipe.space);
    p->may_take_pending = p->heap.may_take_pending = recipe.space.kind == IST_MEMORY_DEVICE;
    p->supply = (isti_supply){&p->heap, recipe.upstream_count ? recipe.upstreams[0] : NULL,
                              isti_checker_create(recipe.space), p->granule, max_bytes};
    isti_lock_init_with_inner(&p->lock, recipe.space.kind == IST_MEMORY_HOST, hold_lanes);
    ist_resource_table table = {
        .allocate = p->supply.checker ? allocate_checked : allocate,
        .deallocate = p->supply.checker ? deallocate_checked : deallocate,
        .block_bytes = block_bytes,
        .trim = trim,
        .measure = measure,
        .check_release = check_release,
        .destroy = destroy,
    };
    recipe.table = &table;
    recipe.state = p;
    ist_status status = isti_resource_create(&recipe, &p->self);
    if (status == IST_OK)
        *out = p;
    else
        destroy(p);
    return status;
}
