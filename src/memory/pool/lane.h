/* One stream's share of a pool: a whole allocator under a lock of its own. All that a hit does is here. */
#ifndef ISTI_MEMORY_POOL_LANE_H
#define ISTI_MEMORY_POOL_LANE_H

#include "base/checked.h"
#include "device/timeline.h"
#include "memory/pool/index.h"
#include "memory/pool/live_table.h"
#include "memory/pool/spin_lock.h"

/* The records that one allocation may need, for what it leaves on either side. */
#define ISTI_LANE_RESERVE 2

/* With more live blocks than this, a lane's records are unlikely to be in the processor's cache. */
#define ISTI_LANE_CACHED_BLOCKS 4096

/* A block that is freed but not yet merged. Its record still says that it is live, and has not been read. */
typedef struct isti_freed {
    isti_pool_block *block; /* null for none */
    size_t requested_bytes; /* 0 for none */
    uint64_t tick;
} isti_freed;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps what other threads read apart */
typedef struct isti_lane {
    /* Other threads read these without the lock. They change only when the lane passes to a new stream. */
    _Alignas(2 *
             ISTI_CACHE_LINE_BYTES) _Atomic uint64_t key; /* the stream's id; for host memory, a thread's */
    isti_timeline *timeline;                              /* owned; null for host memory */
    struct isti_lane *older;
    uint16_t number;

    _Alignas(2 * ISTI_CACHE_LINE_BYTES) isti_spin_lock lock;
    isti_freed latest; /* scratch memory is mostly asked for again at the same size */
    isti_live_table live;
    isti_spares spares;
    isti_pool_block *returned;
    /* In a large lane a merge misses the cache three times in a row: at the block, at its neighbours and at
     * theirs. So a free moves one place at each call, and each place fetches one of them. */
    isti_freed queue[3];
    isti_free_index index;

    /* The pool's lock guards the rest. */
    bool was_robbed;  /* another stream has had its memory since its own last miss */
    bool is_hidden;   /* in this search: a capture keeps its pending blocks out of reach */
    uint64_t awaited; /* in this search: the tick that has been followed, or must be waited for */
} isti_lane;

/* A merged block waits for the later of the two ticks, so no dependency is lost. */
static inline void isti_lane_absorb(isti_lane *lane, isti_pool_block *block, isti_pool_block *neighbour) {
    isti_index_remove(&lane->index, neighbour);
    isti_block_unlink(neighbour);
    block->bytes += neighbour->bytes;
    block->tick = isti_max(block->tick, neighbour->tick);
    isti_spares_put(&lane->spares, neighbour);
}

/* Frees a block that is in no list and has its tick. Its record survives the merging. */
static inline void isti_lane_merge(isti_lane *lane, isti_pool_block *block) {
    if (block->above->state == ISTI_BLOCK_FREE)
        isti_lane_absorb(lane, block, block->above);
    if (block->below->state == ISTI_BLOCK_FREE) {
        block->address = block->below->address;
        isti_lane_absorb(lane, block, block->below);
    }
    isti_index_insert(&lane->index, block);
}

void isti_lane_queue_latest(isti_lane *lane);
void isti_lane_merge_all(isti_lane *lane);

static inline void isti_lane_retire_latest(isti_lane *lane) {
    isti_pool_block *block = lane->latest.block;
    if (block && lane->live.count > ISTI_LANE_CACHED_BLOCKS) {
        isti_lane_queue_latest(lane);
    } else if (block) {
        block->tick = lane->latest.tick;
        lane->latest = (isti_freed){0};
        isti_lane_merge(lane, block);
    }
}

/* Frees a live block at a tick of the lane's own. */
static inline void isti_lane_put(isti_lane *lane, isti_live_entry *entry, uint64_t tick) {
    isti_lane_retire_latest(lane);
    lane->latest = (isti_freed){entry->block, entry->requested_bytes, tick};
    isti_live_remove(&lane->live, entry);
}

/* Cuts a block that is in no list after `bytes`, and gives the upper part. Both keep the tick. */
static inline isti_pool_block *isti_block_split(isti_pool_block *block, size_t bytes, isti_spares *spares) {
    isti_pool_block *upper = isti_spares_take(spares);
    upper->address = block->address + bytes;
    upper->bytes = block->bytes - bytes;
    upper->tick = block->tick;
    upper->owner = block->owner;
    block->bytes = bytes;
    isti_block_link_above(block, upper);
    return upper;
}

/* Takes exactly `bytes` out of a free block that has room. The lane has its reserve of records. */
static inline isti_pool_block *isti_lane_cut(isti_lane *lane, isti_pool_block *block, size_t bytes,
                                             size_t alignment) {
    isti_index_remove(&lane->index, block);
    size_t padding = isti_padding(block->address, alignment);
    if (padding != 0) {
        isti_pool_block *lower = block;
        block = isti_block_split(lower, padding, &lane->spares);
        isti_index_insert(&lane->index, lower);
    }
    if (block->bytes > bytes)
        isti_index_insert(&lane->index, isti_block_split(block, bytes, &lane->spares));
    block->state = ISTI_BLOCK_LIVE;
    return block;
}

/* The latest free if it was requested at this very size and is aligned, or null. */
static inline isti_pool_block *isti_lane_take_latest(isti_lane *lane, size_t requested_bytes,
                                                     size_t alignment) {
    isti_pool_block *block = lane->latest.block;
    if (lane->latest.requested_bytes != requested_bytes || isti_padding(block->address, alignment) != 0)
        return NULL;
    lane->latest = (isti_freed){0};
    return block;
}

/* A block of exactly `bytes`, in constant time, or null. */
static inline isti_pool_block *isti_lane_take(isti_lane *lane, size_t bytes, size_t alignment) {
    isti_lane_retire_latest(lane);
    bool has_records = lane->spares.count >= ISTI_LANE_RESERVE && lane->live.count < lane->live.capacity;
    isti_pool_block *block = has_records ? isti_index_find(&lane->index, bytes, alignment) : NULL;
    return block ? isti_lane_cut(lane, block, bytes, alignment) : NULL;
}

/* Null means that the host has no memory. */
isti_lane *isti_lane_create(void);
void isti_lane_destroy(isti_lane *lane);

#endif
