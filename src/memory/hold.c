#include "memory/hold.h"

#include "base/checked.h"
#include "device/capture.h"
#include "device/raw.h"
#include "memory/lock.h"
#include "memory/resource.h"

#include <stdlib.h>

/* A stream's work that must finish first. */
typedef struct claim {
    struct claim *next;
    isti_timeline *timeline; /* owned */
    uint64_t tick;           /* settled by the free */
} claim;

typedef struct hold {
    void *block;
    size_t bytes; /* as the user knows it; 0 if the resource keeps no sizes and it is not freed yet */
    size_t allocated_bytes; /* as the resource does, which differs once a capture has reused the block */
    ist_resource *freed_to; /* owned; null while the block is live */
    claim *claims;
    size_t graphs;
    uint64_t latest_capture;
    uint64_t only_stream; /* the one stream that has used it, in the capture that allocated it; or 0 */
    struct hold *next_due;
} hold;

typedef struct graph {
    struct graph *next;
    uint64_t capture;
    _Atomic bool has_ended;
    isti_pointer_map holds; /* keyed by themselves */
} graph;

_Atomic uint32_t isti_hold_filter[1 << ISTI_HOLD_FILTER_LOG2];
_Atomic size_t isti_hold_count;
_Atomic bool isti_holds_are_due;

static struct {
    pthread_once_t once;
    isti_lock lock;
    isti_pointer_map holds;
    graph *graphs;
    _Atomic bool some_graph_has_ended;
    hold *first_due, *last_due; /* freed, and held by no graph */
    size_t due_count;
} all = {.once = PTHREAD_ONCE_INIT};

static void set_up(void) {
    isti_lock_init(&all.lock, true);
}

static void lock(void) {
    pthread_once(&all.once, set_up);
    isti_lock_acquire(&all.lock);
}

static void unlock(void) {
    isti_lock_release(&all.lock);
}

/* Holds. These functions need the lock. */

static ist_status add_hold(void *block, size_t bytes, hold **out) {
    IST_TRY(isti_pointer_map_reserve(&all.holds));
    hold *h = *out = isti_new(1, sizeof *h, "the hold on a block");
    if (!h)
        return IST_OUT_OF_MEMORY;
    *h = (hold){.block = block, .bytes = bytes, .allocated_bytes = bytes};
    isti_pointer_map_insert(&all.holds, block, h);
    ++*isti_hold_filter_of(block);
    isti_hold_count++;
    return IST_OK;
}

static void drop_claim(claim **link) {
    claim *dropped = *link;
    *link = dropped->next;
    isti_timeline_release(dropped->timeline);
    free(dropped);
}

static void remove_hold(hold *h) {
    isti_pointer_map_remove(&all.holds, h->block);
    --*isti_hold_filter_of(h->block);
    isti_hold_count--;
    while (h->claims)
        drop_claim(&h->claims);
    free(h);
}

static ist_status add_claim(hold *h, isti_timeline *timeline) {
    for (const claim *each = h->claims; each; each = each->next)
        if (each->timeline == timeline)
            return IST_OK;
    claim *added = isti_new(1, sizeof *added, "the hold on a block");
    if (!added)
        return IST_OUT_OF_MEMORY;
    *added = (claim){h->claims, isti_timeline_retain(timeline), 0};
    h->claims = added;
    return IST_OK;
}

static void queue_due(hold *h) {
    h->next_due = NULL;
    *(all.first_due ? &all.last_due->next_due : &all.first_due) = h;
    all.last_due = h;
    all.due_count++;
    isti_holds_are_due = true;
}

/* Called whenever a hold may have lost its last graph. */
static void review(hold *h) {
    if (h->graphs == 0 && h->freed_to)
        queue_due(h);
    else if (h->graphs == 0 && !h->claims && h->bytes == h->allocated_bytes)
        remove_hold(h);
}

/* Graphs. These need the lock too, but for the callback. */

static void end_graph(void *context, bool may_call_driver) {
    ((graph *)context)->has_ended = true;
    all.some_graph_has_ended = true;
    isti_holds_are_due = true;
    if (may_call_driver)
        isti_holds_settle(NULL);
}

