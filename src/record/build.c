/* Descriptors that are made at run time. They equal those that the macros declare. */
#include <isthmus/prelude/item.h>
#include <isthmus/scalar.h>

#include "base/ascii.h"
#include "base/checked.h"
#include "base/failure.h"
#include "record/type.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

const ist_type *isti_type_of_bool(void) {
    return IST_TYPE(bool);
}

const ist_type *isti_type_of_char(void) {
    return IST_TYPE(char);
}

ist_scalar isti_scalar_named(const char *name) {
    for (ist_scalar scalar = IST_INT8; scalar <= IST_FLOAT64; scalar++)
        if (strcmp(name, ist_scalar_name(scalar)) == 0)
            return scalar;
    return 0;
}

/* Sizes past the limit are cut to twice that, which the checks refuse. */
static void lay_out(ist_field *fields, ist_type *record) {
    const size_t too_many = 2 * (size_t)IST_TYPE_MAX_BYTES;
    for (ist_field *field = fields; field < fields + record->field_count; field++) {
        size_t bytes = field->type->bytes;
        for (int k = 0; k < IST_FIELD_MAX_RANK && field->shape[k]; k++)
            bytes = isti_min(bytes * field->shape[k], too_many);
        field->offset = isti_align_up(record->bytes, field->type->alignment);
        record->bytes = isti_min(field->offset + bytes, too_many);
        record->alignment = isti_max(record->alignment, field->type->alignment);
    }
    record->bytes = isti_align_up(record->bytes, record->alignment);
}

static ist_status check_count(const char *name, uint32_t count) {
    if (count == 0 || count > IST_TYPE_MAX_FIELDS)
        return ist_fail(count ? IST_OVER_LIMIT : IST_INVALID_ARGUMENT,
                        "type '%.255s' must have 1 to %d fields, not %u", name, IST_TYPE_MAX_FIELDS, count);
    return IST_OK;
}

/* The id's name is the record's with a suffix, and is cut between characters if it would be too long. */
ist_status isti_record_draft_make(const char *name, ist_field *fields, uint32_t count,
                                  isti_record_draft *out) {
    IST_TRY(check_count(name, count));
    size_t stem = isti_cut_length(name, IST_TYPE_MAX_NAME_BYTES - strlen("_id"));
    snprintf(out->id_name, sizeof out->id_name, "%.*s_id", (int)stem, name);
    out->id.type = (ist_type){out->id_name, IST_TYPE_ID, IST_INT32, sizeof(int32_t), _Alignof(int32_t)};
    out->record.type = (ist_type){name,
                                  IST_TYPE_RECORD,
                                  .alignment = 1,
                                  .index = &out->id.type,
                                  .fields = fields,
                                  .field_count = count};
    lay_out(fields, &out->record.type);
    IST_TRY(isti_type_check_draft(&out->id));
    return isti_type_check_draft(&out->record);
}

static ist_status make_record(const char *name, ist_field *fields, uint32_t count, const ist_type **out) {
    for (uint32_t k = 0; k < count; k++) {
        if (!fields[k].type)
            return ist_fail(IST_INVALID_ARGUMENT, "type '%.255s': field %u has no type", name, k);
        IST_TRY(isti_type_intern(fields[k].type, &fields[k].type));
    }
    isti_record_draft draft;
    IST_TRY(isti_record_draft_make(name, fields, count, &draft));
    return ist_type_intern(&draft.record.type, out);
}

ist_status ist_type_make_record(const char *name, const ist_field *fields, uint32_t count,
                                const ist_type **out) {
    ISTI_REQUIRE(name);
    ISTI_REQUIRE(fields);
    ISTI_REQUIRE(out);
    IST_TRY(check_count(name, count));
    ist_field *placed = isti_new(count, sizeof *placed, "a type");
    if (!placed)
        return IST_OUT_OF_MEMORY;
    ist_status status = make_record(name, memcpy(placed, fields, count * sizeof *placed), count, out);
    free(placed);
    return status;
}
