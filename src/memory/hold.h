/* Blocks whose free must wait for more than its own stream: for a graph that uses their addresses, or for a
 * stream that they were marked on. Holds lie above all resources, which see only the deferred free. So every
 * resource, a user's too, is safe in a capture without knowing of it. */
#ifndef ISTI_MEMORY_HOLD_H
#define ISTI_MEMORY_HOLD_H

#include <isthmus/resource.h>

#include "memory/pointer_map.h"

#include <stdatomic.h>

#define ISTI_HOLD_FILTER_LOG2 12

/* The holds on the addresses of each hash. It spares nearly every free of another block the holds' lock. */
extern _Atomic uint32_t isti_hold_filter[1 << ISTI_HOLD_FILTER_LOG2];
extern _Atomic size_t isti_hold_count;

/* Some deferred free may be ready, or is being carried out. */
extern _Atomic bool isti_holds_are_due;

/* How many have been carried out, by any thread. */
extern _Atomic uint64_t isti_holds_freed;

static inline _Atomic uint32_t *isti_hold_filter_of(const void *block) {
    return &isti_hold_filter[isti_hash_address((uintptr_t)block) >> (64 - ISTI_HOLD_FILTER_LOG2)];
}

static inline bool isti_may_be_held(const void *block) {
    return atomic_load_explicit(&isti_hold_count, memory_order_relaxed) != 0 &&
           atomic_load_explicit(isti_hold_filter_of(block), memory_order_relaxed) != 0;
}

/* In these three the stream is resolved, and `capture` is the one that it is in, or 0. */
ist_status isti_hold_allocate(ist_resource *resource, size_t bytes, size_t alignment, ist_stream *stream,
                              uint64_t capture, void **out);
ist_status isti_hold_mark(ist_resource *resource, const void *block, ist_stream *stream, uint64_t capture);

/* Unless the free is deferred, the caller carries it out. A failure is misuse. */
ist_status isti_hold_deallocate(ist_resource *resource, void *block, size_t bytes, ist_stream *stream,
                                uint64_t capture, bool *is_deferred);

/* The size that the user knows a block by: 0 if its free is deferred, and `otherwise` if it is not held. */
size_t isti_held_size(const ist_resource *resource, const void *block, size_t otherwise);

/* These two do nothing while this thread is inside a resource. */

/* Carries out deferred frees that are ready, unless another thread is at it. It waits for no stream. */
void isti_holds_poll(void);

/* Carries out the deferred frees of one resource, or for null of all, that wait only for streams. It blocks,
 * also for those that another thread has in hand. */
void isti_holds_settle(const ist_resource *resource);

/* Fails if isti_holds_clear would, and changes nothing. */
ist_status isti_holds_check_clear(const ist_resource *resource, const void *start, size_t bytes);

/* For a resource that frees many blocks at once: waits for the streams that hold a block in the range, and
 * forgets those holds. It fails if a graph holds one, or a stream that cannot be waited for. Call it with no
 * lock held. */
ist_status isti_holds_clear(const ist_resource *resource, const void *start, size_t bytes);

#endif