static ist_status find_graph(ist_stream *stream, uint64_t capture, graph **out) {
    for (*out = all.graphs; *out; *out = (*out)->next)
        if ((*out)->capture == capture)
            return IST_OK;
    graph *g = isti_new(1, sizeof *g, "the record of a graph");
    if (!g)
        return IST_OUT_OF_MEMORY;
    *g = (graph){.next = all.graphs, .capture = capture};
    ist_status status = isti_capture_on_release(stream, end_graph, g);
    if (status == IST_OK)
        all.graphs = *out = g;
    else
        free(g);
    return status;
}

static ist_status add_to_graph(hold *h, ist_stream *stream, uint64_t capture) {
    graph *g = NULL;
    IST_TRY(find_graph(stream, capture, &g));
    if (h->latest_capture != capture || h->only_stream != stream->id)
        h->only_stream = 0;
    h->latest_capture = capture;
    if (isti_pointer_map_find(&g->holds, h))
        return IST_OK;
    IST_TRY(isti_pointer_map_reserve(&g->holds));
    isti_pointer_map_insert(&g->holds, h, h);
    h->graphs++;
    return IST_OK;
}

static void forget_ended_graphs(void) {
    if (!atomic_exchange(&all.some_graph_has_ended, false))
        return;
    for (graph **link = &all.graphs, *g = NULL; (g = *link);) {
        if (!g->has_ended) {
            link = &g->next;
            continue;
        }
        hold *h = NULL;
        for (size_t place = 0; (h = isti_pointer_map_next(&g->holds, &place));) {
            h->graphs--;
            review(h);
        }
        *link = g->next;
        isti_pointer_map_destroy(&g->holds);
        free(g);
    }
}

/* Allocating in a capture */

/* A graph's own order lets a stream have its scratch memory back, so a graph holds about its peak use. The
 * host, which may write to pinned or managed memory before a launch, is not part of that order. */
static void *reuse(ist_resource *resource, size_t bytes, size_t alignment, ist_stream *stream, graph *g) {
    hold *best = NULL, *h = NULL;
    for (size_t place = 0; (h = isti_pointer_map_next(&g->holds, &place));) {
        bool fits = bytes <= h->allocated_bytes && h->allocated_bytes / 2 <= bytes + resource->alignment &&
                    (uintptr_t)h->block % alignment == 0;
        if (fits && h->freed_to == resource && h->only_stream == stream->id &&
            (!best || h->allocated_bytes < best->allocated_bytes))
            best = h;
    }
    if (!best || resource->space.kind != IST_MEMORY_DEVICE)
        return NULL;
    best->bytes = bytes;
    best->freed_to = NULL;
    resource->deferred_frees--;
    resource->owners--; /* the caller is an owner too */
    return best->block;
}

/* A graph may be launched on any stream, so its block must be free of all earlier work. */
static ist_status allocate_idle(ist_resource *resource, size_t bytes, size_t alignment, void **out) {
    ist_stream *aside = NULL;
    IST_TRY(ist_stream_create(resource->space.device, &aside));
    ist_status status = ist_allocate(resource, bytes, alignment, aside, out);
    if (status == IST_OK && (status = ist_stream_wait(aside)) != IST_OK)
        isti_deallocate_idle(resource, *out, bytes);
    ist_stream_release(aside);
    return status;
}

static ist_status hold_new_block(void *block, size_t bytes, ist_stream *stream, uint64_t capture) {
    hold *h = NULL;
    IST_TRY(add_hold(block, bytes, &h));
    h->latest_capture = capture;
    h->only_stream = stream->id;
    ist_status status = add_to_graph(h, stream, capture);
    review(h);
    return status;
}

