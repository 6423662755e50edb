/* A table's jagged columns. */
#include "data/table.h"

#include "base/failure.h"
#include "data/rows.h"

#include <inttypes.h>

/* Changing the count */

static ist_status cut(const ist_table *table, uint64_t count, ist_stream *stream,
                      isti_jagged_layout *jagged) {
    if (count == 0) {
        jagged->capacity = 0;
        return IST_OK;
    }
    return isti_storage_read(&table->storage, jagged->offsets_at + count * sizeof(int64_t), sizeof(int64_t),
                             stream, &jagged->capacity);
}

static ist_status extend(const ist_table *table, uint64_t count, ist_stream *stream,
                         const isti_jagged_layout *jagged) {
    uint64_t added = count - table->count;
    IST_TRY(isti_storage_repeat(&table->storage, jagged->offsets_at + (table->count + 1) * sizeof(int64_t),
                                &jagged->capacity, sizeof(int64_t), added, stream));
    return isti_storage_zero(&table->storage, jagged->tallies_at + table->count * sizeof(ist_tally),
                             jagged->is_resizable ? added * sizeof(ist_tally) : 0, stream);
}

ist_status isti_table_set_count(ist_table *table, uint64_t count, ist_stream *stream) {
    for (uint32_t k = 0; k < table->member_count; k++) {
        isti_jagged_layout *jagged = &table->members[k].jagged;
        if (jagged->item)
            IST_TRY(count < table->count ? cut(table, count, stream, jagged)
                                         : extend(table, count, stream, jagged));
    }
    table->count = count;
    return IST_OK;
}

void isti_table_publish(ist_table *table) {
    for (uint32_t k = 0; k < table->member_count; k++) {
        table->columns[k] = (ist_jagged){table->members[k].jagged, table->storage, .is_column = true};
        table->columns[k].layout.row_count = table->count;
    }
}

/* By name */

/* Null if there is none. */
static isti_jagged_layout *find(const ist_table *table, const char *name) {
    const ist_field *field = isti_table_find(table->type, IST_FIELD_JAGGED, name);
    return field ? &table->members[field - table->type->fields].jagged : NULL;
}

static ist_status refuse_name(const char *name) {
    return isti_table_refuse_name("jagged column", name);
}

static ist_status check_row_count(const ist_table *table, const char *name, uint64_t count) {
    if (count != table->count)
        return ist_fail(IST_INVALID_ARGUMENT,
                        ISTI_TABLE_NOUN " has %" PRIu64
                                        " rows, so its jagged column '%s' cannot have %" PRIu64,
                        table->count, name, count);
    return IST_OK;
}

/* Moves the rest of the table to a block that suits one of the change's jagged columns, which is left unset.
 */
static ist_status make_way(isti_table_change *c, const isti_jagged_layout *jagged) {
    IST_TRY(isti_table_allocate(&c->next, c->table->storage.resource, c->table->capacity, c->stream));
    return isti_table_copy_block(c->table, jagged, c->stream, &c->next);
}

static ist_status shape(isti_table_change *c, const isti_jagged_layout *jagged, const isti_storage *offsets,
                        bool leaves_unset) {
    const isti_storage *storage = &c->next.storage;
    IST_TRY(make_way(c, jagged));
    isti_jagged_layout counted = *jagged;
    counted.row_count = c->table->count;
    IST_TRY(isti_jagged_set_rows(&counted, offsets, c->stream, storage));
    return isti_storage_fill(storage, jagged->items_at, jagged->item, NULL,
                             leaves_unset ? 0 : jagged->capacity, c->stream);
}

ist_status ist_table_shape_jagged(ist_table *table, const char *name, ist_rows rows,
                                  const ist_jagged_options *options, ist_stream *stream) {
    static const ist_jagged_options defaults;
    ISTI_REQUIRE(table);
    ISTI_REQUIRE(name);
    if (!options)
        options = &defaults;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_jagged_options));
    ist_space of_rows;
    isti_table_change c;
    IST_TRY(isti_rows_find(rows, table->storage.space, &of_rows));
    IST_TRY(isti_table_begin(table, of_rows, stream, &c));
    isti_jagged_layout *jagged = find(&c.next, name);
    if (!jagged)
        return refuse_name(name);
    IST_TRY(check_row_count(table, name, rows.count));
    isti_storage offsets;
    jagged->is_resizable = options->is_resizable;
    IST_TRY(isti_rows_sum(rows, of_rows, c.stream, &offsets, &jagged->capacity));
    ist_status status = shape(&c, jagged, &offsets, options->leaves_unset);
    isti_storage_release(&offsets, c.stream);
    return isti_table_end(&c, status);
}

ist_status ist_table_write_jagged(ist_table *table, const char *name, const ist_jagged *source,
                                  ist_stream *stream) {
    ISTI_REQUIRE(table);
    ISTI_REQUIRE(name);
    ISTI_REQUIRE(source);
    isti_table_change c;
    IST_TRY(isti_table_begin(table, source->storage.space, stream, &c));
    isti_jagged_layout *jagged = find(&c.next, name);
    if (!jagged)
        return refuse_name(name);
    IST_TRY(isti_type_check_items("the jagged column", jagged->item, source->layout.item));
    IST_TRY(check_row_count(table, name, source->layout.row_count));
    *jagged = source->layout;
    ist_status status = make_way(&c, jagged);
    if (status == IST_OK)
        status = isti_jagged_copy_rows(&source->layout, &source->storage, table->count, c.stream, jagged,
                                       &c.next.storage);
    return isti_table_end(&c, status);
}

ist_status ist_table_find_jagged(const ist_table *table, const char *name, ist_jagged **out) {
    ISTI_REQUIRE(table);
    ISTI_REQUIRE(name);
    ISTI_REQUIRE(out);
    const ist_field *field = isti_table_find(table->type, IST_FIELD_JAGGED, name);
    if (!field)
        return refuse_name(name);
    *out = &table->columns[field - table->type->fields];
    return IST_OK;
}
