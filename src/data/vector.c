#include <isthmus/vector.h>

#include "base/checked.h"
#include "base/failure.h"
#include "data/place.h"
#include "record/type.h"

#include <stdlib.h>

#define NOUN "the vector"

struct ist_vector {
    const ist_type *item;
    isti_storage storage;
    uint64_t count;
};

ist_status ist_vector_create(const ist_type *item, ist_resource *resource, ist_vector **out) {
    ISTI_REQUIRE(item);
    ISTI_REQUIRE(resource);
    ISTI_REQUIRE(out);
    IST_TRY(isti_storage_admit(resource, item, &item));
    *out = isti_new(1, sizeof **out, "a vector");
    if (!*out)
        return IST_OUT_OF_MEMORY;
    **out = (ist_vector){item, isti_storage_in(resource)};
    return IST_OK;
}

ist_status ist_vector_upload(ist_device *device, const ist_type *item, const void *items, uint64_t count,
                             ist_stream *stream, ist_vector **out) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(out);
    ist_resource *resource = NULL;
    ist_vector *vector = NULL;
    IST_TRY(ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &resource));
    ist_status status = ist_vector_create(item, resource, &vector);
    ist_resource_release(resource);
    if (status == IST_OK)
        status = ist_vector_append(vector, item, items, count, stream);
    if (status == IST_OK)
        *out = vector;
    else
        ist_vector_release(vector);
    return status;
}

void ist_vector_release(ist_vector *vector) {
    if (vector)
        isti_storage_release(&vector->storage, NULL);
    free(vector);
}

uint64_t ist_vector_count(const ist_vector *vector) {
    return vector->count;
}

uint64_t ist_vector_capacity(const ist_vector *vector) {
    return vector->storage.bytes / vector->item->bytes;
}

const ist_type *ist_vector_type(const ist_vector *vector) {
    return vector->item;
}

ist_resource *ist_vector_resource(const ist_vector *vector) {
    return vector->storage.resource;
}

void *ist_vector_data(const ist_vector *vector) {
    return vector->storage.data;
}

static size_t bytes_of(const ist_vector *vector, uint64_t count) {
    return count * vector->item->bytes;
}

static isti_place items_of(const ist_vector *vector) {
    return (isti_place){NOUN, &vector->storage, vector->item, 0, vector->count};
}

/* References */

static ist_status open_vector(const ist_ref *ref, const isti_access *access, void *view) {
    isti_place items = items_of(ref->owner);
    return ref->detail[ISTI_IS_SLICE] ? isti_place_open_slice(items, ref, access, view)
                                      : isti_place_open(items, ref, access, view);
}

static ist_status mark_vector(const ist_ref *ref, ist_stream *stream) {
    return isti_storage_mark(&((const ist_vector *)ref->owner)->storage, stream);
}

static ist_status find_in_vector(const ist_ref *ref, const char **path, isti_extent *out) {
    (void)path;
    return isti_place_find(items_of(ref->owner), ref, out);
}

ist_ref ist_vector_ref(const ist_vector *vector) {
    static const isti_ref_table table = {NOUN, open_vector, mark_vector, find_in_vector};
    return (ist_ref){vector ? &table : NULL, (void *)vector};
}

ist_ref ist_vector_slice_ref(const ist_vector *vector, uint64_t first, uint64_t count) {
    return isti_slice_ref(ist_vector_ref(vector), first, count);
}

/* Changing the capacity */

/* A change that takes effect only if all its steps succeed. Until then the vector keeps its block. */
typedef struct change {
    ist_vector *vector;
    ist_stream *stream;
    isti_storage fresh;
    const isti_storage *target; /* the vector's storage, or `fresh` */
} change;

static ist_status begin(ist_vector *vector, ist_space other, ist_stream *stream, change *out) {
    *out = (change){vector, stream, .target = &vector->storage};
    return isti_storage_choose_stream(vector->storage.space, other, &out->stream);
}

static ist_status allocate(change *c, uint64_t capacity) {
    size_t bytes = 0;
    IST_TRY(isti_storage_measure(c->vector->item, capacity, &bytes));
    IST_TRY(isti_storage_allocate(c->vector->storage.resource, bytes, c->stream, &c->fresh));
    c->target = &c->fresh;
    return IST_OK;
}