ist_status isti_hold_allocate(ist_resource *resource, size_t bytes, size_t alignment, ist_stream *stream,
                              uint64_t capture, void **out) {
    graph *g = NULL;
    lock();
    ist_status status = find_graph(stream, capture, &g);
    if (status == IST_OK)
        *out = reuse(resource, bytes, alignment, stream, g);
    unlock();
    if (status != IST_OK || *out)
        return status;
    void *block = NULL;
    IST_TRY(allocate_idle(resource, bytes, alignment, &block));
    lock();
    status = hold_new_block(block, bytes, stream, capture);
    unlock();
    if (status == IST_OK)
        *out = block;
    else
        isti_deallocate_idle(resource, block, bytes);
    return status;
}

/* Marking and freeing */

/* Gives 0 if the resource keeps no sizes. */
static ist_status check_is_live(ist_resource *resource, const void *block, size_t *bytes) {
    ist_status status = isti_ask_block_size(resource, block, bytes);
    if (status != IST_UNAVAILABLE)
        return status;
    *bytes = 0;
    return IST_OK;
}

static ist_status mark(ist_resource *resource, void *block, size_t bytes, ist_stream *stream,
                       uint64_t capture) {
    hold *h = isti_pointer_map_find(&all.holds, block);
    if (h && h->freed_to)
        return isti_check_free(resource, block, 0, 0);
    if (!h)
        IST_TRY(add_hold(block, bytes, &h));
    if (!capture)
        h->only_stream = 0;
    ist_status status = capture ? add_to_graph(h, stream, capture) : add_claim(h, stream->timeline);
    review(h);
    return status;
}

ist_status isti_hold_mark(ist_resource *resource, const void *block, ist_stream *stream, uint64_t capture) {
    size_t bytes = 0;
    IST_TRY(check_is_live(resource, block, &bytes));
    if (!stream->timeline)
        return IST_OK;
    if (!capture)
        isti_timeline_tick(stream->timeline);
    lock();
    ist_status status = mark(resource, (void *)block, bytes, stream, capture);
    unlock();
    return status;
}

/* With no room for a record, the block is never returned, which harms nobody. */
static void defer(hold *h, ist_resource *resource, ist_stream *stream, uint64_t capture) {
    bool is_recorded = !capture || add_to_graph(h, stream, capture) == IST_OK;
    if (!capture)
        h->only_stream = 0;
    if (stream->timeline && !h->only_stream)
        is_recorded = is_recorded && add_claim(h, stream->timeline) == IST_OK;
    if (stream->timeline && !capture)
        isti_timeline_tick(stream->timeline);
    for (claim *each = h->claims; each; each = each->next) {
        each->tick = isti_timeline_latest(each->timeline);
        isti_timeline_cover(each->timeline, each->tick);
    }
    h->freed_to = ist_resource_retain(resource);
    resource->deferred_frees++;
    h->graphs += !is_recorded;
    review(h);
}

static ist_status deallocate(ist_resource *resource, void *block, size_t bytes, size_t allocated_bytes,
                             ist_stream *stream, uint64_t capture, bool *is_deferred) {
    hold *h = isti_pointer_map_find(&all.holds, block);
    size_t known_bytes = h ? h->bytes : allocated_bytes;
    IST_TRY(isti_check_free(resource, block, bytes,
                            h && h->freed_to ? 0
                            : known_bytes    ? known_bytes
                                             : bytes));
    *is_deferred = h || capture;
    if (!*is_deferred || (!h && add_hold(block, bytes, &h) != IST_OK))
        return IST_OK;
    if (h->allocated_bytes == 0)
        h->bytes = h->allocated_bytes = bytes;
    bool is_ordinary = !capture && h->graphs == 0 && h->allocated_bytes == bytes && h->claims &&
                       !h->claims->next && h->claims->timeline == stream->timeline;
    *is_deferred = !is_ordinary;
    if (is_ordinary)
        remove_hold(h);
    else
        defer(h, resource, stream, capture);
    return IST_OK;
}

ist_status isti_hold_deallocate(ist_resource *resource, void *block, size_t bytes, ist_stream *stream,
                                uint64_t capture, bool *is_deferred) {
    *is_deferred = false;
    if (!capture && isti_held_size(block, SIZE_MAX) == SIZE_MAX)
        return IST_OK;
    size_t allocated_bytes = 0;
    IST_TRY(check_is_live(resource, block, &allocated_bytes));
    lock();
    ist_status status = deallocate(resource, block, bytes, allocated_bytes, stream, capture, is_deferred);
    unlock();
    return status;
}

