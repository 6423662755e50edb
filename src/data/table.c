/* A table's life, its capacity, and its rows as records. */
#include "data/table.h"

#include "base/failure.h"
#include "data/transpose.h"

#include <inttypes.h>
#include <stdlib.h>

#define NOUN ISTI_TABLE_NOUN

uint64_t ist_table_count(const ist_table *table) {
    return table->count;
}

uint64_t ist_table_capacity(const ist_table *table) {
    return table->capacity;
}

ist_resource *ist_table_resource(const ist_table *table) {
    return table->storage.resource;
}

const ist_type *ist_table_type(const ist_table *table) {
    return table->type;
}

const ist_type *ist_table_row_type(const ist_table *table) {
    return table->row;
}

/* Sets rows to a record in host memory, or to the blank one for null. */
static ist_status fill_rows(const ist_table *table, const char *value, uint64_t first, uint64_t count,
                            ist_stream *stream) {
    size_t next = table->head_bytes;
    for (uint32_t k = 0; k < table->row->field_count; k++) {
        const ist_field *field = &table->row->fields[k];
        size_t offset = isti_column_place(field, table->capacity, &next);
        size_t width = isti_column_width(field);
        if (value)
            IST_TRY(isti_storage_repeat(&table->storage, offset + first * width, value + field->offset, width,
                                        count, stream));
        else
            IST_TRY(isti_column_fill(&table->storage, offset, field, NULL, first, count, stream));
    }
    return IST_OK;
}

/* Creation */

static ist_status admit(ist_table *table, const ist_type *type, const ist_resource *resource) {
    IST_TRY(isti_type_intern(type, &table->type));
    type = table->type;
    table->row = type->kind == IST_TYPE_TABLE ? type->item : type;
    if (!table->row || table->row->kind != IST_TYPE_RECORD)
        return ist_fail(IST_INVALID_ARGUMENT, "a table's rows are records, and %s is none",
                        isti_title_of(table->row ? table->row : type).text);
    IST_TRY(isti_storage_admit(resource, table->row, &table->row));
    table->member_count = type == table->row ? 0 : type->field_count;
    if (table->member_count)
        IST_TRY(isti_table_check_view(type));
    table->members = isti_new(2 * (size_t)table->member_count, sizeof *table->members, "a table");
    table->columns = isti_new(table->member_count, sizeof *table->columns, "a table");
    if (!table->members || !table->columns)
        return IST_OUT_OF_MEMORY;
    size_t end = sizeof(ist_tally);
    for (uint32_t k = 0; k < table->member_count; k++) {
        const ist_type *item = NULL;
        IST_TRY(isti_storage_admit(resource, type->fields[k].type, &item));
        if (type->fields[k].role == IST_FIELD_JAGGED) {
            table->members[k].jagged.item = item;
        } else {
            table->members[k].offset = isti_align_up(end, item->alignment);
            end = table->members[k].offset + item->bytes;
        }
    }
    table->head_bytes = isti_align_up(end, ISTI_STORAGE_ALIGNMENT);
    return IST_OK;
}

static ist_status set_up(ist_table *table, const ist_type *type, ist_resource *resource, uint64_t capacity,
                         ist_stream *stream) {
    IST_TRY(admit(table, type, resource));
    IST_TRY(isti_storage_choose_own_stream(ist_resource_space(resource), &stream));
    IST_TRY(isti_table_allocate(table, resource, capacity, stream));
    for (uint32_t k = 0; k < table->member_count; k++) {
        const isti_table_member *member = &table->members[k];
        if (member->jagged.item)
            IST_TRY(isti_storage_zero(&table->storage, member->jagged.offsets_at, sizeof(int64_t), stream));
        else
            IST_TRY(isti_storage_fill(&table->storage, member->offset, table->type->fields[k].type, NULL, 1,
                                      stream));
    }
    isti_table_publish(table);
    return IST_OK;
}

static ist_status hand_over(ist_status status, ist_table *table, ist_table **out) {
    if (status == IST_OK)
        *out = table;
    else
        ist_table_release(table);
    return status;
}

ist_status ist_table_create(const ist_type *type, uint64_t capacity, ist_resource *resource,
                            ist_stream *stream, ist_table **out) {
    ISTI_REQUIRE(type);
    ISTI_REQUIRE(resource);
    ISTI_REQUIRE(out);
    ist_table *table = isti_new(1, sizeof *table, "a table");
    if (!table)
        return IST_OUT_OF_MEMORY;
    return hand_over(set_up(table, type, resource, capacity, stream), table, out);
}