/* Takes the `least` capacity if the one that is `wanted` does not fit. */
static ist_status move_items(change *c, uint64_t least, uint64_t wanted) {
    const ist_vector *vector = c->vector;
    if (vector->count)
        IST_TRY(isti_storage_check_may_move(&vector->storage, c->stream));
    ist_status status = allocate(c, wanted);
    if (status == IST_OUT_OF_MEMORY && least < wanted)
        status = allocate(c, least);
    IST_TRY(status);
    return isti_storage_copy(&vector->storage, 0, bytes_of(vector, vector->count), c->stream, &c->fresh, 0);
}

static ist_status make_room(change *c, uint64_t count) {
    uint64_t capacity = ist_vector_capacity(c->vector);
    return count <= capacity ? IST_OK : move_items(c, count, isti_max(count, capacity + capacity / 2));
}

static ist_status end(change *c, ist_status status, uint64_t count) {
    if (c->target == &c->fresh)
        isti_storage_replace(&c->vector->storage, status, &c->fresh, c->stream);
    if (status == IST_OK)
        c->vector->count = count;
    return status;
}

static ist_status set_capacity(ist_vector *vector, uint64_t capacity, ist_stream *stream) {
    change c;
    IST_TRY(begin(vector, vector->storage.space, stream, &c));
    if (capacity == ist_vector_capacity(vector))
        return IST_OK;
    return end(&c, move_items(&c, capacity, capacity), vector->count);
}

ist_status ist_vector_reserve(ist_vector *vector, uint64_t capacity, ist_stream *stream) {
    ISTI_REQUIRE(vector);
    return set_capacity(vector, isti_max(capacity, ist_vector_capacity(vector)), stream);
}

ist_status ist_vector_shrink(ist_vector *vector, ist_stream *stream) {
    ISTI_REQUIRE(vector);
    return set_capacity(vector, vector->count, stream);
}

ist_status ist_vector_resize(ist_vector *vector, uint64_t count, const ist_resize_options *options,
                             ist_stream *stream) {
    ISTI_REQUIRE(vector);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_resize_options));
    change c;
    IST_TRY(begin(vector, vector->storage.space, stream, &c));
    ist_status status = make_room(&c, count);
    if (status == IST_OK && count > vector->count && !(options && options->leaves_unset))
        status = isti_storage_fill(c.target, bytes_of(vector, vector->count), vector->item, NULL,
                                   count - vector->count, c.stream);
    return end(&c, status, count);
}

/* Items in and out */

ist_status ist_vector_append(ist_vector *vector, const ist_type *item, const void *items, uint64_t count,
                             ist_stream *stream) {
    ISTI_REQUIRE(vector);
    ist_space space;
    IST_TRY(isti_storage_find_items(NOUN, vector->item, item, items, count, &space));
    change c;
    IST_TRY(begin(vector, space, stream, &c));
    uint64_t total = vector->count + count;
    ist_status status = make_room(&c, total);
    if (status == IST_OK)
        status = isti_storage_write(c.target, bytes_of(vector, vector->count), items, bytes_of(vector, count),
                                    c.stream);
    return end(&c, status, total);
}

ist_status ist_vector_write(ist_vector *vector, uint64_t first, const ist_type *item, const void *items,
                            uint64_t count, ist_stream *stream) {
    ISTI_REQUIRE(vector);
    isti_place place = items_of(vector);
    IST_TRY(isti_place_narrow(&place, first, count));
    return isti_place_write(place, item, items, stream);
}

ist_status ist_vector_read(const ist_vector *vector, uint64_t first, uint64_t count, ist_stream *stream,
                           const ist_type *item, void *items) {
    ISTI_REQUIRE(vector);
    isti_place place = items_of(vector);
    IST_TRY(isti_place_narrow(&place, first, count));
    return isti_place_read(place, stream, item, items);
}

ist_status ist_vector_fill(ist_vector *vector, const ist_type *item, const void *value, ist_stream *stream) {
    ISTI_REQUIRE(vector);
    ISTI_REQUIRE(value);
    return isti_place_fill(items_of(vector), item, value, stream);
}

ist_status ist_vector_copy(const ist_vector *source, ist_stream *stream, ist_vector *destination) {
    ISTI_REQUIRE(source);
    ISTI_REQUIRE(destination);
    IST_TRY(isti_type_check_items("the destination", destination->item, source->item));
    change c;
    IST_TRY(begin(destination, source->storage.space, stream, &c));
    if (source == destination)
        return IST_OK;
    if (source->count > ist_vector_capacity(destination))
        IST_TRY(allocate(&c, source->count));
    size_t bytes = bytes_of(source, source->count);
    return end(&c, isti_storage_copy(&source->storage, 0, bytes, c.stream, c.target, 0), source->count);
}
