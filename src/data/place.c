#include "data/place.h"

#include "device/raw.h"
#include "record/type.h"

#include <inttypes.h>

ist_status isti_check_slice(const char *subject, uint64_t held, const char *things, uint64_t first,
                            uint64_t count) {
    if (first > held || count > held - first)
        return ist_fail(IST_INVALID_ARGUMENT, "%s has %" PRIu64 " %s, so not %" PRIu64 " from index %" PRIu64,
                        subject, held, things, count, first);
    return IST_OK;
}

ist_status isti_place_narrow(isti_place *place, uint64_t first, uint64_t count) {
    IST_TRY(
        isti_check_slice(place->subject, place->count, place->is_room ? "places" : "items", first, count));
    place->offset += first * place->item->bytes;
    place->count = count;
    return IST_OK;
}

static ist_status begin_transfer(isti_place place, const ist_type *item, const void *items,
                                 ist_stream **stream) {
    ist_space space;
    IST_TRY(isti_storage_find_items(place.subject, place.item, item, items, place.count, &space));
    return isti_storage_choose_stream(place.storage->space, space, stream);
}

ist_status isti_place_write(isti_place place, const ist_type *item, const void *items, ist_stream *stream) {
    IST_TRY(begin_transfer(place, item, items, &stream));
    return isti_storage_write(place.storage, place.offset, items, place.count * place.item->bytes, stream);
}

ist_status isti_place_read(isti_place place, ist_stream *stream, const ist_type *item, void *items) {
    IST_TRY(begin_transfer(place, item, items, &stream));
    return isti_storage_read(place.storage, place.offset, place.count * place.item->bytes, stream, items);
}

ist_status isti_place_fill(isti_place place, const ist_type *item, const void *value, ist_stream *stream) {
    IST_TRY(isti_type_check_items(place.subject, place.item, item));
    IST_TRY(isti_storage_choose_own_stream(place.storage->space, &stream));
    return isti_storage_fill(place.storage, place.offset, place.item, value, place.count, stream);
}

ist_status isti_begin_output(const isti_storage *storage, const void *output, size_t bytes,
                             ist_stream **stream) {
    ist_space space;
    if (bytes && !output)
        return ist_fail(IST_INVALID_ARGUMENT, "the pointer to %zu bytes of output is null", bytes);
    IST_TRY(isti_raw_check_range(output, bytes, "output", &space));
    return isti_storage_choose_stream(storage->space, space, stream);
}

ist_status isti_place_open_slice(isti_place place, const ist_ref *ref, const isti_access *access,
                                 void *view) {
    IST_TRY(isti_place_narrow(&place, ref->detail[ISTI_SLICE_FIRST], ref->detail[ISTI_SLICE_COUNT]));
    return isti_place_open(place, ref, access, view);
}

ist_status isti_place_find(isti_place place, const ist_ref *ref, isti_extent *out) {
    if (ref->detail[ISTI_IS_SLICE])
        IST_TRY(isti_place_narrow(&place, ref->detail[ISTI_SLICE_FIRST], ref->detail[ISTI_SLICE_COUNT]));
    *out =
        isti_extent_of(ref, (isti_items){place.item, place.storage->space, place.storage->data, place.count});
    out->offset = place.offset;
    return IST_OK;
}
