/* What a descriptor must satisfy, so that no later code need doubt one. */
#include <isthmus/scalar.h>

#include "base/checked.h"
#include "base/failure.h"
#include "record/type.h"

#include <stdlib.h>
#include <string.h>

#define MAX_ALIGNMENT 256

static ist_status refuse(const ist_type *type, const char *cause) {
    return ist_fail(IST_INVALID_ARGUMENT, "type '%s': %s", type->name, cause);
}

static ist_status refuse_field(const ist_type *type, const ist_field *field, const char *cause) {
    return ist_fail(IST_INVALID_ARGUMENT, "type '%s': field '%s' %s", type->name, field->name, cause);
}

static ist_status check_name(const char *name, const char *owner) {
    if (!name || !*name)
        return ist_fail(IST_INVALID_ARGUMENT, "%s has no name", owner);
    if (strnlen(name, IST_TYPE_MAX_NAME_BYTES + 1) > IST_TYPE_MAX_NAME_BYTES)
        return ist_fail(IST_OVER_LIMIT, "the name of %s, '%.40s...', passes %d bytes", owner, name,
                        IST_TYPE_MAX_NAME_BYTES);
    return IST_OK;
}

static bool has_fields(const ist_type *type) {
    return type->kind == IST_TYPE_RECORD || type->kind == IST_TYPE_ARGUMENTS || isti_type_is_group(type);
}

static bool is_kind(ist_type_kind kind) {
    return (kind >= IST_TYPE_NUMBER && kind <= IST_TYPE_ARGUMENTS) ||
           (kind >= IST_TYPE_POINTER && kind <= IST_TYPE_JAGGED) || kind == IST_TYPE_COLUMNS ||
           kind == IST_TYPE_TABLE_APPENDER || (kind >= IST_TYPE_PARAMS && kind <= IST_TYPE_TABLE);
}

static bool has_fitting_scalar(const ist_type *type) {
    switch (type->kind) {
    case IST_TYPE_NUMBER:
        return ist_scalar_bytes(type->scalar) == type->bytes &&
               !strcmp(type->name, ist_scalar_name(type->scalar));
    case IST_TYPE_BOOL:
    case IST_TYPE_CHAR:
        return type->scalar == IST_UINT8 && type->bytes == 1;
    case IST_TYPE_ID:
        return (type->scalar == IST_INT32 || type->scalar == IST_INT64) &&
               ist_scalar_bytes(type->scalar) == type->bytes;
    default:
        return type->scalar == 0;
    }
}

static ist_status check_field_parts(const ist_type *type, const ist_field *field) {
    if (check_name(field->name, "a field") != IST_OK)
        return refuse(type, ist_last_error());
    IST_TRY(ISTI_CHECK_RESERVED(field, ist_field));
    if (!field->type)
        return refuse_field(type, field, "has no type");
    if ((unsigned)field->role > (isti_type_is_group(type) ? IST_FIELD_JAGGED : IST_FIELD_VALUE))
        return refuse_field(type, field, "has a role that this kind of type lacks");
    uint64_t length = 1;
    for (int k = 0; k < IST_FIELD_MAX_RANK; k++) {
        if (k > 0 && field->shape[k] && !field->shape[k - 1])
            return refuse_field(type, field, "has a length of 0");
        length *= isti_max(field->shape[k], 1);
        if (length > IST_TYPE_MAX_BYTES)
            return refuse_field(type, field, "is longer than any type may be");
    }
    return IST_OK;
}

static int compare_names(const void *first, const void *second) {
    return strcmp(((const ist_field *)first)->name, ((const ist_field *)second)->name);
}

/* It sorts, because a file may describe many records of thousands of fields. */
static ist_status check_unique_names(const ist_type *type) {
    ist_field *sorted = isti_new(type->field_count, sizeof *sorted, "a type");
    if (!sorted)
        return IST_OUT_OF_MEMORY;
    memcpy(sorted, type->fields, type->field_count * sizeof *sorted);
    qsort(sorted, type->field_count, sizeof *sorted, compare_names);
    ist_status status = IST_OK;
    for (uint32_t k = 1; status == IST_OK && k < type->field_count; k++)
        if (compare_names(&sorted[k - 1], &sorted[k]) == 0)
            status = refuse_field(type, &sorted[k], "appears twice");
    free(sorted);
    return status;
}

