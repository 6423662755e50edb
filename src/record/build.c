/* Descriptors that are made at run time. They equal those that the macros declare. */
#include <isthmus/prelude/item.h>

#include "base/checked.h"
#include "base/failure.h"
#include "record/type.h"

#include <stdio.h>
#include <stdlib.h>

const ist_type *ist_type_of_scalar(ist_scalar scalar) {
    static const ist_type *const types[] = {
        [IST_INT8] = IST_TYPE(int8_t),   [IST_UINT8] = IST_TYPE(uint8_t),
        [IST_INT16] = IST_TYPE(int16_t), [IST_UINT16] = IST_TYPE(uint16_t),
        [IST_INT32] = IST_TYPE(int32_t), [IST_UINT32] = IST_TYPE(uint32_t),
        [IST_INT64] = IST_TYPE(int64_t), [IST_UINT64] = IST_TYPE(uint64_t),
        [IST_FLOAT32] = IST_TYPE(float), [IST_FLOAT64] = IST_TYPE(double),
    };
    return (size_t)scalar < ISTI_LENGTH(types) ? types[scalar] : NULL;
}

/* Sizes past the limit are cut to twice that, which interning refuses. */
static ist_status lay_out(ist_field *fields, ist_type *record) {
    const size_t too_many = 2 * (size_t)IST_TYPE_MAX_BYTES;
    for (ist_field *field = fields; field < fields + record->field_count; field++) {
        if (!field->type)
            return ist_fail(IST_INVALID_ARGUMENT, "type '%.255s': field %td has no type", record->name,
                            field - fields);
        IST_TRY(isti_type_intern(field->type, &field->type));
        size_t bytes = field->type->bytes;
        for (int k = 0; k < IST_FIELD_MAX_RANK && field->shape[k]; k++)
            bytes = isti_min(bytes * field->shape[k], too_many);
        field->offset = isti_align_up(record->bytes, field->type->alignment);
        record->bytes = isti_min(field->offset + bytes, too_many);
        record->alignment = isti_max(record->alignment, field->type->alignment);
    }
    record->bytes = isti_align_up(record->bytes, record->alignment);
    return IST_OK;
}

ist_status ist_type_make_record(const char *name, const ist_field *fields, uint32_t count,
                                const ist_type **out) {
    ISTI_REQUIRE(name);
    ISTI_REQUIRE(fields);
    ISTI_REQUIRE(out);
    if (count == 0 || count > IST_TYPE_MAX_FIELDS)
        return ist_fail(count ? IST_OVER_LIMIT : IST_INVALID_ARGUMENT,
                        "type '%.255s' must have 1 to %d fields, not %u", name, IST_TYPE_MAX_FIELDS, count);
    ist_field *placed = isti_new(count, sizeof *placed, "a type");
    if (!placed)
        return IST_OUT_OF_MEMORY;
    for (uint32_t k = 0; k < count; k++)
        placed[k] = fields[k];
    char id_name[IST_TYPE_MAX_NAME + 1];
    snprintf(id_name, sizeof id_name, "%.*s_id", IST_TYPE_MAX_NAME - 3, name);
    ist_type id = {id_name, IST_TYPE_ID, IST_INT32, sizeof(int32_t), _Alignof(int32_t)};
    ist_type record = {name,         IST_TYPE_RECORD,  .alignment = 1,
                       .index = &id, .fields = placed, .field_count = count};
    ist_status status = lay_out(placed, &record);
    if (status == IST_OK)
        status = ist_type_intern(&record, out);
    free(placed);
    return status;
}
