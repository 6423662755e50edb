#include "data/fixed_vector.h"

#include <isthmus/prelude/appender.h>
#include <isthmus/stack.h>

#include "base/checked.h"
#include "base/failure.h"
#include "data/place.h"
#include "data/section.h"
#include "record/type.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The block begins with the tally, which so shares no cache line with an item. */
#define ITEMS_OFFSET ISTI_STORAGE_ALIGNMENT

struct ist_fixed_vector {
    ist_type_kind view;
    const ist_type *item;
    isti_storage storage;
    uint64_t capacity;
};

static const isti_ref_table *table_of(const ist_fixed_vector *vector);

static const char *noun_of(const ist_fixed_vector *vector) {
    return table_of(vector)->noun;
}

static size_t bytes_of(const ist_fixed_vector *vector, uint64_t count) {
    return count * vector->item->bytes;
}

static ist_status allocate(const ist_fixed_vector *vector, ist_resource *resource, uint64_t capacity,
                           ist_stream *stream, isti_storage *out) {
    if (vector->view == IST_TYPE_STACK && capacity > IST_STACK_MAX_CAPACITY)
        return ist_fail(IST_OVER_LIMIT, "a stack holds at most %d items, not %" PRIu64,
                        IST_STACK_MAX_CAPACITY, capacity);
    size_t bytes = 0;
    IST_TRY(isti_storage_measure(vector->item, capacity, &bytes));
    return isti_storage_allocate(resource, ITEMS_OFFSET + bytes, stream, out);
}

/* Unlike a copy from the host, a fill does not block and may be captured. */
static ist_status set_count(const isti_storage *storage, uint64_t count, ist_stream *stream) {
    return isti_storage_repeat(storage, 0, &(ist_tally){count}, sizeof(ist_tally), 1, stream);
}

ist_status isti_fixed_vector_create(ist_type_kind view, const ist_type *item, uint64_t capacity,
                                    ist_resource *resource, ist_stream *stream, ist_fixed_vector **out) {
    ist_space space = ist_resource_space(resource);
    IST_TRY(isti_storage_admit(resource, item, &item));
    IST_TRY(isti_storage_choose_own_stream(space, &stream));
    ist_fixed_vector *vector = isti_new(1, sizeof *vector, "a container");
    if (!vector)
        return IST_OUT_OF_MEMORY;
    *vector = (ist_fixed_vector){view, item, .capacity = capacity};
    ist_status status = allocate(vector, resource, capacity, stream, &vector->storage);
    if (status == IST_OK)
        status = set_count(&vector->storage, 0, stream);
    if (status == IST_OK)
        *out = vector;
    else
        ist_fixed_vector_release(vector);
    return status;
}

ist_status ist_fixed_vector_create(const ist_type *item, uint64_t capacity, ist_resource *resource,
                                   ist_stream *stream, ist_fixed_vector **out) {
    ISTI_REQUIRE(item);
    ISTI_REQUIRE(resource);
    ISTI_REQUIRE(out);
    return isti_fixed_vector_create(IST_TYPE_APPENDER, item, capacity, resource, stream, out);
}

void ist_fixed_vector_release(ist_fixed_vector *vector) {
    if (vector)
        isti_storage_release(&vector->storage, NULL);
    free(vector);
}

uint64_t ist_fixed_vector_capacity(const ist_fixed_vector *vector) {
    return vector->capacity;
}

const ist_type *ist_fixed_vector_type(const ist_fixed_vector *vector) {
    return vector->item;
}

ist_resource *ist_fixed_vector_resource(const ist_fixed_vector *vector) {
    return vector->storage.resource;
}

void *ist_fixed_vector_data(const ist_fixed_vector *vector) {
    return vector->storage.data + ITEMS_OFFSET;
}

static isti_place room_of(const ist_fixed_vector *vector) {
    return (isti_place){noun_of(vector), &vector->storage, vector->item,
                        ITEMS_OFFSET,    vector->capacity, .is_room = true};
}

