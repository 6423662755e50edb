#include "io/csv/columns.h"

#include "base/checked.h"
#include "base/text.h"
#include "record/type.h"

#include <stdlib.h>
#include <string.h>

static ist_status add_column(isti_csv_columns *list, const isti_text *path, const ist_type *item,
                             size_t bytes, size_t offset) {
    IST_TRY(isti_text_check(path, "a column's name"));
    if (list->count == IST_TYPE_MAX_FIELDS)
        return ist_fail(IST_OVER_LIMIT, "%s has more than %d columns, which is the limit of a CSV",
                        list->type->name, IST_TYPE_MAX_FIELDS);
    char *name = isti_new(path->length + 1, 1, "a column's name");
    if (!name)
        return IST_OUT_OF_MEMORY;
    list->names[list->count] = memcpy(name, path->bytes, path->length);
    list->offsets[list->count] = offset;
    list->text_count += item->kind == IST_TYPE_CHAR;
    list->columns[list->count++] = (isti_table_column){name, ISTI_CELL_ITEM, .item = item, bytes};
    return IST_OK;
}

static ist_status add_field(isti_csv_columns *list, isti_text *path, ist_field field);

static ist_status add_members(isti_csv_columns *list, isti_text *path, const ist_field *members, size_t count,
                              size_t offset) {
    for (size_t i = 0, length = path->length; i < count; i++) {
        ist_field member = members[i];
        member.offset += offset;
        isti_text_cut(path, length);
        isti_text_print(path, "%s%s", length ? "." : "", member.name);
        IST_TRY(add_field(list, path, member));
    }
    return IST_OK;
}

static ist_status add_field(isti_csv_columns *list, isti_text *path, ist_field field) {
    const ist_type *type = field.type;
    if (type->kind == IST_TYPE_CHAR && !field.shape[1])
        return add_column(list, path, type, isti_field_length(&field), field.offset);
    if (field.shape[0]) {
        ist_field element = {.type = type, .offset = field.offset, .shape = {field.shape[1], field.shape[2]}};
        for (size_t i = 0, length = path->length; i < field.shape[0]; i++) {
            isti_text_cut(path, length);
            isti_text_print(path, "[%zu]", i);
            IST_TRY(add_field(list, path, element));
            element.offset += isti_field_length(&element) * type->bytes;
        }
        return IST_OK;
    }
    if (type->kind == IST_TYPE_RANGE) {
        ist_field ends[] = {{"begin", type->index}, {"end", type->index, type->index->bytes}};
        return add_members(list, path, ends, ISTI_LENGTH(ends), field.offset);
    }
    return type->kind == IST_TYPE_RECORD
               ? add_members(list, path, type->fields, type->field_count, field.offset)
               : add_column(list, path, type, type->bytes, field.offset);
}

ist_status isti_csv_columns_list(const ist_type *type, isti_csv_columns *list) {
    IST_TRY(ist_type_intern(type, &list->type));
    IST_TRY(ist_type_check_storable(list->type));
    isti_text path = {0};
    if (list->type->kind != IST_TYPE_RECORD)
        isti_text_print(&path, "value");
    ist_status status = add_field(list, &path, (ist_field){.type = list->type});
    isti_text_release(&path);
    return status;
}

/* The view has the bytes from `offset` of each value. It serves the columns that begin within those. */
static void point_columns(isti_csv_columns *list, const ist_strided_view *view, size_t offset, size_t *next) {
    for (; *next < list->count && list->offsets[*next] < offset + view->components * view->item_bytes;
         ++*next) {
        list->columns[*next].data = view->data ? (char *)view->data + (list->offsets[*next] - offset) : NULL;
        list->columns[*next].stride = (size_t)view->stride;
    }
}

ist_status isti_csv_columns_acquire(isti_csv_columns *list, ist_array *array, ist_access access,
                                    ist_stream *stream, ist_lease **out) {
    const ist_field whole = {0};
    bool is_table = ist_array_is_table(array);
    const ist_field *fields = is_table ? list->type->fields : &whole;
    size_t count = is_table ? list->type->field_count : 1;
    ist_part_request *requests = isti_new(count, sizeof *requests, "a table's columns");
    ist_strided_view *views = isti_new(count, sizeof *views, "a table's columns");
    for (size_t i = 0; requests && i < count; i++)
        requests[i] = (ist_part_request){ist_array_part(array, fields[i].name), ist_device_cpu(), access};
    ist_status status =
        requests && views ? ist_parts_acquire(requests, count, stream, views, out) : IST_OUT_OF_MEMORY;
    for (size_t i = 0, next = 0; status == IST_OK && i < count; i++) {
        point_columns(list, &views[i], fields[i].offset, &next);
        if (access == IST_OVERWRITE && views[i].data)
            isti_type_clear_padding(views[i].item, views[i].data, views[i].count * views[i].components);
    }
    free(requests);
    free(views);
    return status;
}

void isti_csv_columns_release(isti_csv_columns *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->names[i]);
}