ist_status ist_table_upload(ist_device *device, const ist_type *row, const void *rows, uint64_t count,
                            ist_stream *stream, ist_table **out) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(out);
    ist_resource *resource = NULL;
    ist_table *table = NULL;
    IST_TRY(ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &resource));
    ist_status status = ist_table_create(row, count, resource, isti_stream_on(device, stream), &table);
    ist_resource_release(resource);
    if (status == IST_OK)
        status = ist_table_append(table, row, rows, count, stream);
    return hand_over(status, table, out);
}

void ist_table_release(ist_table *table) {
    if (!table)
        return;
    isti_storage_release(&table->storage, NULL);
    free(table->columns);
    free(table->members);
    free(table);
}

/* Changing the count or the capacity */

/* Takes the `least` capacity if the one that is `wanted` does not fit. */
static ist_status move_block(isti_table_change *c, uint64_t least, uint64_t wanted) {
    const isti_storage *storage = &c->table->storage;
    if (c->table->count || c->table->member_count)
        IST_TRY(isti_storage_check_may_move(storage, c->stream));
    ist_status status = isti_table_allocate(&c->next, storage->resource, wanted, c->stream);
    if (status == IST_OUT_OF_MEMORY && least < wanted)
        status = isti_table_allocate(&c->next, storage->resource, least, c->stream);
    return status == IST_OK ? isti_table_copy_block(c->table, NULL, c->stream, &c->next) : status;
}

static ist_status make_room(isti_table_change *c, uint64_t count) {
    uint64_t capacity = c->table->capacity, roomy = isti_min(capacity + capacity / 2, IST_TABLE_MAX_ROWS);
    return count <= capacity ? IST_OK : move_block(c, count, isti_max(count, roomy));
}

static ist_status end_with_count(isti_table_change *c, ist_status status, uint64_t count) {
    return isti_table_end(c, status == IST_OK ? isti_table_set_count(&c->next, count, c->stream) : status);
}

static ist_status set_capacity(ist_table *table, uint64_t capacity, ist_stream *stream) {
    isti_table_change c;
    IST_TRY(isti_table_begin(table, table->storage.space, stream, &c));
    return capacity == table->capacity ? IST_OK : isti_table_end(&c, move_block(&c, capacity, capacity));
}

ist_status ist_table_reserve(ist_table *table, uint64_t capacity, ist_stream *stream) {
    ISTI_REQUIRE(table);
    return set_capacity(table, isti_max(capacity, table->capacity), stream);
}

ist_status ist_table_shrink(ist_table *table, ist_stream *stream) {
    ISTI_REQUIRE(table);
    return set_capacity(table, table->count, stream);
}

ist_status ist_table_resize(ist_table *table, uint64_t count, const ist_resize_options *options,
                            ist_stream *stream) {
    ISTI_REQUIRE(table);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_resize_options));
    isti_table_change c;
    IST_TRY(isti_table_begin(table, table->storage.space, stream, &c));
    ist_status status = make_room(&c, count);
    if (status == IST_OK && count > table->count && !(options && options->leaves_unset))
        status = fill_rows(&c.next, NULL, table->count, count - table->count, c.stream);
    return end_with_count(&c, status, count);
}

/* Jagged columns are overwritten only by a single transfer, so that a failure cannot leave them half set. */
static bool can_take_in_place(const ist_table *destination, const ist_table *source) {
    for (uint32_t k = 0; k < source->member_count; k++)
        if (source->members[k].jagged.item)
            return isti_table_is_laid_out_alike(source, destination) && isti_table_is_dense(source);
    return source->count <= destination->capacity;
}

ist_status ist_table_copy(const ist_table *source, ist_stream *stream, ist_table *destination) {
    ISTI_REQUIRE(source);
    ISTI_REQUIRE(destination);
    IST_TRY(isti_table_check_type(destination, source->type));
    IST_TRY(isti_table_check_appending(source, false));
    isti_table_change c;
    IST_TRY(isti_table_begin(destination, source->storage.space, stream, &c));
    if (source == destination)
        return IST_OK;
    c.next.count = source->count;
    memcpy(c.next.members, source->members, source->member_count * sizeof *source->members);
    if (!can_take_in_place(destination, source))
        IST_TRY(isti_table_allocate(&c.next, destination->storage.resource,
                                    isti_table_is_dense(source) ? source->capacity : source->count,
                                    c.stream));
    return isti_table_end(&c, isti_table_copy_block(source, NULL, c.stream, &c.next));
}

/* Rows in and out */

