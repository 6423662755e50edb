/* The host's record of a piece of a pool. All records of a chunk or a range are linked in address order. */
#ifndef ISTI_MEMORY_POOL_BLOCK_H
#define ISTI_MEMORY_POOL_BLOCK_H

#include "base/checked.h"

#define ISTI_CACHE_LINE_BYTES 64

typedef enum isti_block_state {
    /* Memory, which some lane owns. */
    ISTI_BLOCK_LIVE,
    ISTI_BLOCK_FREE,     /* in its owner's index; `tick` is on the owner's timeline */
    ISTI_BLOCK_RETURNED, /* freed, but its owner may not use it before `tick` on the timeline of `user` */

    /* Boundaries. One lies between any two lanes' memory, so a lane never touches another's records: it
     * writes only the link on its own side. They come and go only while all lanes are stopped. */
    ISTI_BLOCK_SEAM, /* no bytes; it parts two lanes */
    ISTI_BLOCK_HOLE, /* addresses of the range that are not mapped */
    ISTI_BLOCK_EDGE  /* no bytes; it ends a chunk or the range */
} isti_block_state;

typedef struct isti_pool_block {
    _Alignas(ISTI_CACHE_LINE_BYTES) uintptr_t address;
    size_t bytes;
    struct isti_pool_block *below, *above;
    struct isti_pool_block *next;   /* among its like: in a bin or a list */
    struct isti_pool_block **place; /* the link there that leads to it */
    union {
        uint64_t tick;
        size_t requested_bytes; /* of a live block that has no entry to itself */
    };
    uint16_t state, bin;
    uint16_t owner, user; /* numbers of lanes */
} isti_pool_block;

_Static_assert(sizeof(isti_pool_block) == ISTI_CACHE_LINE_BYTES, "a record should cost one cache miss");

static inline uintptr_t isti_block_end(const isti_pool_block *block) {
    return block->address + block->bytes;
}

static inline bool isti_block_has_room(const isti_pool_block *block, size_t bytes, size_t alignment) {
    return isti_padding(block->address, alignment) + bytes <= block->bytes;
}

static inline void isti_block_link_above(isti_pool_block *lower, isti_pool_block *added) {
    added->below = lower;
    added->above = lower->above;
    added->above->below = added;
    lower->above = added;
}

static inline void isti_block_unlink(isti_pool_block *block) {
    block->below->above = block->above;
    block->above->below = block->below;
}

/* `?:` for a condition that is a coin toss. A compiler would branch on it, and half of a hit's time would go
 * on the wrong guesses. */
static inline void *isti_pick(bool condition, void *if_true, void *if_false) {
    uintptr_t mask = condition;
    __asm__("" : "+r"(mask)); /* hides where it came from */
    mask = -mask;
    return (void *)((uintptr_t)if_false ^ (((uintptr_t)if_true ^ (uintptr_t)if_false) & mask));
}

/* The first if there is one, else a stand-in that it does no harm to read or write. */
static inline isti_pool_block *isti_block_or(isti_pool_block *block, isti_pool_block *stand_in) {
    return isti_pick(block != NULL, block, stand_in);
}

static inline void isti_list_push(isti_pool_block **place, isti_pool_block *block) {
    block->next = *place;
    isti_block_or(block->next, block)->place = &block->next;
    block->place = place;
    *place = block;
}

static inline void isti_list_remove(isti_pool_block *block) {
    isti_pool_block *next = block->next, **place = block->place;
    *place = next;
    isti_block_or(next, block)->place = place;
}

/* Records that are not in use. All zeros is none. */
typedef struct isti_spares {
    isti_pool_block *first;
    size_t count;
} isti_spares;

static inline void isti_spares_put(isti_spares *spares, isti_pool_block *record) {
    record->next = spares->first;
    spares->first = record;
    spares->count++;
}

static inline isti_pool_block *isti_spares_take(isti_spares *spares) {
    isti_pool_block *record = spares->first;
    spares->first = record->next;
    spares->count--;
    return record;
}

#endif
