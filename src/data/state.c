#include <isthmus/state.h>

#include "base/failure.h"
#include "data/column.h"
#include "data/part.h"
#include "data/place.h"
#include "data/section.h"

#include <inttypes.h>
#include <stdlib.h>

#define NOUN "the state"

/* The layout of an IST_ROWS member. */
typedef struct rows {
    isti_span_view slots;
    uint64_t width;
} rows;

typedef struct column {
    const ist_field *field;
    uint64_t width; /* the items of one slot */
    size_t offset;
} column;

struct ist_state {
    const ist_type *view;
    uint64_t slot_count;
    isti_storage storage;
    column columns[]; /* one for each field */
};

/* The items of `count` slots from `first` on. */
static isti_place place_of(const ist_state *state, const column *c, uint64_t first, uint64_t count) {
    const ist_type *item = c->field->type;
    return (isti_place){c->field->name, &state->storage, item, c->offset + first * c->width * item->bytes,
                        count * c->width};
}

static ist_status find(const ist_state *state, const char *name, const column **out) {
    ISTI_REQUIRE(name);
    for (const column *each = state->columns; each < state->columns + state->view->field_count; each++)
        if (strcmp(each->field->name, name) == 0) {
            *out = each;
            return IST_OK;
        }
    ist_fail(IST_INVALID_ARGUMENT, "%s has no field '%.200s'", state->view->name, name);
    return IST_INVALID_ARGUMENT;
}

/* Creation */

static ist_status check_field(const ist_type *view, const ist_field *field, const ist_resource *resource) {
    bool is_rows = field->role == IST_FIELD_ROWS;
    if (is_rows ? field->shape[0] != 0 : field->role != IST_FIELD_COLUMN)
        return ist_fail(IST_INVALID_ARGUMENT, "it is neither a column nor rows of items");
    if (isti_field_room(view, field) < (is_rows ? sizeof(rows) : sizeof(isti_span_view)))
        return ist_fail(IST_INVALID_ARGUMENT, "it has too little room in the view");
    const ist_type *admitted = NULL;
    return isti_storage_admit(resource, field->type, &admitted);
}

static ist_status find_width(const ist_field *field, const ist_state_options *options, uint64_t *out) {
    uint32_t found = 0;
    *out = isti_field_length(field);
    for (uint32_t k = 0; k < options->width_count; k++)
        if (options->widths[k].name && strcmp(options->widths[k].name, field->name) == 0) {
            *out = options->widths[k].width;
            found++;
        }
    if (field->role != IST_FIELD_ROWS)
        return found ? ist_fail(IST_INVALID_ARGUMENT, "it is no IST_ROWS field, so it takes no width")
                     : IST_OK;
    return found == 1 ? IST_OK
                      : ist_fail(IST_INVALID_ARGUMENT, "the options must give it one width, not %u", found);
}

/* Places a column at `*bytes`, and adds its own. */
static ist_status add_column(const ist_field *field, uint64_t slot_count, const ist_state_options *options,
                             size_t *bytes, column *out) {
    *out = (column){field, .offset = *bytes};
    IST_TRY(find_width(field, options, &out->width));
    size_t places = slot_count;
    if (field->role == IST_FIELD_ROWS && !isti_multiply(slot_count, out->width, &places))
        return ist_fail(IST_OUT_OF_MEMORY,
                        "no address space has room for %" PRIu64 " rows of %" PRIu64 " items", slot_count,
                        out->width);
    return isti_column_measure(field, places, bytes);
}

static ist_status set_up(ist_state *state, ist_resource *resource, const ist_state_options *options,
                         ist_stream *stream) {
    const ist_type *view = state->view;
    size_t bytes = 0;
    for (uint32_t k = 0; k < view->field_count; k++) {
        ist_status status = check_field(view, &view->fields[k], resource);
        if (status == IST_OK)
            status = add_column(&view->fields[k], state->slot_count, options, &bytes, &state->columns[k]);
        if (status != IST_OK)
            return ist_fail(status, "%s.%s: %s", view->name, view->fields[k].name, ist_last_error());
    }
    const column *named = NULL;
    for (uint32_t k = 0; k < options->width_count; k++)
        IST_TRY(find(state, options->widths[k].name, &named));
    IST_TRY(isti_storage_allocate(resource, bytes, stream, &state->storage));
    return options->leaves_unset ? IST_OK : ist_state_reset(state, stream);
}

