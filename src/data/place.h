/* What the calls on a container's items share: each checks its arguments and chooses its stream. */
#ifndef ISTI_DATA_PLACE_H
#define ISTI_DATA_PLACE_H

#include "data/storage.h"
#include "kernel/ref.h"

/* Adjacent items in a block. */
typedef struct isti_place {
    const char *subject; /* for messages */
    const isti_storage *storage;
    const ist_type *item; /* interned */
    size_t offset;
    uint64_t count;
    bool is_room; /* for items that may not be there yet */
} isti_place;

/* Fails unless `count` of the `held` things that the subject has lie from `first` on. */
ist_status isti_check_slice(const char *subject, uint64_t held, const char *things, uint64_t first,
                            uint64_t count);

/* Narrows a place to `count` of its items from `first` on, which must be there. */
ist_status isti_place_narrow(isti_place *place, uint64_t first, uint64_t count);

ist_status isti_place_write(isti_place place, const ist_type *item, const void *items, ist_stream *stream);
ist_status isti_place_read(isti_place place, ist_stream *stream, const ist_type *item, void *items);
ist_status isti_place_fill(isti_place place, const ist_type *item, const void *value, ist_stream *stream);

/* Checks the pointer to a caller's output in any space, and chooses the stream that writes it. */
ist_status isti_begin_output(const isti_storage *storage, const void *output, size_t bytes,
                             ist_stream **stream);

/* The details of a reference to a slice. Those of one to a whole container are zeros. */
enum {
    ISTI_IS_SLICE,
    ISTI_SLICE_FIRST,
    ISTI_SLICE_COUNT
};

static inline ist_ref isti_slice_ref(ist_ref whole, uint64_t first, uint64_t count) {
    whole.detail[ISTI_IS_SLICE] = true;
    whole.detail[ISTI_SLICE_FIRST] = first;
    whole.detail[ISTI_SLICE_COUNT] = count;
    return whole;
}

/* Opens the items as a span or a pointer. */
static inline ist_status isti_place_open(isti_place place, const ist_ref *ref, const isti_access *access,
                                         void *view) {
    char *data = place.count ? place.storage->data + place.offset : NULL;
    return isti_ref_open_items(ref, access, (isti_items){place.item, place.storage->space, data, place.count},
                               view);
}

/* The same for those of them that a reference to a slice names. */
ist_status isti_place_open_slice(isti_place place, const ist_ref *ref, const isti_access *access, void *view);

/* Finds the items, or the slice of them that the reference names, for a part. */
ist_status isti_place_find(isti_place place, const ist_ref *ref, isti_extent *out);

#endif
