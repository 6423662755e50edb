#include "io/npy_fields.h"

#include "base/checked.h"
#include "io/csv/text.h"
#include "io/python_literal.h"

#include <stdlib.h>

typedef struct lister {
    isti_span rest;
    bool is_utf8;
    isti_npy_fields *fields;
    char path[IST_TYPE_MAX_NAME_BYTES + 1 + sizeof "_x"];
} lister;

static ist_status refuse_size(void) {
    return ist_fail(IST_OVER_LIMIT, "a row passes the limit of %zu MiB", ISTI_NPY_MAX_ROW_BYTES >> 20);
}

static ist_status add_column(lister *list, isti_npy_code code, uint64_t offset) {
    isti_npy_fields *fields = list->fields;
    if (fields->count == IST_TYPE_MAX_FIELDS)
        return ist_fail(IST_OVER_LIMIT, "the array passes the limit of %d fields", IST_TYPE_MAX_FIELDS);
    isti_npy_column *columns = isti_grow(fields->columns, fields->count + 1, sizeof *columns,
                                         "an array's fields", &fields->capacity);
    if (!columns)
        return IST_OUT_OF_MEMORY;
    fields->columns = columns;
    if (fields->count > 0)
        isti_text_add(&fields->names, ",", 1);
    columns[fields->count++] = (isti_npy_column){code, offset};
    isti_span name = {list->path, strlen(list->path)};
    char *cell = isti_text_extend(&fields->names, isti_csv_text_room(name.length));
    if (cell)
        isti_text_cut(&fields->names, (size_t)(isti_csv_print_label(name, true, cell) - fields->names.bytes));
    return isti_text_check(&fields->names, "an array's fields");
}

/* Takes the rest of a field's tuple, and gives the product of its shape. */
static ist_status take_length(lister *list, uint64_t *length) {
    isti_npy_header shape = {0};
    if (!isti_npy_take_field_end(&list->rest, shape.shape, &shape.dimensions))
        return isti_npy_refuse_damaged_type();
    return isti_npy_header_count(&shape, length) && *length <= ISTI_NPY_MAX_ROW_BYTES ? IST_OK
                                                                                      : refuse_size();
}

static ist_status list_values(lister *list, isti_span text) {
    const char *unit = memchr(text.text, '[', text.length); /* of a date */
    isti_npy_code code =
        isti_npy_code_parse((isti_span){text.text, unit ? (size_t)(unit - text.text) : text.length});
    if (!code.kind || code.kind == 'O')
        return ist_fail(
            IST_BAD_DATA,
            "the field '%s' has the type '%.*s', which needs pickle; save text as str, with a width",
            list->path, ISTI_QUOTE(text));
    uint64_t length = 0, offset = list->fields->row_bytes;
    IST_TRY(take_length(list, &length));
    if (code.bytes > ISTI_NPY_MAX_ROW_BYTES)
        return refuse_size();
    code.bytes *= code.kind == 'U' ? sizeof(uint32_t) : 1;
    list->fields->row_bytes += length * code.bytes;
    size_t end = strlen(list->path);
    if (code.kind == 'V' && (end == 0 || list->path[end - 1] == '_'))
        return IST_OK; /* padding */
    if (length != 3)
        return add_column(list, length == 1 ? code : (isti_npy_code){0}, offset);
    for (size_t axis = 0; axis < 3; axis++) {
        memcpy(list->path + end, (const char[]){'_', "xyz"[axis], '\0'}, sizeof "_x");
        IST_TRY(add_column(list, code, offset + axis * code.bytes));
    }
    return IST_OK;
}

static ist_status list_record(lister *list, size_t prefix);

/* The fields of an array of records are no single values. */
static ist_status list_nested(lister *list) {
    isti_npy_fields *fields = list->fields;
    uint64_t offset = fields->row_bytes, length = 0;
    size_t first = fields->count, end = strlen(list->path);
    list->path[end] = '_';
    IST_TRY(list_record(list, end + 1));
    IST_TRY(take_length(list, &length));
    for (size_t i = first; length != 1 && i < fields->count; i++)
        fields->columns[i].code = (isti_npy_code){0};
    fields->row_bytes = offset + length * (fields->row_bytes - offset);
    return IST_OK;
}

/* After the opening bracket. Each level lengthens the path, whose room so bounds the depth. */
static ist_status list_record(lister *list, size_t prefix) {
    for (; !isti_python_take(&list->rest, "]"); isti_python_take(&list->rest, ",")) {
        isti_span name = {0}, code = {0};
        if (!isti_python_take(&list->rest, "(") || !isti_npy_take_field_name(&list->rest, &name))
            return isti_npy_refuse_damaged_type();
        if (prefix > IST_TYPE_MAX_NAME_BYTES ||
            !isti_python_decode(name, list->is_utf8, IST_TYPE_MAX_NAME_BYTES + 1 - prefix,
                                list->path + prefix))
            return isti_npy_refuse_field_name(name);
        IST_TRY(isti_python_take_string(&list->rest, &code) ? list_values(list, code)
                : isti_python_take(&list->rest, "[")        ? list_nested(list)
                                                            : isti_npy_refuse_damaged_type());
        if (list->fields->row_bytes > ISTI_NPY_MAX_ROW_BYTES)
            return refuse_size();
    }
    return IST_OK;
}

ist_status isti_npy_fields_list(const isti_npy_header *header, isti_npy_fields *fields) {
    lister list = {header->descr, header->is_utf8, fields};
    return isti_python_take(&list.rest, "[") ? list_record(&list, 0) : isti_npy_refuse_damaged_type();
}

void isti_npy_fields_release(isti_npy_fields *fields) {
    free(fields->columns);
    isti_text_release(&fields->names);
}
