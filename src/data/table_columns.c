/* A table's columns and values, by name. */
#include "data/table.h"

#include "base/failure.h"

#include <stdio.h>

const ist_field *isti_table_find(const ist_type *type, ist_field_role role, const char *name) {
    for (const ist_field *field = type->fields; field < type->fields + type->field_count; field++)
        if (field->role == role && strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

size_t isti_table_column_offset(const ist_table *table, const ist_field *field) {
    return table->head_bytes + isti_column_offset(table->row->fields, field, table->capacity);
}

ist_status isti_table_refuse_name(const char *what, const char *name) {
    ist_fail(IST_INVALID_ARGUMENT, ISTI_TABLE_NOUN " has no %s '%.255s'", what, name);
    return IST_INVALID_ARGUMENT;
}

void *ist_table_column_data(const ist_table *table, const char *name) {
    const ist_field *field = name ? isti_table_find(table->row, IST_FIELD_VALUE, name) : NULL;
    return field && table->capacity ? table->storage.data + isti_table_column_offset(table, field) : NULL;
}

typedef struct place {
    isti_place items;
    char subject[IST_TYPE_MAX_NAME_BYTES + 16];
} place;

static ist_status find_column(const ist_table *table, const char *name, uint64_t first, uint64_t count,
                              place *out) {
    const ist_field *field = isti_table_find(table->row, IST_FIELD_VALUE, name);
    if (!field)
        return isti_table_refuse_name("column", name);
    IST_TRY(isti_table_check_rows(table, first, count));
    snprintf(out->subject, sizeof out->subject, "the column '%s'", name);
    size_t offset = isti_table_column_offset(table, field) + first * isti_column_width(field);
    out->items =
        (isti_place){out->subject, &table->storage, field->type, offset, count * isti_field_length(field)};
    return IST_OK;
}

static ist_status find_value(const ist_table *table, const char *name, place *out) {
    const ist_field *field = table->member_count ? isti_table_find(table->type, IST_FIELD_VALUE, name) : NULL;
    if (!field)
        return isti_table_refuse_name("value", name);
    snprintf(out->subject, sizeof out->subject, "the value '%s'", name);
    size_t offset = table->members[field - table->type->fields].offset;
    out->items = (isti_place){out->subject, &table->storage, field->type, offset, 1};
    return IST_OK;
}

ist_status ist_table_write_column(ist_table *table, const char *name, uint64_t first, const ist_type *item,
                                  const void *items, uint64_t count, ist_stream *stream) {
    ISTI_REQUIRE(table);
    ISTI_REQUIRE(name);
    place at;
    IST_TRY(find_column(table, name, first, count, &at));
    return isti_place_write(at.items, item, items, stream);
}

ist_status ist_table_read_column(const ist_table *table, const char *name, uint64_t first, uint64_t count,
                                 ist_stream *stream, const ist_type *item, void *items) {
    ISTI_REQUIRE(table);
    ISTI_REQUIRE(name);
    place at;
    IST_TRY(find_column(table, name, first, count, &at));
    return isti_place_read(at.items, stream, item, items);
}

ist_status ist_table_fill_column(ist_table *table, const char *name, const ist_type *item, const void *value,
                                 ist_stream *stream) {
    ISTI_REQUIRE(table);
    ISTI_REQUIRE(name);
    ISTI_REQUIRE(value);
    place at;
    IST_TRY(find_column(table, name, 0, table->count, &at));
    return isti_place_fill(at.items, item, value, stream);
}

ist_status ist_table_write_value(ist_table *table, const char *name, const ist_type *item, const void *value,
                                 ist_stream *stream) {
    ISTI_REQUIRE(table);
    ISTI_REQUIRE(name);
    place at;
    IST_TRY(find_value(table, name, &at));
    return isti_place_write(at.items, item, value, stream);
}

ist_status ist_table_read_value(const ist_table *table, const char *name, ist_stream *stream,
                                const ist_type *item, void *value) {
    ISTI_REQUIRE(table);
    ISTI_REQUIRE(name);
    place at;
    IST_TRY(find_value(table, name, &at));
    return isti_place_read(at.items, stream, item, value);
}
