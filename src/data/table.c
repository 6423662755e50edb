/* A table's life, its capacity, and its rows as records. */
#include "data/table.h"

#include "base/failure.h"
#include "data/transpose.h"
#include "device/raw.h"

#include <inttypes.h>
#include <stdlib.h>

#define NOUN ISTI_TABLE_NOUN

/* Unused room up to this size costs less to copy than another transfer does to start. */
#define CHEAP_BYTES (64 << 10)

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

ist_status isti_table_check_rows(const ist_table *table, uint64_t first, uint64_t count) {
    if (first > table->count || count > table->count - first)
        return ist_fail(IST_INVALID_ARGUMENT,
                        NOUN " has %" PRIu64 " rows, so not %" PRIu64 " from index %" PRIu64, table->count,
                        count, first);
    return IST_OK;
}

static ist_status check_not_appending(const ist_table *table) {
    if (table->is_appending)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "kernels may be appending to " NOUN "; call ist_table_end_appends first");
    return IST_OK;
}

ist_status isti_table_check_appending(const ist_table *table) {
    if (!table->is_appending)
        return ist_fail(IST_INVALID_ARGUMENT, NOUN " takes no appends before ist_table_begin_appends");
    return IST_OK;
}

/* Blocks */

/* Gives the table a new block, and forgets the one that it had. */
static ist_status allocate(ist_table *table, ist_resource *resource, uint64_t capacity, ist_stream *stream) {
    if (capacity > IST_TABLE_MAX_ROWS)
        return ist_fail(IST_OVER_LIMIT, "a table holds at most %d rows, not %" PRIu64, IST_TABLE_MAX_ROWS,
                        capacity);
    size_t bytes = table->head_bytes;
    isti_storage fresh;
    for (uint32_t k = 0; k < table->row->field_count; k++)
        IST_TRY(isti_column_measure(&table->row->fields[k], capacity, &bytes));
    IST_TRY(isti_storage_allocate(resource, bytes, stream, &fresh));
    table->storage = fresh;
    table->capacity = capacity;
    return IST_OK;
}

static bool is_cheap_to_copy_whole(const ist_table *table) {
    uint64_t spare = table->capacity - table->count;
    return spare <= table->count || spare * table->row->bytes <= CHEAP_BYTES;
}

static ist_status copy_block(const ist_table *source, ist_stream *stream, const ist_table *destination) {
    const isti_storage *from = &source->storage, *to = &destination->storage;
    if (source->capacity == destination->capacity && is_cheap_to_copy_whole(source))
        return isti_storage_copy(from, 0, from->bytes, stream, to, 0);
    if (source->member_count)
        IST_TRY(isti_storage_copy(from, 0, source->head_bytes, stream, to, 0));
    size_t next_from = source->head_bytes, next_to = next_from;
    for (uint32_t k = 0; k < source->row->field_count; k++) {
        const ist_field *field = &source->row->fields[k];
        IST_TRY(isti_storage_copy(from, isti_column_place(field, source->capacity, &next_from),
                                  source->count * isti_column_width(field), stream, to,
                                  isti_column_place(field, destination->capacity, &next_to)));
    }
    return IST_OK;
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
    table->members = isti_new(table->member_count, sizeof *table->members, "a table");
    if (!table->members)
        return IST_OUT_OF_MEMORY;
    size_t end = sizeof(ist_tally);
    for (uint32_t k = 0; k < table->member_count; k++) {
        const ist_type *item = NULL;
        IST_TRY(isti_storage_admit(resource, type->fields[k].type, &item));
        table->members[k].offset = isti_align_up(end, item->alignment);
        end = table->members[k].offset + item->bytes;
    }
    table->head_bytes = isti_align_up(end, ISTI_STORAGE_ALIGNMENT);
    return IST_OK;
}

static ist_status set_up(ist_table *table, const ist_type *type, ist_resource *resource, uint64_t capacity,
                         ist_stream *stream) {
    IST_TRY(admit(table, type, resource));
    IST_TRY(isti_storage_choose_stream(ist_resource_space(resource), ist_resource_space(resource), &stream));
    IST_TRY(allocate(table, resource, capacity, stream));
    for (uint32_t k = 0; k < table->member_count; k++)
        IST_TRY(isti_storage_fill(&table->storage, table->members[k].offset, table->type->fields[k].type,
                                  NULL, 1, stream));
    return IST_OK;
}

static ist_status hand_over(ist_status status, ist_table *table, ist_table **out) {
    if (status == IST_OK)
        *out = table;
    else
        ist_table_release(table);
    return status;
}

ist_status ist_table_create(const ist_type *type, ist_resource *resource, uint64_t capacity,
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
    ist_status status = ist_table_create(row, resource, count, stream, &table);
    ist_resource_release(resource);
    if (status == IST_OK)
        status = ist_table_append(table, row, rows, count, stream);
    return hand_over(status, table, out);
}

void ist_table_release(ist_table *table) {
    if (!table)
        return;
    isti_storage_release(&table->storage, NULL);
    free(table->members);
    free(table);
}

/* Changing the count or the capacity */

/* A change that takes effect only if all its steps succeed. `next` shares what has not been replaced. */
typedef struct change {
    ist_table *table;
    ist_stream *stream;
    ist_table next;
} change;

