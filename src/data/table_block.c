/* A table's block: making it, copying it, and replacing it all at once. */
#include "data/table.h"

#include <inttypes.h>

/* Unused room up to this size costs less to copy than another transfer does to start. */
#define CHEAP_BYTES (64 << 10)

ist_status isti_table_check_appending(const ist_table *table, bool is_expected) {
    if (table->is_appending == is_expected)
        return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT, ISTI_TABLE_NOUN " %s",
                    is_expected ? "takes no appends before ist_table_begin_appends"
                                : "is taking appends; call ist_table_end_appends first");
}

ist_status isti_table_begin(ist_table *table, ist_space other, ist_stream *stream, isti_table_change *out) {
    *out = (isti_table_change){table, stream, *table};
    out->next.members = table->members + table->member_count;
    memcpy(out->next.members, table->members, table->member_count * sizeof *table->members);
    IST_TRY(isti_table_check_appending(table, false));
    return isti_storage_choose_stream(table->storage.space, other, &out->stream);
}

ist_status isti_table_end(isti_table_change *change, ist_status status) {
    ist_table *table = change->table, *next = &change->next;
    if (next->storage.data != table->storage.data)
        isti_storage_replace(&table->storage, status, &next->storage, change->stream);
    if (status == IST_OK) {
        table->count = next->count;
        table->capacity = next->capacity;
        memcpy(table->members, next->members, table->member_count * sizeof *table->members);
        isti_table_publish(table);
    }
    return status;
}

ist_status isti_table_allocate(ist_table *table, ist_resource *resource, uint64_t capacity,
                               ist_stream *stream) {
    if (capacity > IST_TABLE_MAX_ROWS)
        return ist_fail(IST_OVER_LIMIT, "a table holds at most %d rows, not %" PRIu64, IST_TABLE_MAX_ROWS,
                        capacity);
    size_t bytes = table->head_bytes;
    for (uint32_t k = 0; k < table->row->field_count; k++)
        IST_TRY(isti_column_measure(&table->row->fields[k], capacity, &bytes));
    for (uint32_t k = 0; k < table->member_count; k++) {
        isti_jagged_layout *jagged = &table->members[k].jagged;
        if (!jagged->item)
            continue;
        jagged->row_count = capacity;
        IST_TRY(isti_jagged_lay_out(jagged, bytes));
        bytes = jagged->end;
    }
    isti_storage fresh;
    IST_TRY(isti_storage_allocate(resource, bytes, stream, &fresh));
    table->storage = fresh;
    table->capacity = capacity;
    return IST_OK;
}

bool isti_table_is_dense(const ist_table *table) {
    uint64_t spare = table->capacity - table->count;
    return spare <= table->count || spare * table->row->bytes <= CHEAP_BYTES;
}

bool isti_table_is_laid_out_alike(const ist_table *a, const ist_table *b) {
    bool is_alike = a->capacity == b->capacity;
    for (uint32_t k = 0; is_alike && k < a->member_count; k++)
        is_alike = a->members[k].jagged.items_at == b->members[k].jagged.items_at &&
                   a->members[k].jagged.end == b->members[k].jagged.end;
    return is_alike;
}

ist_status isti_table_copy_block(const ist_table *source, const isti_jagged_layout *left_out,
                                 ist_stream *stream, const ist_table *destination) {
    const isti_storage *from = &source->storage, *to = &destination->storage;
    if (isti_table_is_laid_out_alike(source, destination) && isti_table_is_dense(source))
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
    for (uint32_t k = 0; k < source->member_count; k++) {
        const isti_jagged_layout *jagged = &destination->members[k].jagged;
        if (jagged->item && jagged != left_out)
            IST_TRY(
                isti_jagged_copy_rows(&source->members[k].jagged, from, source->count, stream, jagged, to));
    }
    return IST_OK;
}