ist_status ist_state_create(const ist_type *view, uint64_t slot_count, ist_resource *resource,
                            const ist_state_options *options, ist_stream *stream, ist_state **out) {
    ISTI_REQUIRE(view);
    ISTI_REQUIRE(resource);
    ISTI_REQUIRE(out);
    ist_state_options given = options ? *options : (ist_state_options){0};
    IST_TRY(ISTI_CHECK_RESERVED(&given, ist_state_options));
    if (given.width_count)
        ISTI_REQUIRE(given.widths);
    IST_TRY(isti_type_intern(view, &view));
    if (view->kind != IST_TYPE_STATE || !view->index)
        return ist_fail(IST_INVALID_ARGUMENT, "%s is no view of a state, with an id for its slots",
                        isti_title_of(view).text);
    if (slot_count > isti_id_limit(view->index))
        return ist_fail(IST_OVER_LIMIT, "%s cannot have %" PRIu64 " slots: %s counts to %" PRIu64, view->name,
                        slot_count, view->index->name, isti_id_limit(view->index));
    ist_space space = ist_resource_space(resource);
    IST_TRY(isti_storage_choose_own_stream(space, &stream));
    ist_state *state = isti_new(1, sizeof *state + view->field_count * sizeof(column), "a state");
    if (!state)
        return IST_OUT_OF_MEMORY;
    state->view = view;
    state->slot_count = slot_count;
    ist_status status = set_up(state, resource, &given, stream);
    if (status == IST_OK)
        *out = state;
    else
        ist_state_release(state);
    return status;
}

void ist_state_release(ist_state *state) {
    if (state)
        isti_storage_release(&state->storage, NULL);
    free(state);
}

uint64_t ist_state_slot_count(const ist_state *state) {
    return state->slot_count;
}

const ist_type *ist_state_type(const ist_state *state) {
    return state->view;
}

ist_resource *ist_state_resource(const ist_state *state) {
    return state->storage.resource;
}

/* References */

enum {
    COLUMN
};

static ist_status open_state(const ist_ref *ref, const isti_access *access, void *view) {
    const ist_state *state = ref->owner;
    if (access->view != state->view)
        return access->view->kind == IST_TYPE_STATE ? ist_type_check_equal(access->view, state->view)
                                                    : isti_ref_refuse(ref, access);
    void *block = state->storage.data;
    IST_TRY(isti_ref_reach(ref, access, state->storage.space, &block));
    for (const column *each = state->columns; each < state->columns + state->view->field_count; each++) {
        char *member = (char *)view + each->field->offset;
        isti_column_open(block, each->offset, state->slot_count, member);
        if (each->field->role == IST_FIELD_ROWS)
            memcpy(member + offsetof(rows, width), &each->width, sizeof each->width);
    }
    return IST_OK;
}

static ist_status open_column(const ist_ref *ref, const isti_access *access, void *view) {
    const ist_state *state = ref->owner;
    const column *c = &state->columns[ref->detail[COLUMN]];
    return isti_place_open(place_of(state, c, 0, state->slot_count), ref, access, view);
}

static ist_status mark_state(const ist_ref *ref, ist_stream *stream) {
    return isti_storage_mark(&((const ist_state *)ref->owner)->storage, stream);
}

/* An entry is a slot's items. */
static ist_status find_entries(const ist_ref *ref, const column *c, isti_extent *out) {
    const ist_state *state = ref->owner;
    if (c->width == 0 || c->width > UINT32_MAX)
        return ist_fail(IST_INVALID_ARGUMENT, "a part has 1 to %u components, and %s.%s has rows of %" PRIu64,
                        UINT32_MAX, state->view->name, c->field->name, c->width);
    *out = (isti_extent){ref->table->noun,
                         c->field->type,
                         .count = state->slot_count,
                         .stride = (ptrdiff_t)(c->width * c->field->type->bytes),
                         .offset = c->offset,
                         .block = state->storage.data,
                         .space = state->storage.space};
    memcpy(out->shape, c->field->shape, sizeof out->shape);
    if (c->field->role == IST_FIELD_ROWS)
        out->shape[0] = (uint32_t)c->width;
    return IST_OK;
}

