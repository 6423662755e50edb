/* All the lanes of a pool, and the moving of memory between them.
 *
 * The pool's lock is needed for every call but the first, and comes before the lanes' locks. Between stop and
 * resume the caller holds those as well, and sees one plain list of blocks in address order. */
#ifndef ISTI_MEMORY_POOL_HEAP_H
#define ISTI_MEMORY_POOL_HEAP_H

#include <isthmus/resource.h>

#include "memory/pool/lane.h"

/* Starts as zeros, but for the first field. */
typedef struct isti_heap {
    /* A stream may take a block that another still uses, by waiting for it. The host is in no stream, so what
     * it can touch is of no use to anyone until it is idle. */
    bool may_take_pending;
    isti_lane *_Atomic newest_lane; /* lanes are never removed, so any thread may walk them */
    isti_lane **lanes;              /* by number */
    size_t lane_count;
    isti_pool_block *seams;
    isti_spares spares;
    isti_pool_block *slabs; /* the first record of each allocation of records */
    size_t record_count;
    isti_pool_block bookmark;
} isti_heap;

/* Null if the key has no lane yet. It needs no lock. */
isti_lane *isti_heap_find_lane(const isti_heap *heap, uint64_t key);

/* Gives the key a lane: if possible that of a stream which has ended, with its memory. The heap is running.
 */
ist_status isti_heap_open_lane(isti_heap *heap, uint64_t key, isti_timeline *timeline, isti_lane **out);

/* Learns from the driver which work has finished. The heap is running. */
void isti_heap_poll(isti_heap *heap);

/* Waits until what has been freed so far is idle, but for what a capture hides. The heap is running. */
ist_status isti_heap_settle(isti_heap *heap);

/* These two only take and let go of the lanes' locks. */
void isti_heap_lock(isti_heap *heap);
void isti_heap_resume(isti_heap *heap);

/* Also merges each lane's latest frees, and the returned blocks that have become idle. */
void isti_heap_stop(isti_heap *heap);

/* The rest need a stopped heap. */

/* Makes sure of the spare records for one change of the list, which is any call below. */
ist_status isti_heap_reserve(isti_heap *heap);

/* Gives a lane the records and the table for many more allocations. */
ist_status isti_heap_provision(isti_heap *heap, isti_lane *lane);

/* A record that is linked nowhere. */
isti_pool_block *isti_heap_new_record(isti_heap *heap, isti_block_state state, uintptr_t address,
                                      size_t bytes);

/* The lane whose stream a free or returned block must wait for, or null if it is known to be idle. */
isti_lane *isti_heap_user_of(const isti_heap *heap, const isti_pool_block *block);

/* Takes a free or returned block out of its owner's index or list. */
void isti_heap_withdraw(isti_heap *heap, isti_pool_block *block);

/* Frees a block that is in no index or list into `lane`, at a tick of that lane. Its record survives. */
void isti_heap_give(isti_heap *heap, isti_pool_block *block, isti_lane *lane, uint64_t tick);

/* Adds or removes the seams on both sides of a block, as its owner and state now demand. */
void isti_heap_mend_seams(isti_heap *heap, isti_pool_block *block);

/* Merges the idle blocks that only seams part. */
void isti_heap_join_idle(isti_heap *heap);

/* Sets `live_blocks` and `live_bytes`. */
void isti_heap_count_live(const isti_heap *heap, ist_resource_stats *stats);

/* The heap is running, and no other thread uses it. */
void isti_heap_destroy(isti_heap *heap);

/* A block's neighbours, past any seam. */
static inline isti_pool_block *isti_block_next_below(const isti_pool_block *block) {
    return block->below->state == ISTI_BLOCK_SEAM ? block->below->below : block->below;
}

static inline isti_pool_block *isti_block_next_above(const isti_pool_block *block) {
    return block->above->state == ISTI_BLOCK_SEAM ? block->above->above : block->above;
}

#endif
