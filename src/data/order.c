#include "data/order.h"

#include "base/checked.h"

#include <stdlib.h>

/* With this many entries, it is worth asking the driver which have finished. */
#define CROWD 8

static bool conflicts(isti_queued earlier, bool writes, const isti_timeline *later) {
    return (writes || earlier.writes) && earlier.timeline != later;
}

ist_status isti_queued_follow(isti_queued earlier, bool writes, ist_stream *stream) {
    if (!conflicts(earlier, writes, stream->timeline))
        return IST_OK;
    if (!isti_timeline_cover(earlier.timeline, earlier.tick))
        return ist_fail(IST_INVALID_ARGUMENT, "its last use is on a stream that has since begun a capture");
    return isti_timeline_follow(earlier.timeline, earlier.tick, stream);
}

void isti_queued_precede(isti_queued earlier, bool writes, isti_timeline *later) {
    if (conflicts(earlier, writes, later) && isti_timeline_cover(earlier.timeline, earlier.tick))
        isti_timeline_precede(earlier.timeline, earlier.tick, later);
}

static void clear(isti_order *order) {
    while (order->count)
        isti_timeline_release(order->entries[--order->count].timeline);
}

ist_status isti_order_follow(isti_order *order, bool writes, ist_stream *stream) {
    bool has_others = false;
    for (size_t k = 0; k < order->count; k++) {
        IST_TRY(isti_queued_follow(order->entries[k], writes, stream));
        has_others |= order->entries[k].timeline != stream->timeline;
    }
    if (writes && has_others) {
        clear(order);
        isti_order_note(order, (isti_queued){stream->timeline, isti_timeline_tick(stream->timeline), true});
    }
    return IST_OK;
}

static void drop_finished(isti_order *order) {
    size_t kept = 0;
    for (size_t k = 0; k < order->count; k++) {
        isti_queued each = order->entries[k];
        if (order->count >= CROWD)
            isti_timeline_poll(each.timeline);
        if (isti_timeline_has_finished(each.timeline, each.tick))
            isti_timeline_release(each.timeline);
        else
            order->entries[kept++] = each;
    }
    order->count = kept;
}

void isti_order_note(isti_order *order, isti_queued work) {
    for (size_t k = 0; k < order->count; k++) {
        isti_queued *each = &order->entries[k];
        if (each->timeline == work.timeline) {
            each->tick = isti_max(each->tick, work.tick);
            each->writes |= work.writes;
            return;
        }
    }
    drop_finished(order);
    isti_queued *entries =
        isti_grow(order->entries, order->count + 1, sizeof work, "an array's streams", &order->capacity);
    if (entries) {
        order->entries = entries;
        entries[order->count++] = (isti_queued){isti_timeline_retain(work.timeline), work.tick, work.writes};
    } else if (isti_timeline_cover(work.timeline, work.tick)) {
        isti_timeline_wait(work.timeline, work.tick);
    }
}

void isti_order_destroy(isti_order *order) {
    clear(order);
    free(order->entries);
    *order = (isti_order){0};
}
