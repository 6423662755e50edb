/* The records of all holds, which the files behind hold.h share. */
#ifndef ISTI_MEMORY_HOLD_BOOKS_H
#define ISTI_MEMORY_HOLD_BOOKS_H

#include "device/timeline.h"
#include "memory/hold.h"

/* A stream's work that must finish first. */
typedef struct isti_claim {
    struct isti_claim *next;
    isti_timeline *timeline; /* owned */
    uint64_t tick;           /* settled by the free */
} isti_claim;

typedef struct isti_hold {
    void *block;
    /* The state of the innermost resource. A buffer or a user's resource may be built in a live block of
     * another, so an address alone does not name a block. */
    const void *source;
    struct isti_hold *alias; /* the next at the same address */
    size_t bytes; /* as the user knows it; 0 if the resource keeps no sizes and it is not freed yet */
    size_t allocated_bytes; /* as the resource does, which differs once a capture has reused the block */
    ist_resource *freed_to; /* owned; null while the block is live */
    isti_claim *claims;
    isti_claim claim_of_free; /* so that the free of a held block needs no memory */
    size_t graphs;
    uint64_t latest_capture;
    uint64_t only_stream;   /* the one stream that has used it, in the capture that allocated it; or 0 */
    struct isti_hold *next; /* among a graph's scratch, or those that are due, or those being cleared */
} isti_hold;

void isti_holds_lock(void);
void isti_holds_unlock(void);

/* This needs no lock if the caller has the hold to itself. */
void isti_hold_drop_claim(isti_hold *hold);

/* The rest need the lock. */

/* Null if the block is not held. */
isti_hold *isti_hold_find(const ist_resource *resource, const void *block);

/* The resource's holds on blocks in a range, linked by `next`. If a graph holds one, or its free is deferred,
 * it fails. */
ist_status isti_holds_gather(const ist_resource *resource, const void *start, size_t bytes, isti_hold **out);

ist_status isti_hold_add(const ist_resource *resource, void *block, size_t bytes, isti_hold **out);
void isti_hold_remove(isti_hold *hold);

/* Gives the hold's one claim of this timeline. A new one is made in `room`, or for null on the heap, which
 * may fail and give null. */
isti_claim *isti_hold_claim(isti_hold *hold, isti_timeline *timeline, isti_claim *room);

/* Called whenever a hold may have lost its last graph. It may remove the hold. */
void isti_hold_review(isti_hold *hold);

/* In hold_graph.c */

ist_status isti_hold_add_to_graph(isti_hold *hold, ist_stream *stream, uint64_t capture);

/* Lets a capture reuse a block that its one stream has just freed there. */
void isti_hold_keep_as_scratch(isti_hold *hold);

/* Set without the lock, and before isti_holds_are_due. */
extern _Atomic bool isti_some_graph_has_ended;
void isti_holds_forget_ended_graphs(void);

/* In hold_due.c */

/* For a hold that is freed, and held by no graph. */
void isti_hold_queue(isti_hold *hold);

#endif
