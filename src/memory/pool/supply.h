/* Where a pool's memory comes from and goes back to: pieces mapped into one range, or chunks of the upstream.
 * The pool's lock is needed throughout. The heap runs during every call to the driver or the upstream. */
#ifndef ISTI_MEMORY_POOL_SUPPLY_H
#define ISTI_MEMORY_POOL_SUPPLY_H

#include "device/range.h"
#include "memory/checker.h"
#include "memory/pool/search.h"

/* A piece of the range, which can only be unmapped whole. */
typedef struct isti_mapping {
    uintptr_t address;
    size_t bytes;
    bool is_leaving;
} isti_mapping;

typedef struct isti_supply {
    isti_heap *heap;
    ist_resource *upstream; /* null for a caller's buffer, which is all there is */
    isti_checker *checker;
    size_t granule; /* of the pool's blocks */
    size_t max_bytes, reserved_bytes, peak_reserved_bytes;

    size_t page_bytes; /* the range's granule; 0 if there is to be no range */
    isti_range range;  /* reserved at the first growth */
    isti_pool_block *holes;
    isti_mapping *pieces; /* what is mapped, in address order */
    size_t piece_count, piece_capacity;
} isti_supply;

typedef enum isti_growth {
    ISTI_GROW_AMPLY,   /* by a step that should also serve the next requests */
    ISTI_GROW_APART,   /* the same, and counting on no other lane's memory */
    ISTI_GROW_EXACTLY, /* by as little as will do */
} isti_growth;

/* Chooses between a range and chunks. The fields above `page_bytes` are set. */
void isti_supply_allow_range(isti_supply *supply);

/* Adds memory with which the request can be served. The heap is stopped before and after. */
ist_status isti_supply_grow(isti_supply *supply, const isti_request *request, isti_growth growth);

/* Adds memory that the request's lane may use from `tick` on. The heap is stopped. */
ist_status isti_supply_add_chunk(isti_supply *supply, const isti_request *request, void *start, size_t bytes,
                                 uint64_t tick);

/* The number of pieces that begin below `address`. */
size_t isti_supply_count_below(const isti_supply *supply, uintptr_t address);

/* Gives back idle memory until at most `keep_bytes` are not live. The heap is running. */
void isti_supply_shrink(isti_supply *supply, size_t keep_bytes);

/* Gives back all that is idle, and the range if that leaves it empty. The heap is running. */
void isti_supply_destroy(isti_supply *supply);

#endif
