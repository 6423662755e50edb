/* A placed array's references, and the views that they open. */
#include "data/array.h"

#include "base/failure.h"
#include "data/part.h"
#include "data/section.h"

/* A reference's details. */
enum {
    COLUMN, /* one more than its index, or 0 for the whole */
    IS_OVERWRITTEN
};

static size_t offset_of(const ist_array *array, const ist_field *column) {
    return isti_column_offset(array->columns, column, array->capacity);
}

/* Null if the reference is to several columns. */
static const ist_field *column_of(const ist_ref *ref) {
    const ist_array *array = ref->owner;
    return ref->detail[COLUMN]        ? &array->columns[ref->detail[COLUMN] - 1]
           : array->column_count == 1 ? array->columns
                                      : NULL;
}

static ist_status lend(const ist_ref *ref, const isti_access *access, char **block) {
    ist_array *array = ref->owner;
    if (!access->loan)
        return ist_fail(IST_INVALID_ARGUMENT, "%s must hear when a use ends; use ist_view_acquire",
                        array->subject);
    bool is_all = !ref->detail[COLUMN] || array->column_count == 1;
    ist_access kind = ref->detail[IS_OVERWRITTEN] && is_all ? IST_OVERWRITE : IST_WRITE;
    return isti_array_lend(array, access->device, access->view->is_read_only ? IST_READ : kind, false,
                           access->loan, block);
}

static ist_status open_columns(const ist_ref *ref, const isti_access *access, char *view) {
    const ist_array *array = ref->owner;
    char *block = NULL;
    IST_TRY(isti_ref_check_view(ref, access, IST_TYPE_COLUMNS, array->column_count * sizeof(isti_span_view),
                                array->item));
    IST_TRY(lend(ref, access, &block));
    size_t next = 0;
    for (uint32_t k = 0; k < array->column_count; k++)
        isti_column_open(block, isti_column_place(&array->columns[k], array->capacity, &next), array->count,
                         view + k * sizeof(isti_span_view));
    return IST_OK;
}

static ist_status open_array(const ist_ref *ref, const isti_access *access, void *view) {
    const ist_array *array = ref->owner;
    const ist_field *column = column_of(ref);
    if (array->is_table && !ref->detail[COLUMN] && access->view->kind == IST_TYPE_COLUMNS)
        return open_columns(ref, access, view);
    if (!column)
        return ist_fail(IST_INVALID_ARGUMENT, "%s has %u columns, so it cannot serve as '%s'; name one",
                        array->subject, array->column_count, isti_title_of(access->view).text);
    /* The view is checked before anything moves. */
    isti_items items = {column->type, {access->device, IST_MEMORY_DEVICE}};
    char *block = NULL;
    IST_TRY(isti_ref_open_items(ref, access, items, view));
    IST_TRY(lend(ref, access, &block));
    items.count = array->count * isti_field_length(column);
    items.data = items.count ? block + offset_of(array, column) : NULL;
    return isti_ref_open_items(ref, access, items, view);
}

static ist_status find_part(const ist_ref *ref, const char **path, isti_extent *out) {
    ist_array *array = ref->owner;
    *out = (isti_extent){
        .subject = array->subject, .array = array, .count = array->count, .capacity = array->capacity};
    if (array->is_table && !ref->detail[COLUMN])
        return isti_extent_find_column(array->item, out->capacity, path, out);
    isti_extent_enter_column(array->columns, column_of(ref), out->capacity, out);
    return IST_OK;
}

static void outline_array(const ist_ref *ref, isti_text *sections) {
    const ist_array *array = ref->owner;
    bool is_by_column = array->is_table && !ref->detail[COLUMN];
    isti_section_add((isti_section){{*ref}, .row = is_by_column ? array->item : NULL}, sections);
}

static const isti_ref_table table = {"the array", open_array, NULL, find_part, outline_array};

ist_ref ist_array_ref(const ist_array *array) {
    return (ist_ref){array ? &table : NULL, (void *)array};
}

ist_ref ist_array_column_ref(const ist_array *array, const char *name) {
    ist_ref ref = ist_array_ref(array);
    for (uint32_t k = 0; array && array->is_table && name && k < array->column_count; k++)
        if (strcmp(array->columns[k].name, name) == 0)
            ref.detail[COLUMN] = k + 1;
    return !array || ref.detail[COLUMN] ? ref : isti_ref_to_unknown(name);
}

ist_ref ist_ref_overwritten(ist_ref ref) {
    if (ref.table == &table)
        ref.detail[IS_OVERWRITTEN] = true;
    return ref;
}

ist_part ist_array_part(const ist_array *array, const char *path) {
    return ist_part_of(ist_array_ref(array), path);
}
