/* The queued work on one block, which later work must follow. Work that stays on one stream needs no event.
 */
#ifndef ISTI_DATA_ORDER_H
#define ISTI_DATA_ORDER_H

#include "device/stream.h"

typedef struct isti_queued {
    isti_timeline *timeline; /* retained */
    uint64_t tick;
    bool writes;
} isti_queued;

/* All zeros is empty. It has an entry for each stream whose work may not have finished. */
typedef struct isti_order {
    isti_queued *entries;
    size_t count, capacity;
} isti_order;

/* Holds back a resolved stream until `earlier` has finished, unless both only read. */
ist_status isti_queued_follow(isti_queued earlier, bool writes, ist_stream *stream);

/* The same for a stream that is known only by its timeline. */
void isti_queued_precede(isti_queued earlier, bool writes, isti_timeline *later);

/* isti_queued_follow for every entry. A stream that writes then stands for them all. */
ist_status isti_order_follow(isti_order *order, bool writes, ist_stream *stream);

/* Notes work on a timeline that the caller owns. Lacking memory for that, it waits for the work. */
void isti_order_note(isti_order *order, isti_queued work);

void isti_order_destroy(isti_order *order);

#endif