size_t isti_held_size(const void *block, size_t otherwise) {
    if (!isti_may_be_held(block))
        return otherwise;
    lock();
    const hold *h = isti_pointer_map_find(&all.holds, block);
    size_t bytes = !h ? otherwise : h->freed_to ? 0 : h->bytes;
    unlock();
    return bytes;
}

/* Carrying out deferred frees. These functions are called without the lock. */

/* The caller has the hold to itself until it is queued again. `count` is how many more it may be given. */
static hold *take_due(size_t *count) {
    lock();
    isti_holds_are_due = false;
    forget_ended_graphs();
    *count = isti_min(*count, all.due_count);
    hold *h = *count ? all.first_due : NULL;
    if (h) {
        all.first_due = h->next_due;
        all.due_count--;
        --*count;
    }
    if (all.first_due)
        isti_holds_are_due = true;
    unlock();
    return h;
}

static bool finish_claims(hold *h, bool may_block) {
    while (h->claims) {
        isti_timeline *timeline = h->claims->timeline;
        uint64_t tick = h->claims->tick;
        if (!isti_timeline_cover(timeline, tick))
            return false;
        if (may_block)
            isti_timeline_wait(timeline, tick);
        else if (!isti_timeline_has_finished(timeline, tick))
            isti_timeline_poll(timeline);
        if (!isti_timeline_has_finished(timeline, tick))
            return false;
        drop_claim(&h->claims);
    }
    return true;
}

/* Frees the block, or puts its hold at the end of the queue, where it delays no other. */
static bool try_to_free(hold *h, bool is_wanted, bool may_block) {
    hold freed = *h;
    if (isti_resource_is_gone(freed.freed_to))
        return false;
    bool is_ready = is_wanted && finish_claims(h, may_block);
    lock();
    if (is_ready)
        remove_hold(h);
    else
        queue_due(h);
    unlock();
    if (!is_ready)
        return false;
    isti_nesting++;
    isti_deallocate_idle(freed.freed_to, freed.block, freed.allocated_bytes);
    freed.freed_to->deferred_frees--;
    ist_resource_release(freed.freed_to);
    isti_nesting--;
    return true;
}

void isti_holds_poll(void) {
    size_t count = SIZE_MAX;
    for (hold *h = NULL; isti_holds_are_due && !isti_is_inside_resource() && (h = take_due(&count));)
        if (!try_to_free(h, true, false))
            return;
}

bool isti_holds_settle(const ist_resource *resource) {
    size_t count = SIZE_MAX;
    bool has_freed = false;
    for (hold *h = NULL; isti_holds_are_due && !isti_is_inside_resource() && (h = take_due(&count));)
        has_freed |= try_to_free(h, !resource || h->freed_to == resource, true);
    return has_freed;
}

static hold *find_in_range(const void *start, size_t bytes) {
    hold *h = NULL;
    for (size_t place = 0; (h = isti_pointer_map_next(&all.holds, &place));)
        if ((uintptr_t)h->block - (uintptr_t)start < bytes)
            break;
    return h;
}

ist_status isti_holds_clear(const ist_resource *resource, const void *start, size_t bytes) {
    isti_holds_settle(NULL);
    while (isti_hold_count != 0) {
        lock();
        hold *h = find_in_range(start, bytes), taken = h ? *h : (hold){0};
        if (h && !taken.graphs && !taken.freed_to) {
            h->claims = NULL;
            remove_hold(h);
        }
        unlock();
        if (!h)
            break;
        if (taken.graphs || taken.freed_to)
            return ist_fail(IST_INVALID_ARGUMENT, "%s: %s still holds the block at %p", resource->name,
                            taken.graphs ? "a graph" : "a stream", taken.block);
        for (claim *each = taken.claims; each; each = each->next)
            each->tick = isti_timeline_latest(each->timeline);
        finish_claims(&taken, true);
    }
    return IST_OK;
}
