/* The blocks that each graph holds, and allocating in a capture. */
#include "base/checked.h"
#include "device/capture.h"
#include "device/stream.h"
#include "memory/hold_books.h"
#include "memory/pool/index.h"
#include "memory/resource.h"

#include <stdlib.h>

enum {
    SCRATCH_LISTS = 1024
};

typedef struct graph {
    struct graph *next;
    uint64_t capture;
    _Atomic bool has_ended;
    isti_pointer_map holds;            /* keyed by themselves */
    isti_hold *scratch[SCRATCH_LISTS]; /* by stream and size */
} graph;

_Atomic bool isti_some_graph_has_ended;
static graph *graphs;

static void end_graph(void *context, bool may_call_driver) {
    ((graph *)context)->has_ended = true;
    isti_some_graph_has_ended = true;
    isti_holds_are_due = true;
    if (may_call_driver)
        isti_holds_settle(NULL);
}

/* Graphs. These functions need the lock. */

static graph *find_graph(uint64_t capture) {
    graph *g = graphs;
    while (g && g->capture != capture)
        g = g->next;
    return g;
}

static ist_status open_graph(ist_stream *stream, uint64_t capture, graph **out) {
    if ((*out = find_graph(capture)))
        return IST_OK;
    graph *g = isti_new(1, sizeof *g, "the record of a graph");
    if (!g)
        return IST_OUT_OF_MEMORY;
    g->next = graphs;
    g->capture = capture;
    ist_status status = isti_capture_on_release(stream, end_graph, g);
    if (status == IST_OK)
        graphs = *out = g;
    else
        free(g);
    return status;
}

ist_status isti_hold_add_to_graph(isti_hold *hold, ist_stream *stream, uint64_t capture) {
    graph *g = NULL;
    if (hold->latest_capture != capture || hold->only_stream != stream->id)
        hold->only_stream = 0;
    hold->latest_capture = capture;
    IST_TRY(open_graph(stream, capture, &g));
    if (isti_pointer_map_find(&g->holds, hold))
        return IST_OK;
    IST_TRY(isti_pointer_map_reserve(&g->holds));
    isti_pointer_map_insert(&g->holds, hold, hold);
    hold->graphs++;
    return IST_OK;
}

void isti_holds_forget_ended_graphs(void) {
    if (!atomic_exchange(&isti_some_graph_has_ended, false))
        return;
    for (graph **link = &graphs, *g = NULL; (g = *link);) {
        if (!g->has_ended) {
            link = &g->next;
            continue;
        }
        isti_hold *hold = NULL;
        for (size_t place = 0; (hold = isti_pointer_map_next(&g->holds, &place));) {
            hold->graphs--;
            isti_hold_review(hold);
        }
        *link = g->next;
        isti_pointer_map_destroy(&g->holds);
        free(g);
    }
}

/* Scratch. A graph's own order lets a stream have it back, so a graph holds about its peak use. The host,
 * which may write to pinned or managed memory before a launch, is not part of that order. These functions
 * need the lock too. */

static unsigned bin_of(size_t bytes) {
    return isti_index_bin(isti_max(bytes, ISTI_INDEX_BINS));
}

static isti_hold **scratch_list(graph *g, uint64_t stream_id, unsigned bin) {
    return &g->scratch[((isti_hash_address(stream_id) >> 32) + bin) % SCRATCH_LISTS];
}

void isti_hold_keep_as_scratch(isti_hold *hold) {
    if (hold->freed_to->space.kind != IST_MEMORY_DEVICE)
        return;
    isti_hold **list =
        scratch_list(find_graph(hold->latest_capture), hold->only_stream, bin_of(hold->allocated_bytes));
    hold->next = *list;
    *list = hold;
}

static isti_hold *take_scratch(graph *g, const ist_resource *resource, size_t bytes, size_t alignment,
                               const ist_stream *stream) {
    size_t most = 2 * (bytes + resource->alignment);
    for (unsigned bin = bin_of(bytes); bin <= bin_of(most); bin++)
        for (isti_hold **link = scratch_list(g, stream->id, bin), *h = NULL; (h = *link); link = &h->next)
            if (h->freed_to == resource && h->only_stream == stream->id && bytes <= h->allocated_bytes &&
                h->allocated_bytes <= most && (uintptr_t)h->block % alignment == 0) {
                *link = h->next;
                return h;
            }
    return NULL;
}

static void *reuse(graph *g, ist_resource *resource, size_t bytes, size_t alignment, ist_stream *stream) {
    isti_hold *hold = take_scratch(g, resource, bytes, alignment, stream);
    if (!hold)
        return NULL;
    hold->bytes = bytes;
    hold->freed_to = NULL;
    resource->deferred_frees--;
    resource->owners--; /* the caller is an owner too */
    return hold->block;
}

/* Allocating */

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

static ist_status hold_new_block(const ist_resource *resource, void *block, size_t bytes, ist_stream *stream,
                                 uint64_t capture) {
    isti_hold *hold = NULL;
    IST_TRY(isti_hold_add(resource, block, bytes, &hold));
    hold->latest_capture = capture;
    hold->only_stream = stream->id;
    ist_status status = isti_hold_add_to_graph(hold, stream, capture);
    isti_hold_review(hold);
    return status;
}

ist_status isti_hold_allocate(ist_resource *resource, size_t bytes, size_t alignment, ist_stream *stream,
                              uint64_t capture, void **out) {
    graph *g = NULL;
    isti_holds_lock();
    ist_status status = open_graph(stream, capture, &g);
    if (status == IST_OK)
        *out = reuse(g, resource, bytes, alignment, stream);
    isti_holds_unlock();
    if (status != IST_OK || *out)
        return status;
    void *block = NULL;
    IST_TRY(allocate_idle(resource, bytes, alignment, &block));
    isti_holds_lock();
    status = hold_new_block(resource, block, bytes, stream, capture);
    isti_holds_unlock();
    if (status == IST_OK)
        *out = block;
    else
        isti_deallocate_idle(resource, block, bytes);
    return status;
}