static isti_transposition rows_of(const ist_table *table, uint64_t first, const void *records, uint64_t count,
                                  ist_space space) {
    return (isti_transposition){.row = table->row,
                                .storage = &table->storage,
                                .offset = table->head_bytes,
                                .capacity = table->capacity,
                                .first = first,
                                .count = count,
                                .records = (char *)records,
                                .space = space};
}

ist_status ist_table_append(ist_table *table, const ist_type *row, const void *rows, uint64_t count,
                            ist_stream *stream) {
    ISTI_REQUIRE(table);
    ist_space space;
    IST_TRY(isti_storage_find_items(NOUN, table->row, row, rows, count, &space));
    isti_table_change c;
    IST_TRY(isti_table_begin(table, space, stream, &c));
    uint64_t total = table->count + count;
    ist_status status = make_room(&c, total);
    if (status == IST_OK)
        status = isti_transpose(rows_of(&c.next, table->count, rows, count, space), c.stream);
    return end_with_count(&c, status, total);
}

static ist_status convert(const ist_table *table, uint64_t first, const ist_type *row, const void *rows,
                          uint64_t count, bool is_read, ist_stream *stream) {
    ist_space space;
    IST_TRY(isti_table_check_rows(table, first, count));
    IST_TRY(isti_storage_find_items(NOUN, table->row, row, rows, count, &space));
    IST_TRY(isti_storage_choose_stream(table->storage.space, space, &stream));
    isti_transposition work = rows_of(table, first, rows, count, space);
    work.is_to_records = is_read;
    return isti_transpose(work, stream);
}

ist_status ist_table_write(ist_table *table, uint64_t first, const ist_type *row, const void *rows,
                           uint64_t count, ist_stream *stream) {
    ISTI_REQUIRE(table);
    return convert(table, first, row, rows, count, false, stream);
}

ist_status ist_table_read(const ist_table *table, uint64_t first, uint64_t count, ist_stream *stream,
                          const ist_type *row, void *rows) {
    ISTI_REQUIRE(table);
    return convert(table, first, row, rows, count, true, stream);
}

ist_status ist_table_fill(ist_table *table, const ist_type *row, const void *value, ist_stream *stream) {
    ISTI_REQUIRE(table);
    ISTI_REQUIRE(value);
    IST_TRY(isti_type_check_items(NOUN, table->row, row));
    IST_TRY(isti_storage_choose_own_stream(table->storage.space, &stream));
    return fill_rows(table, value, 0, table->count, stream);
}

/* Rows that kernels append */

ist_status ist_table_begin_appends(ist_table *table, ist_stream *stream) {
    ISTI_REQUIRE(table);
    IST_TRY(isti_table_check_appending(table, false));
    IST_TRY(isti_storage_choose_own_stream(table->storage.space, &stream));
    IST_TRY(
        isti_storage_repeat(&table->storage, 0, &(ist_tally){table->count}, sizeof(ist_tally), 1, stream));
    table->is_appending = true;
    return IST_OK;
}

ist_status ist_table_read_tally(const ist_table *table, ist_stream *stream, ist_tally *tally) {
    ISTI_REQUIRE(table);
    ISTI_REQUIRE(tally);
    IST_TRY(isti_table_check_appending(table, true));
    IST_TRY(isti_begin_output(&table->storage, tally, sizeof *tally, &stream));
    return isti_storage_read(&table->storage, 0, sizeof *tally, stream, tally);
}

ist_status ist_table_end_appends(ist_table *table, ist_stream *stream) {
    ISTI_REQUIRE(table);
    ist_tally tally = {0};
    IST_TRY(isti_storage_choose_own_stream(table->storage.space, &stream));
    IST_TRY(ist_table_read_tally(table, stream, &tally));
    uint64_t count = ist_tally_count(tally);
    bool is_sound = count >= table->count && count <= table->capacity;
    if (is_sound)
        IST_TRY(isti_table_set_count(table, count, stream));
    isti_table_publish(table);
    table->is_appending = false;
    if (!is_sound)
        return ist_fail(IST_BAD_DATA,
                        NOUN " has %" PRIu64 " rows and room for %" PRIu64 ", but its tally counts %" PRIu64
                             "; does the stream follow ist_table_begin_appends?",
                        table->count, table->capacity, count);
    if (ist_tally_overflowed(tally))
        return ist_fail(IST_OVER_LIMIT,
                        NOUN " of %s overflowed: it has room for %" PRIu64 " rows, and needed %" PRIu64,
                        table->row->name, table->capacity, tally.needed);
    return IST_OK;
}