static ist_status begin(ist_table *table, ist_space other, ist_stream *stream, change *out) {
    *out = (change){table, stream, *table};
    IST_TRY(check_not_appending(table));
    return isti_storage_choose_stream(table->storage.space, other, &out->stream);
}

static ist_status replace_block(change *c, uint64_t capacity) {
    return allocate(&c->next, c->table->storage.resource, capacity, c->stream);
}

/* Takes less than the usual growth if only that fits. */
static ist_status make_room(change *c, uint64_t count) {
    uint64_t capacity = c->table->capacity, roomy = isti_min(capacity + capacity / 2, IST_TABLE_MAX_ROWS);
    if (count <= capacity)
        return IST_OK;
    ist_status status = replace_block(c, isti_max(count, roomy));
    if (status == IST_OUT_OF_MEMORY && count < roomy)
        status = replace_block(c, count);
    return status == IST_OK ? copy_block(c->table, c->stream, &c->next) : status;
}

static ist_status end(change *c, ist_status status, uint64_t count) {
    if (c->next.storage.data != c->table->storage.data)
        isti_storage_release(status == IST_OK ? &c->table->storage : &c->next.storage, c->stream);
    if (status == IST_OK) {
        *c->table = c->next;
        c->table->count = count;
    }
    return status;
}

static ist_status set_capacity(ist_table *table, uint64_t capacity, ist_stream *stream) {
    change c;
    IST_TRY(begin(table, table->storage.space, stream, &c));
    if (capacity == table->capacity)
        return IST_OK;
    IST_TRY(replace_block(&c, capacity));
    return end(&c, copy_block(table, c.stream, &c.next), table->count);
}

ist_status ist_table_reserve(ist_table *table, uint64_t capacity, ist_stream *stream) {
    ISTI_REQUIRE(table);
    return set_capacity(table, isti_max(capacity, table->capacity), stream);
}

ist_status ist_table_shrink(ist_table *table, ist_stream *stream) {
    ISTI_REQUIRE(table);
    return set_capacity(table, table->count, stream);
}

ist_status ist_table_resize(ist_table *table, uint64_t count, const ist_table_resize_options *options,
                            ist_stream *stream) {
    ISTI_REQUIRE(table);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_table_resize_options));
    change c;
    IST_TRY(begin(table, table->storage.space, stream, &c));
    ist_status status = make_room(&c, count);
    if (status == IST_OK && count > table->count && !(options && options->leaves_unset))
        status = fill_rows(&c.next, NULL, table->count, count - table->count, c.stream);
    return end(&c, status, count);
}

ist_status ist_table_copy(const ist_table *source, ist_stream *stream, ist_table *destination) {
    ISTI_REQUIRE(source);
    ISTI_REQUIRE(destination);
    IST_TRY(isti_table_check_type(destination, source->type));
    IST_TRY(check_not_appending(source));
    change c;
    IST_TRY(begin(destination, source->storage.space, stream, &c));
    if (source == destination)
        return IST_OK;
    if (source->count > destination->capacity)
        IST_TRY(replace_block(&c, is_cheap_to_copy_whole(source) ? source->capacity : source->count));
    return end(&c, copy_block(source, c.stream, &c.next), source->count);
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
    change c;
    IST_TRY(begin(table, space, stream, &c));
    uint64_t total = table->count + count;
    ist_status status = make_room(&c, total);
    if (status == IST_OK)
        status = isti_transpose(rows_of(&c.next, table->count, rows, count, space), c.stream);
    return end(&c, status, total);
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
    IST_TRY(isti_storage_choose_stream(table->storage.space, table->storage.space, &stream));
    return fill_rows(table, value, 0, table->count, stream);
}

/* Rows that kernels append */

ist_status ist_table_begin_appends(ist_table *table, ist_stream *stream) {
    ISTI_REQUIRE(table);
    IST_TRY(check_not_appending(table));
    IST_TRY(isti_storage_choose_stream(table->storage.space, table->storage.space, &stream));
    IST_TRY(
        isti_storage_repeat(&table->storage, 0, &(ist_tally){table->count}, sizeof(ist_tally), 1, stream));
    table->is_appending = true;
    return IST_OK;
}

ist_status ist_table_read_tally(const ist_table *table, ist_stream *stream, ist_tally *tally) {
    ISTI_REQUIRE(table);
    ISTI_REQUIRE(tally);
    ist_space space;
    IST_TRY(isti_table_check_appending(table));
    IST_TRY(isti_raw_check_range(tally, sizeof *tally, "tally", &space));
    IST_TRY(isti_storage_choose_stream(table->storage.space, space, &stream));
    return isti_storage_read(&table->storage, 0, sizeof *tally, stream, tally);
}

ist_status ist_table_end_appends(ist_table *table, ist_stream *stream, uint64_t *needed) {
    ISTI_REQUIRE(table);
    ist_tally tally = {0};
    IST_TRY(ist_table_read_tally(table, stream, &tally));
    table->is_appending = false;
    if (needed)
        *needed = tally.needed;
    if (ist_tally_overflowed(tally) || tally.needed > table->capacity)
        return ist_fail(IST_OVER_LIMIT,
                        NOUN " of %s overflowed: it has room for %" PRIu64 " rows, and needed %" PRIu64,
                        table->row->name, table->capacity, tally.needed);
    table->count = tally.needed;
    return IST_OK;
}
