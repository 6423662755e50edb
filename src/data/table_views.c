/* A table's references, and the views that they open. */
#include "data/table.h"

#include "base/failure.h"
#include "data/part.h"
#include "data/section.h"

#define NOUN ISTI_TABLE_NOUN

/* What follows the columns in a table appender. */
typedef struct appender_tail {
    void *tally;
    uint64_t capacity;
} appender_tail;

static size_t bytes_of_columns(const ist_type *row) {
    return row->field_count * sizeof(isti_span_view);
}

ist_status isti_table_check_view(const ist_type *view) {
    size_t end = bytes_of_columns(view->item);
    for (const ist_field *field = view->fields; field < view->fields + view->field_count; field++) {
        bool is_jagged = field->role == IST_FIELD_JAGGED;
        if ((field->role != IST_FIELD_VALUE && !is_jagged) || field->shape[0])
            return ist_fail(IST_INVALID_ARGUMENT,
                            "type '%s': member '%s' is neither one value nor a jagged column", view->name,
                            field->name);
        if (field->offset != end)
            return ist_fail(IST_INVALID_ARGUMENT, "type '%s': member '%s' belongs at byte %zu, not %zu",
                            view->name, field->name, end, field->offset);
        end += is_jagged ? sizeof(isti_any_jagged) : sizeof(void *);
    }
    if (view->bytes != end)
        return ist_fail(IST_INVALID_ARGUMENT, "type '%s' must have %zu bytes, not %zu", view->name, end,
                        view->bytes);
    return IST_OK;
}

ist_status isti_table_check_type(const ist_table *table, const ist_type *type) {
    if (type == table->type)
        return IST_OK;
    bool has_members = type->kind == IST_TYPE_TABLE;
    IST_TRY(isti_type_check_items(NOUN, table->row, has_members ? type->item : type));
    if (!has_members || !table->member_count)
        return ist_fail(IST_INVALID_ARGUMENT, NOUN " was made as %s, not %s", table->type->name, type->name);
    if (isti_type_check_same_fields(table->type, type) != IST_OK)
        return ist_fail(IST_INVALID_ARGUMENT, NOUN " was made as %s, not %s: %s", table->type->name,
                        type->name, ist_last_error());
    return IST_OK;
}

static ist_status check_wanted(const ist_ref *ref, const isti_access *access) {
    const ist_table *table = ref->owner;
    const ist_type *view = access->view;
    if (view->kind == IST_TYPE_TABLE)
        return isti_table_check_type(table, view);
    if (view->kind != IST_TYPE_COLUMNS && view->kind != IST_TYPE_TABLE_APPENDER)
        return isti_ref_refuse(ref, access);
    IST_TRY(isti_access_check_item(access, NOUN, table->row));
    bool appends = view->kind == IST_TYPE_TABLE_APPENDER;
    if (view->bytes != bytes_of_columns(table->row) + (appends ? sizeof(appender_tail) : 0))
        return isti_ref_refuse(ref, access);
    return appends ? isti_table_check_appending(table, true) : IST_OK;
}

static void open_columns(const ist_table *table, char *block, uint64_t count, char *view) {
    size_t next = table->head_bytes;
    for (uint32_t k = 0; k < table->row->field_count; k++)
        isti_column_open(block, isti_column_place(&table->row->fields[k], table->capacity, &next), count,
                         view + k * sizeof(isti_span_view));
}

static void open_members(const ist_table *table, char *block, char *view) {
    for (uint32_t k = 0; k < table->member_count; k++) {
        const isti_table_member *member = &table->members[k];
        char *place = view + table->type->fields[k].offset;
        if (member->jagged.item) {
            isti_any_jagged jagged = isti_jagged_view(&member->jagged, block);
            jagged.row_count = table->count;
            memcpy(place, &jagged, sizeof jagged);
        } else {
            memcpy(place, &(char *){block + member->offset}, sizeof(char *));
        }
    }
}

static ist_status open_table(const ist_ref *ref, const isti_access *access, void *view) {
    const ist_table *table = ref->owner;
    void *block = table->storage.data;
    IST_TRY(check_wanted(ref, access));
    IST_TRY(isti_ref_reach(ref, access, table->storage.space, &block));
    bool appends = access->view->kind == IST_TYPE_TABLE_APPENDER;
    open_columns(table, block, appends ? table->capacity : table->count, view);
    if (appends)
        memcpy((char *)view + bytes_of_columns(table->row), &(appender_tail){block, table->capacity},
               sizeof(appender_tail));
    if (access->view->kind == IST_TYPE_TABLE)
        open_members(table, block, view);
    return IST_OK;
}

static ist_status mark_table(const ist_ref *ref, ist_stream *stream) {
    return isti_storage_mark(&((const ist_table *)ref->owner)->storage, stream);
}

static isti_extent rows_of(const ist_ref *ref) {
    const ist_table *table = ref->owner;
    return (isti_extent){ref->table->noun, .count = table->count, .offset = table->head_bytes,
                         .block = table->storage.data, .space = table->storage.space};
}

static ist_status find_in_table(const ist_ref *ref, const char **path, isti_extent *out) {
    const ist_table *table = ref->owner;
    *out = rows_of(ref);
    return isti_extent_find_column(table->row, table->capacity, path, out);
}

static void outline_table(const ist_ref *ref, isti_text *sections) {
    const ist_table *table = ref->owner;
    isti_section_add((isti_section){{*ref}, .row = table->row}, sections);
    for (uint32_t k = 0; k < table->member_count; k++) {
        const ist_field *field = &table->type->fields[k];
        isti_section section = {.is_value = field->role != IST_FIELD_JAGGED};
        if (section.is_value)
            section.entries.whole =
                ist_span_ref(field->type, table->storage.data + table->members[k].offset, 1);
        else
            section = isti_jagged_section(&table->columns[k]);
        section.member = field->name;
        isti_section_add(section, sections);
    }
}

ist_ref ist_table_ref(const ist_table *table) {
    static const isti_ref_table functions = {NOUN, open_table, mark_table, find_in_table, outline_table};
    return (ist_ref){table ? &functions : NULL, (void *)table};
}

/* One column. The reference's first detail is its index. */

static ist_status open_column(const ist_ref *ref, const isti_access *access, void *view) {
    const ist_table *table = ref->owner;
    const ist_field *field = &table->row->fields[ref->detail[0]];
    isti_place items = {ref->table->noun, &table->storage, field->type,
                        isti_table_column_offset(table, field), table->count * isti_field_length(field)};
    return isti_place_open(items, ref, access, view);
}

static ist_status find_in_column(const ist_ref *ref, const char **path, isti_extent *out) {
    (void)path;
    const ist_table *table = ref->owner;
    *out = rows_of(ref);
    isti_extent_enter_column(table->row->fields, &table->row->fields[ref->detail[0]], table->capacity, out);
    return IST_OK;
}

ist_ref ist_table_column_ref(const ist_table *table, const char *name) {
    static const isti_ref_table functions = {"the column", open_column, mark_table, find_in_column};
    if (!table)
        return (ist_ref){0};
    const ist_field *field = name ? isti_table_find(table->row, IST_FIELD_VALUE, name) : NULL;
    if (!field)
        return isti_ref_to_unknown(name);
    return (ist_ref){&functions, (void *)table, NULL, {(uint64_t)(field - table->row->fields)}};
}