/* References */

static ist_status open_vector(const ist_ref *ref, const isti_access *access, void *view) {
    const ist_fixed_vector *vector = ref->owner;
    if (ref->detail[ISTI_IS_SLICE])
        return isti_place_open_slice(room_of(vector), ref, access, view);
    IST_TRY(isti_ref_check_view(ref, access, vector->view, sizeof(isti_any_appender), vector->item));
    void *block = vector->storage.data;
    IST_TRY(isti_ref_reach(ref, access, vector->storage.space, &block));
    isti_any_appender appender = {(char *)block + ITEMS_OFFSET, vector->capacity, block};
    memcpy(view, &appender, sizeof appender);
    return IST_OK;
}

static ist_status mark_vector(const ist_ref *ref, ist_stream *stream) {
    return isti_storage_mark(&((const ist_fixed_vector *)ref->owner)->storage, stream);
}

/* The count lies with the items, where queued kernels may change it, and the room beyond it holds anything.
 */
static ist_status find_in_vector(const ist_ref *ref, const char **path, isti_extent *out) {
    (void)path;
    if (!ref->detail[ISTI_IS_SLICE])
        return ist_fail(IST_INVALID_ARGUMENT, "%s has parts only by its slices; take one up to its count",
                        ref->table->noun);
    return isti_place_find(room_of(ref->owner), ref, out);
}

static void outline_vector(const ist_ref *ref, isti_text *sections) {
    const ist_fixed_vector *vector = ref->owner;
    isti_section whole = {{isti_slice_ref(*ref, 0, vector->capacity)},
                          .tallies = (const ist_tally *)vector->storage.data};
    isti_section_add(ref->detail[ISTI_IS_SLICE] ? (isti_section){{*ref}} : whole, sections);
}

static const isti_ref_table *table_of(const ist_fixed_vector *vector) {
    static const isti_ref_table of_vector = {"the fixed vector", open_vector, mark_vector, find_in_vector,
                                             outline_vector};
    static const isti_ref_table of_stack = {"the stack", open_vector, mark_vector, find_in_vector,
                                            outline_vector};
    return vector->view == IST_TYPE_STACK ? &of_stack : &of_vector;
}

ist_ref ist_fixed_vector_ref(const ist_fixed_vector *vector) {
    return (ist_ref){vector ? table_of(vector) : NULL, (void *)vector};
}

ist_ref ist_fixed_vector_slice_ref(const ist_fixed_vector *vector, uint64_t first, uint64_t count) {
    return isti_slice_ref(ist_fixed_vector_ref(vector), first, count);
}

/* The count */

ist_status ist_fixed_vector_clear(ist_fixed_vector *vector, ist_stream *stream) {
    ISTI_REQUIRE(vector);
    IST_TRY(isti_storage_choose_own_stream(vector->storage.space, &stream));
    return set_count(&vector->storage, 0, stream);
}

ist_status ist_fixed_vector_read_tally(const ist_fixed_vector *vector, ist_stream *stream, ist_tally *tally) {
    ISTI_REQUIRE(vector);
    ISTI_REQUIRE(tally);
    IST_TRY(isti_begin_output(&vector->storage, tally, sizeof *tally, &stream));
    return isti_storage_read(&vector->storage, 0, sizeof *tally, stream, tally);
}

ist_status ist_fixed_vector_count(const ist_fixed_vector *vector, ist_stream *stream, uint64_t *count) {
    ISTI_REQUIRE(vector);
    ISTI_REQUIRE(count);
    ist_tally tally = {0};
    IST_TRY(ist_fixed_vector_read_tally(vector, stream, &tally));
    if (ist_tally_overflowed(tally))
        return ist_fail(IST_OVER_LIMIT,
                        "%s of %s overflowed: it has room for %" PRIu64 " items, and needed %" PRIu64,
                        noun_of(vector), vector->item->name, vector->capacity, tally.needed);
    *count = ist_tally_count(tally);
    return IST_OK;
}