ist_status isti_type_check_parts(const ist_type *type) {
    IST_TRY(check_name(type->name, "a type"));
    IST_TRY(ISTI_CHECK_RESERVED(type, ist_type));
    if (!is_kind(type->kind))
        return ist_fail(IST_INVALID_ARGUMENT, "type '%s': %d is no kind of type", type->name,
                        (int)type->kind);
    if (type->bytes > IST_TYPE_MAX_BYTES || type->field_count > IST_TYPE_MAX_FIELDS)
        return ist_fail(IST_OVER_LIMIT, "type '%s' has %zu bytes and %u fields; the limits are %d and %d",
                        type->name, type->bytes, type->field_count, IST_TYPE_MAX_BYTES, IST_TYPE_MAX_FIELDS);
    if (type->alignment - 1 >= MAX_ALIGNMENT || type->alignment & (type->alignment - 1))
        return refuse(type, "its alignment is not a power of two up to 256");
    if (type->bytes == 0 || type->bytes % type->alignment)
        return refuse(type, "its size is not a positive multiple of its alignment");
    if (!has_fitting_scalar(type))
        return refuse(type, "its scalar does not fit its kind, size and name");
    if (has_fields(type) != (type->field_count != 0) || (type->field_count && !type->fields))
        return refuse(type, has_fields(type) ? "it has no fields" : "its kind has no fields");
    if (!isti_type_is_group(type) && isti_type_is_view(type) != (type->item != NULL))
        return refuse(type, type->item ? "its kind has no item" : "it has no item");
    for (uint32_t k = 0; k < type->field_count; k++)
        IST_TRY(check_field_parts(type, &type->fields[k]));
    return type->field_count > 1 ? check_unique_names(type) : IST_OK;
}

static void deepen(isti_type_traits *traits, const ist_type *part) {
    if (part)
        traits->depth = (uint32_t)isti_max(traits->depth, isti_type_traits_of(part)->depth + 1);
}

static void inherit(isti_type_traits *traits, const ist_type *part) {
    const isti_type_traits *of_part = isti_type_traits_of(part);
    traits->has_ids |= of_part->has_ids;
    traits->has_ranges |= of_part->has_ranges;
    traits->has_bools |= of_part->has_bools;
    traits->has_padding |= of_part->has_padding;
    traits->has_pointers |= of_part->has_pointers;
}

/* No padding is as wide as the alignment, so such a gap is a member that was left out, and may be a pointer.
 */
static ist_status check_gap(const ist_type *type, size_t from, size_t to, isti_type_traits *traits) {
    traits->has_padding |= to > from;
    if (type->kind == IST_TYPE_RECORD && to - from >= type->alignment)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "type '%s': no field covers bytes %zu to %zu; list every member", type->name, from,
                        to - 1);
    return IST_OK;
}

/* A field that holds more than a value begins with a pointer, as does any member of a table. Its owner knows
 * the rest. */
static size_t least_bytes_of(const ist_type *type, const ist_field *field) {
    return field->role == IST_FIELD_VALUE && type->kind != IST_TYPE_TABLE
               ? isti_field_length(field) * field->type->bytes
               : sizeof(void *);
}

static ist_status check_fields(const ist_type *type, isti_type_traits *traits) {
    size_t end = 0;
    for (const ist_field *field = type->fields; field < type->fields + type->field_count; field++) {
        size_t bytes = least_bytes_of(type, field);
        if (field->offset < end)
            return refuse_field(type, field, "begins before the previous one ends; list fields in order");
        if (field->offset > type->bytes || bytes > type->bytes - field->offset)
            return refuse_field(type, field, "passes the end");
        if (field->type->kind == IST_TYPE_ARGUMENTS)
            return refuse_field(type, field, "is a kernel's arguments, which do not nest");
        if (type->kind == IST_TYPE_RECORD && isti_type_is_view(field->type) &&
            field->type->kind != IST_TYPE_SPAN)
            return refuse_field(type, field, "is a view, which no record holds unless it is a span");
        if (field->index && field->index->kind != IST_TYPE_ID)
            return refuse_field(type, field, "has an index that is no id");
        IST_TRY(check_gap(type, end, field->offset, traits));
        inherit(traits, field->type);
        deepen(traits, field->type);
        end = field->offset + bytes;
    }
    return check_gap(type, end, type->bytes, traits);
}

ist_status isti_type_check_layout(const ist_type *type, isti_type_traits *traits) {
    *traits = (isti_type_traits){.has_ids = type->kind == IST_TYPE_ID,
                                 .has_ranges = type->kind == IST_TYPE_RANGE,
                                 .has_bools = type->kind == IST_TYPE_BOOL,
                                 .has_pointers = type->kind == IST_TYPE_ADDRESS ||
                                                 type->kind == IST_TYPE_OPAQUE || isti_type_is_view(type),
                                 .depth = 1};
    if (type->index && type->index->kind != IST_TYPE_ID)
        return refuse(type, "its index is no id");
    if (type->kind == IST_TYPE_RANGE && (!type->index || type->bytes != 2 * type->index->bytes))
        return refuse(type, "a range is two of its index");
    deepen(traits, type->item);
    return has_fields(type) ? check_fields(type, traits) : IST_OK;
}
