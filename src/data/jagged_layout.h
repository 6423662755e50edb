/* Where the parts of a jagged vector lie in a block, which may hold more: its offsets, the tallies of
 * resizable rows, and its items. The block holds no address, so one transfer copies it. */
#ifndef ISTI_DATA_JAGGED_LAYOUT_H
#define ISTI_DATA_JAGGED_LAYOUT_H

#include <isthmus/prelude/jagged.h>

#include "data/storage.h"

typedef struct isti_jagged_layout {
    const ist_type *item; /* interned */
    uint64_t row_count, capacity;
    bool is_resizable;
    size_t offsets_at, tallies_at, items_at, end; /* in bytes from the start of the block */
} isti_jagged_layout;

/* Given the first four members, it sets the rest, for parts that follow byte `start`. */
ist_status isti_jagged_lay_out(isti_jagged_layout *layout, size_t start);

/* Queues setting the offsets to those of isti_rows_sum, and emptying resizable rows. */
ist_status isti_jagged_set_rows(const isti_jagged_layout *layout, const isti_storage *offsets,
                                ist_stream *stream, const isti_storage *storage);

/* Queues emptying resizable rows. */
ist_status isti_jagged_clear(const isti_jagged_layout *layout, const isti_storage *storage,
                             ist_stream *stream);

/* Queues copying the first `row_count` rows, which end at the capacity of `from`, to a place with room for
 * them. */
ist_status isti_jagged_copy_rows(const isti_jagged_layout *from, const isti_storage *source,
                                 uint64_t row_count, ist_stream *stream, const isti_jagged_layout *to,
                                 const isti_storage *destination);

/* `block` is the address that the view's user has for it. */
static inline isti_any_jagged isti_jagged_view(const isti_jagged_layout *layout, char *block) {
    return (isti_any_jagged){block + layout->items_at, (const int64_t *)(block + layout->offsets_at),
                             layout->is_resizable ? (ist_tally *)(block + layout->tallies_at) : NULL,
                             layout->row_count};
}

#endif
