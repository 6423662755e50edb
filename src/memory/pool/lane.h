/* One stream's share of a pool: a whole allocator under a lock of its own. All that a hit does is here. */
#ifndef ISTI_MEMORY_POOL_LANE_H
#define ISTI_MEMORY_POOL_LANE_H

#include "base/checked.h"
#include "device/timeline.h"
#include "memory/pointer_map.h"
#include "memory/pool/index.h"
#include "memory/pool/spin_lock.h"

/* The records that one allocation may need, for what it leaves on either side. */
#define ISTI_LANE_RESERVE 2

typedef struct isti_lane {
    /* Other threads read these without the lock. They change only when the lane passes to a new stream. */
    _Alignas(2 *
             ISTI_CACHE_LINE_BYTES) _Atomic uint64_t key; /* the stream's id; for host memory, a thread's */
    isti_timeline *timeline;                              /* owned; null for host memory */
    struct isti_lane *older;
    uint16_t number;

    _Alignas(2 * ISTI_CACHE_LINE_BYTES) isti_spin_lock lock;
    /* The latest free, not yet merged. Scratch memory is mostly asked for again at the same size. */
    isti_pool_block *latest;
    isti_pool_block **buckets; /* of live blocks, by address */
    unsigned bucket_shift;
    size_t live_blocks, live_bytes;
    isti_spares spares;
    isti_pool_block *returned;
    isti_free_index index;

    /* The pool's lock guards the rest. */
    bool was_robbed;  /* another stream has had its memory since its own last miss */
    bool is_hidden;   /* in this search: a capture keeps its pending blocks out of reach */
    uint64_t awaited; /* in this search: the tick that has been followed, or must be waited for */
} isti_lane;

static inline isti_pool_block **isti_lane_bucket(const isti_lane *lane, uintptr_t address) {
    return &lane->buckets[isti_hash_address(address) >> lane->bucket_shift];
}

/* The link to the live block at `address`, or else to null. */
static inline isti_pool_block **isti_lane_find_live(const isti_lane *lane, uintptr_t address) {
    isti_pool_block **link = isti_lane_bucket(lane, address);
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    return link;
}

static inline void isti_lane_add_live(isti_lane *lane, isti_pool_block *block, size_t requested_bytes) {
    isti_pool_block **bucket = isti_lane_bucket(lane, block->address);
    block->requested_bytes = requested_bytes;
    block->next = *bucket;
    *bucket = block;
    lane->live_blocks++;
    lane->live_bytes += requested_bytes;
}

static inline void isti_lane_remove_live(isti_lane *lane, isti_pool_block **link) {
    lane->live_blocks--;
    lane->live_bytes -= (*link)->requested_bytes;
    *link = (*link)->next;
}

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

static inline void isti_lane_merge_latest(isti_lane *lane) {
    if (lane->latest)
        isti_lane_merge(lane, lane->latest);
    lane->latest = NULL;
}

/* Frees a block that has just left the table of live ones. */
static inline void isti_lane_put(isti_lane *lane, isti_pool_block *block, uint64_t tick) {
    isti_lane_merge_latest(lane);
    block->tick = tick;
    lane->latest = block;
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

/* The latest free if it is just what is asked for, or null. */
static inline isti_pool_block *isti_lane_take_latest(isti_lane *lane, size_t bytes, size_t alignment) {
    isti_pool_block *block = lane->latest;
    if (!block || block->bytes != bytes || isti_padding(block->address, alignment) != 0)
        return NULL;
    lane->latest = NULL;
    return block;
}

/* A block of exactly `bytes`, in constant time, or null. */
static inline isti_pool_block *isti_lane_take(isti_lane *lane, size_t bytes, size_t alignment) {
    isti_lane_merge_latest(lane);
    isti_pool_block *block =
        lane->spares.count >= ISTI_LANE_RESERVE ? isti_index_find(&lane->index, bytes, alignment) : NULL;
    return block ? isti_lane_cut(lane, block, bytes, alignment) : NULL;
}

/* Memory for records that are read in no order, to be released with free(); or null. It may round `bytes` up.
 */
void *isti_pool_table_allocate(size_t *bytes);

/* Null means that the host has no memory. */
isti_lane *isti_lane_create(void);
void isti_lane_destroy(isti_lane *lane);

/* Keeps the table of live blocks sparse, with `more_blocks` to come. If the host has no memory for that, its
 * chains get longer. */
void isti_lane_widen_table(isti_lane *lane, size_t more_blocks);

#endif