static ist_status find_in_state(const ist_ref *ref, const char **path, isti_extent *out) {
    const ist_state *state = ref->owner;
    const ist_field *field = NULL;
    IST_TRY(isti_path_take_field(NOUN, state->view, path, &field));
    return find_entries(ref, &state->columns[field - state->view->fields], out);
}

static ist_status find_in_column(const ist_ref *ref, const char **path, isti_extent *out) {
    (void)path;
    return find_entries(ref, &((const ist_state *)ref->owner)->columns[ref->detail[COLUMN]], out);
}

static void outline_state(const ist_ref *ref, isti_text *sections) {
    isti_section_add((isti_section){{*ref}, .row = ((const ist_state *)ref->owner)->view}, sections);
}

ist_ref ist_state_ref(const ist_state *state) {
    static const isti_ref_table table = {NOUN, open_state, mark_state, find_in_state, outline_state};
    return (ist_ref){state ? &table : NULL, (void *)state};
}

ist_ref ist_state_column_ref(const ist_state *state, const char *name) {
    static const isti_ref_table table = {"the column", open_column, mark_state, find_in_column};
    const column *c = NULL;
    if (!state)
        return (ist_ref){0};
    if (find(state, name, &c) != IST_OK)
        return isti_ref_to_unknown(name);
    return (ist_ref){&table, (void *)state, NULL, {[COLUMN] = (uint64_t)(c - state->columns)}};
}

/* Items in and out */

ist_status ist_state_reset(ist_state *state, ist_stream *stream) {
    ISTI_REQUIRE(state);
    IST_TRY(isti_storage_choose_own_stream(state->storage.space, &stream));
    for (uint32_t k = 0; k < state->view->field_count; k++) {
        isti_place all = place_of(state, &state->columns[k], 0, state->slot_count);
        IST_TRY(isti_storage_fill(all.storage, all.offset, all.item, NULL, all.count, stream));
    }
    return IST_OK;
}

ist_status ist_state_column_width(const ist_state *state, const char *name, uint64_t *out) {
    ISTI_REQUIRE(state);
    ISTI_REQUIRE(out);
    const column *c = NULL;
    IST_TRY(find(state, name, &c));
    *out = c->width;
    return IST_OK;
}

static ist_status find_slots(const ist_state *state, const char *name, uint64_t first, uint64_t count,
                             isti_place *out) {
    const column *c = NULL;
    IST_TRY(find(state, name, &c));
    IST_TRY(isti_check_slice(NOUN, state->slot_count, "slots", first, count));
    *out = place_of(state, c, first, count);
    return IST_OK;
}

ist_status ist_state_write_column(ist_state *state, const char *name, uint64_t first, const ist_type *item,
                                  const void *items, uint64_t count, ist_stream *stream) {
    ISTI_REQUIRE(state);
    isti_place place;
    IST_TRY(find_slots(state, name, first, count, &place));
    return isti_place_write(place, item, items, stream);
}

ist_status ist_state_read_column(const ist_state *state, const char *name, uint64_t first, uint64_t count,
                                 ist_stream *stream, const ist_type *item, void *items) {
    ISTI_REQUIRE(state);
    isti_place place;
    IST_TRY(find_slots(state, name, first, count, &place));
    return isti_place_read(place, stream, item, items);
}

ist_status ist_state_fill_column(ist_state *state, const char *name, const ist_type *item, const void *value,
                                 ist_stream *stream) {
    ISTI_REQUIRE(state);
    isti_place place;
    IST_TRY(find_slots(state, name, 0, state->slot_count, &place));
    return isti_place_fill(place, item, value, stream);
}
