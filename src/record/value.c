/* What a descriptor says of values. */
#include <isthmus/scalar.h>

#include "base/checked.h"
#include "base/failure.h"
#include "record/type.h"

#include <stdio.h>
#include <string.h>

ist_status ist_type_check_storable(const ist_type *type) {
    ISTI_REQUIRE(type);
    IST_TRY(isti_type_intern(type, &type));
    if (!isti_type_traits_of(type)->has_pointers)
        return IST_OK;
    char path[ISTI_MESSAGE_BYTES / 2];
    size_t length = (size_t)snprintf(path, sizeof path, "%s", type->name);
    const ist_type *part = type;
    while (part->field_count && !isti_type_is_view(part)) {
        const ist_field *field = part->fields;
        while (!isti_type_traits_of(field->type)->has_pointers)
            field++;
        if (length < sizeof path)
            length += (size_t)snprintf(path + length, sizeof path - length, ".%s", field->name);
        part = field->type;
    }
    return ist_fail(IST_INVALID_ARGUMENT, "%s cannot be stored on a device: %s %s", type->name, path,
                    part->kind == IST_TYPE_OPAQUE ? "is not described" : "is a pointer");
}

static void set_ids_to_null(const ist_type *type, char *values, size_t count) {
    if (type->kind == IST_TYPE_ID) {
        memset(values, 0xff, count * type->bytes);
    } else if (isti_type_traits_of(type)->has_ids) {
        for (char *value = values; value < values + count * type->bytes; value += type->bytes)
            for (const ist_field *field = type->fields; field < type->fields + type->field_count; field++)
                set_ids_to_null(field->type, value + field->offset, isti_field_length(field));
    }
}

ist_status ist_type_blank(const ist_type *type, void *values, size_t count) {
    ISTI_REQUIRE(type);
    IST_TRY(isti_type_intern(type, &type));
    size_t bytes = 0;
    if (isti_type_is_view(type) || type->kind == IST_TYPE_ARGUMENTS)
        return ist_fail(IST_INVALID_ARGUMENT, "%s is no value, and has no blank", isti_title_of(type).text);
    if (!isti_multiply(count, type->bytes, &bytes))
        return ist_fail(IST_INVALID_ARGUMENT, "no memory holds %zu values of %s", count, type->name);
    if (count == 0)
        return IST_OK;
    ISTI_REQUIRE(values);
    set_ids_to_null(type, memset(values, 0, bytes), count);
    return IST_OK;
}

void isti_type_clear_padding(const ist_type *type, void *values, size_t count) {
    if (!isti_type_traits_of(type)->has_padding)
        return;
    for (char *value = values; count--; value += type->bytes) {
        size_t end = 0;
        for (const ist_field *field = type->fields; field < type->fields + type->field_count; field++) {
            memset(value + end, 0, field->offset - end);
            isti_type_clear_padding(field->type, value + field->offset, isti_field_length(field));
            end = field->offset + isti_field_length(field) * field->type->bytes;
        }
        memset(value + end, 0, type->bytes - end);
    }
}

int64_t isti_id_read(const ist_type *type, const void *id) {
    int32_t narrow = 0;
    int64_t wide = 0;
    memcpy(type->scalar == IST_INT32 ? (void *)&narrow : &wide, id, type->bytes);
    return narrow + wide;
}

void isti_id_write(const ist_type *type, int64_t index, void *id) {
    int32_t narrow = (int32_t)index;
    memcpy(id, type->scalar == IST_INT32 ? (void *)&narrow : &index, type->bytes);
}

void isti_type_code(const ist_type *type, char code[ISTI_TYPE_CODE_BYTES]) {
    int letter = type->kind == IST_TYPE_BOOL   ? 'b'
                 : type->kind == IST_TYPE_CHAR ? 'S'
                 : type->scalar                ? ist_scalar_name(type->scalar)[0]
                                               : 'V';
    int order = type->bytes == 1 || letter == 'V' ? '|' : __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<';
    snprintf(code, ISTI_TYPE_CODE_BYTES, "%c%c%u", order, letter, (unsigned)type->bytes);
}
