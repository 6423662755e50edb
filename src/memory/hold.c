/* Marking a block, and deciding whether its free must be deferred. */
#include "device/stream.h"
#include "memory/hold_books.h"
#include "memory/resource.h"

/* Gives 0 if the resource keeps no sizes. */
static ist_status check_is_live(ist_resource *resource, const void *block, size_t *bytes) {
    ist_status status = isti_ask_block_size(resource, block, bytes);
    if (status != IST_UNAVAILABLE)
        return status;
    *bytes = 0;
    return IST_OK;
}

size_t isti_held_size(const ist_resource *resource, const void *block, size_t otherwise) {
    if (!isti_may_be_held(block))
        return otherwise;
    isti_holds_lock();
    const isti_hold *hold = isti_hold_find(resource, block);
    size_t bytes = !hold ? otherwise : hold->freed_to ? 0 : hold->bytes;
    isti_holds_unlock();
    return bytes;
}

/* Marking */

static ist_status mark(ist_resource *resource, void *block, size_t bytes, ist_stream *stream,
                       uint64_t capture) {
    isti_hold *hold = isti_hold_find(resource, block);
    if (hold && hold->freed_to)
        return isti_check_free(resource, block, 0, 0);
    if (!hold)
        IST_TRY(isti_hold_add(resource, block, bytes, &hold));
    ist_status status = IST_OK;
    if (capture) {
        status = isti_hold_add_to_graph(hold, stream, capture);
    } else {
        hold->only_stream = 0;
        status = isti_hold_claim(hold, stream->timeline, NULL) ? IST_OK : IST_OUT_OF_MEMORY;
    }
    isti_hold_review(hold);
    return status;
}

ist_status isti_hold_mark(ist_resource *resource, const void *block, ist_stream *stream, uint64_t capture) {
    size_t bytes = 0;
    IST_TRY(check_is_live(resource, block, &bytes));
    if (!stream->timeline)
        return IST_OK;
    if (!capture)
        isti_timeline_tick(stream->timeline); /* an eager timeline can post only now */
    isti_holds_lock();
    ist_status status = mark(resource, (void *)block, bytes, stream, capture);
    isti_holds_unlock();
    return status;
}

/* Freeing */

/* A borrowed stream may be released before its capture ends, and then no event could ever cover its present
 * tick. So in a capture the latest event has to do, unless the block was also marked on that stream. */
static void claim_for_free(isti_hold *hold, const ist_stream *stream, uint64_t capture) {
    isti_timeline *timeline = stream->timeline;
    if (!timeline || hold->only_stream)
        return;
    isti_claim *claim = isti_hold_claim(hold, timeline, &hold->claim_of_free);
    if (!capture)
        claim->tick = isti_timeline_tick(timeline);
    else if (claim->tick == 0)
        claim->tick = isti_timeline_last_covered(timeline);
}

/* If a graph's hold cannot be recorded, the block is never returned, which is at least safe. */
static void defer(isti_hold *hold, ist_resource *resource, ist_stream *stream, uint64_t capture) {
    if (!capture)
        hold->only_stream = 0;
    for (isti_claim *each = hold->claims; each; each = each->next)
        each->tick = isti_timeline_latest(each->timeline);
    bool is_recorded = !capture || isti_hold_add_to_graph(hold, stream, capture) == IST_OK;
    claim_for_free(hold, stream, capture);
    for (const isti_claim *each = hold->claims; each; each = each->next)
        isti_timeline_cover(each->timeline, each->tick);
    hold->freed_to = ist_resource_retain(resource);
    resource->deferred_frees++;
    if (!is_recorded)
        hold->graphs++;
    else if (hold->only_stream)
        isti_hold_keep_as_scratch(hold);
    isti_hold_review(hold);
}

/* Whether the resource's own stream order will do. */
static bool waits_only_for(const isti_hold *hold, const ist_stream *stream) {
    return hold->graphs == 0 && hold->allocated_bytes == hold->bytes && hold->claims && !hold->claims->next &&
           hold->claims->timeline == stream->timeline;
}

static ist_status deallocate(ist_resource *resource, void *block, size_t bytes, size_t allocated_bytes,
                             ist_stream *stream, uint64_t capture, bool *is_deferred) {
    isti_hold *hold = isti_hold_find(resource, block);
    size_t known_bytes = hold ? hold->bytes : allocated_bytes;
    if (hold && hold->freed_to)
        return isti_check_free(resource, block, bytes, 0);
    if (known_bytes != 0)
        IST_TRY(isti_check_free(resource, block, bytes, known_bytes));
    *is_deferred = hold || capture;
    if (!*is_deferred || (!hold && isti_hold_add(resource, block, bytes, &hold) != IST_OK))
        return IST_OK;
    if (hold->allocated_bytes == 0)
        hold->bytes = hold->allocated_bytes = bytes;
    *is_deferred = capture || !waits_only_for(hold, stream);
    if (*is_deferred)
        defer(hold, resource, stream, capture);
    else
        isti_hold_remove(hold);
    return IST_OK;
}

ist_status isti_hold_deallocate(ist_resource *resource, void *block, size_t bytes, ist_stream *stream,
                                uint64_t capture, bool *is_deferred) {
    *is_deferred = false;
    if (!capture && isti_held_size(resource, block, SIZE_MAX) == SIZE_MAX)
        return IST_OK;
    size_t allocated_bytes = 0;
    IST_TRY(check_is_live(resource, block, &allocated_bytes));
    isti_holds_lock();
    ist_status status = deallocate(resource, block, bytes, allocated_bytes, stream, capture, is_deferred);
    isti_holds_unlock();
    return status;
}
