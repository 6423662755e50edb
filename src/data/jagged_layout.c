#include "data/jagged_layout.h"

#include "base/checked.h"

#include <inttypes.h>

/* Places a part after `end`, and moves that past it. */
static bool place(uint64_t count, size_t value_bytes, size_t *end, size_t *at) {
    size_t bytes = 0;
    return isti_multiply(count, value_bytes, &bytes) && isti_round_up(*end, ISTI_STORAGE_ALIGNMENT, at) &&
           isti_add(*at, bytes, end) && *end <= PTRDIFF_MAX;
}

ist_status isti_jagged_lay_out(isti_jagged_layout *layout, size_t start) {
    layout->end = start;
    if (layout->row_count < UINT64_MAX &&
        place(layout->row_count + 1, sizeof(int64_t), &layout->end, &layout->offsets_at) &&
        place(layout->is_resizable ? layout->row_count : 0, sizeof(ist_tally), &layout->end,
              &layout->tallies_at) &&
        place(layout->capacity, layout->item->bytes, &layout->end, &layout->items_at))
        return IST_OK;
    return ist_fail(IST_OUT_OF_MEMORY,
                    "no address space has room for %" PRIu64 " rows with %" PRIu64 " items of %s",
                    layout->row_count, layout->capacity, layout->item->name);
}

ist_status isti_jagged_set_rows(const isti_jagged_layout *layout, const isti_storage *offsets,
                                ist_stream *stream, const isti_storage *storage) {
    size_t bytes = (layout->row_count + 1) * sizeof(int64_t);
    IST_TRY(isti_storage_copy(offsets, 0, bytes, stream, storage, layout->offsets_at));
    return isti_jagged_clear(layout, storage, stream);
}

ist_status isti_jagged_clear(const isti_jagged_layout *layout, const isti_storage *storage,
                             ist_stream *stream) {
    size_t bytes = layout->is_resizable ? layout->row_count * sizeof(ist_tally) : 0;
    return isti_storage_zero(storage, layout->tallies_at, bytes, stream);
}

ist_status isti_jagged_copy_rows(const isti_jagged_layout *from, const isti_storage *source,
                                 uint64_t row_count, ist_stream *stream, const isti_jagged_layout *to,
                                 const isti_storage *destination) {
    size_t offsets_bytes = (row_count + 1) * sizeof(int64_t);
    size_t tallies_bytes = from->is_resizable ? row_count * sizeof(ist_tally) : 0;
    IST_TRY(isti_storage_copy(source, from->offsets_at, offsets_bytes, stream, destination, to->offsets_at));
    IST_TRY(isti_storage_copy(source, from->tallies_at, tallies_bytes, stream, destination, to->tallies_at));
    return isti_storage_copy(source, from->items_at, from->capacity * from->item->bytes, stream, destination,
                             to->items_at);
}