/* The counter goes back to the count, or later items would follow a gap where the refused ones belong. */
ist_status ist_fixed_vector_reserve(ist_fixed_vector *vector, uint64_t capacity, ist_stream *stream) {
    ISTI_REQUIRE(vector);
    IST_TRY(isti_storage_choose_own_stream(vector->storage.space, &stream));
    if (capacity <= vector->capacity)
        return IST_OK;
    ist_tally tally = {0};
    isti_storage fresh;
    IST_TRY(ist_fixed_vector_read_tally(vector, stream, &tally));
    IST_TRY(allocate(vector, vector->storage.resource, capacity, stream, &fresh));
    uint64_t count = isti_min(ist_tally_count(tally), vector->capacity);
    ist_status status = set_count(&fresh, count, stream);
    if (status == IST_OK)
        status = isti_storage_copy(&vector->storage, ITEMS_OFFSET, bytes_of(vector, count), stream, &fresh,
                                   ITEMS_OFFSET);
    IST_TRY(isti_storage_replace(&vector->storage, status, &fresh, stream));
    vector->capacity = capacity;
    return IST_OK;
}

/* Items in and out */

ist_status ist_fixed_vector_assign(ist_fixed_vector *vector, const ist_type *item, const void *items,
                                   uint64_t count, ist_stream *stream) {
    ISTI_REQUIRE(vector);
    ist_space space;
    IST_TRY(isti_storage_find_items(noun_of(vector), vector->item, item, items, count, &space));
    IST_TRY(isti_storage_choose_stream(vector->storage.space, space, &stream));
    if (count > vector->capacity)
        return ist_fail(IST_OVER_LIMIT, "%s has room for %" PRIu64 " items, not %" PRIu64, noun_of(vector),
                        vector->capacity, count);
    IST_TRY(isti_storage_write(&vector->storage, ITEMS_OFFSET, items, bytes_of(vector, count), stream));
    return set_count(&vector->storage, count, stream);
}

ist_status ist_fixed_vector_write(ist_fixed_vector *vector, uint64_t first, const ist_type *item,
                                  const void *items, uint64_t count, ist_stream *stream) {
    ISTI_REQUIRE(vector);
    isti_place place = room_of(vector);
    IST_TRY(isti_place_narrow(&place, first, count));
    return isti_place_write(place, item, items, stream);
}

ist_status ist_fixed_vector_read(const ist_fixed_vector *vector, uint64_t first, uint64_t count,
                                 ist_stream *stream, const ist_type *item, void *items) {
    ISTI_REQUIRE(vector);
    isti_place place = room_of(vector);
    IST_TRY(isti_place_narrow(&place, first, count));
    return isti_place_read(place, stream, item, items);
}

ist_status ist_fixed_vector_fill(ist_fixed_vector *vector, const ist_type *item, const void *value,
                                 ist_stream *stream) {
    ISTI_REQUIRE(vector);
    ISTI_REQUIRE(value);
    return isti_place_fill(room_of(vector), item, value, stream);
}

ist_status ist_fixed_vector_copy(const ist_fixed_vector *source, ist_stream *stream,
                                 ist_fixed_vector *destination) {
    ISTI_REQUIRE(source);
    ISTI_REQUIRE(destination);
    IST_TRY(isti_type_check_items("the destination", destination->item, source->item));
    IST_TRY(isti_storage_choose_stream(destination->storage.space, source->storage.space, &stream));
    if (source == destination)
        return IST_OK;
    IST_TRY(isti_storage_mirror(&source->storage, ITEMS_OFFSET + bytes_of(source, source->capacity), stream,
                                &destination->storage));
    destination->capacity = source->capacity;
    return IST_OK;
}
