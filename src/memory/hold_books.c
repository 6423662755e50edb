#include "memory/hold_books.h"

#include "base/checked.h"
#include "memory/lock.h"
#include "memory/resource.h"

#include <stdlib.h>

_Atomic uint32_t isti_hold_filter[1 << ISTI_HOLD_FILTER_LOG2];
_Atomic size_t isti_hold_count;

static pthread_once_t set_up_once = PTHREAD_ONCE_INIT;
static isti_lock lock;
static isti_pointer_map holds; /* the first at each address */

static void set_up(void) {
    isti_lock_init(&lock, true);
}

void isti_holds_lock(void) {
    pthread_once(&set_up_once, set_up);
    isti_lock_acquire(&lock);
}

void isti_holds_unlock(void) {
    isti_lock_release(&lock);
}

/* Finding */

static const void *first_source(const ist_resource *resource) {
    while (resource->upstream_count > 0)
        resource = resource->upstreams[0];
    return resource->state;
}

static bool draws_on(const ist_resource *resource, const void *source) {
    for (size_t i = 0; i < resource->upstream_count; i++)
        if (draws_on(resource->upstreams[i], source))
            return true;
    return resource->upstream_count == 0 && resource->state == source;
}

isti_hold *isti_hold_find(const ist_resource *resource, const void *block) {
    isti_hold *hold = isti_pointer_map_find(&holds, block);
    while (hold && !draws_on(resource, hold->source))
        hold = hold->alias;
    return hold;
}

ist_status isti_holds_gather(const ist_resource *resource, const void *start, size_t bytes, isti_hold **out) {
    *out = NULL;
    isti_hold *hold = NULL;
    for (size_t place = 0; (hold = isti_pointer_map_next(&holds, &place));) {
        if ((uintptr_t)hold->block - (uintptr_t)start >= bytes ||
            !(hold = isti_hold_find(resource, hold->block)))
            continue;
        if (hold->graphs || hold->freed_to)
            return ist_fail(IST_INVALID_ARGUMENT, "%s: %s still holds the block at %p", resource->name,
                            hold->graphs ? "a graph" : "a stream", hold->block);
        hold->next = *out;
        *out = hold;
    }
    return IST_OK;
}

/* Changing */

ist_status isti_hold_add(const ist_resource *resource, void *block, size_t bytes, isti_hold **out) {
    IST_TRY(isti_pointer_map_reserve(&holds));
    isti_hold *hold = *out = isti_new(1, sizeof *hold, "the hold on a block");
    if (!hold)
        return IST_OUT_OF_MEMORY;
    *hold = (isti_hold){block, first_source(resource), .bytes = bytes, .allocated_bytes = bytes};
    if ((hold->alias = isti_pointer_map_find(&holds, block)))
        isti_pointer_map_remove(&holds, block);
    isti_pointer_map_insert(&holds, block, hold);
    ++*isti_hold_filter_of(block);
    isti_hold_count++;
    return IST_OK;
}

void isti_hold_remove(isti_hold *hold) {
    isti_hold *first = isti_pointer_map_find(&holds, hold->block), **link = &first;
    while (*link != hold)
        link = &(*link)->alias;
    *link = hold->alias;
    isti_pointer_map_remove(&holds, hold->block);
    if (first)
        isti_pointer_map_insert(&holds, hold->block, first);
    --*isti_hold_filter_of(hold->block);
    isti_hold_count--;
    while (hold->claims)
        isti_hold_drop_claim(hold);
    free(hold);
}

static void drop_claim_at(const isti_hold *hold, isti_claim **link) {
    isti_claim *dropped = *link;
    *link = dropped->next;
    isti_timeline_release(dropped->timeline);
    if (dropped != &hold->claim_of_free)
        free(dropped);
}

/* A block may outlive any number of streams, and must not keep the events of them all. */
static void drop_ended_claims(isti_hold *hold) {
    for (isti_claim **link = &hold->claims; *link;)
        if (isti_timeline_has_ended_by_now((*link)->timeline))
            drop_claim_at(hold, link);
        else
            link = &(*link)->next;
}

isti_claim *isti_hold_claim(isti_hold *hold, isti_timeline *timeline, isti_claim *room) {
    for (isti_claim *each = hold->claims; each; each = each->next)
        if (each->timeline == timeline)
            return each;
    if (!room)
        drop_ended_claims(hold);
    isti_claim *added = room ? room : isti_new(1, sizeof *added, "the hold on a block");
    if (added) {
        *added = (isti_claim){hold->claims, isti_timeline_retain(timeline), 0};
        hold->claims = added;
    }
    return added;
}

void isti_hold_drop_claim(isti_hold *hold) {
    drop_claim_at(hold, &hold->claims);
}

void isti_hold_review(isti_hold *hold) {
    if (hold->graphs == 0 && hold->freed_to)
        isti_hold_queue(hold);
    else if (hold->graphs == 0 && !hold->claims && hold->bytes == hold->allocated_bytes)
        isti_hold_remove(hold);
}
