/* What the layers above ask of a type. Unless it says otherwise, each function takes interned types. */
#ifndef ISTI_RECORD_TYPE_H
#define ISTI_RECORD_TYPE_H

#include <isthmus/type.h>

#include "base/internal.h"
#include "base/scalar.h"

/* What interning finds out about a type's values. */
typedef struct isti_type_traits {
    bool has_ids; /* not counting those of ranges */
    bool has_ranges;
    bool has_bools;
    bool has_padding;
    bool has_pointers; /* an address, a view or an opaque type */
    uint32_t depth;
} isti_type_traits;

const isti_type_traits *isti_type_traits_of(const ist_type *type);

/* ist_type_intern, for a type that is not null. It costs one load for a descriptor that was seen before. */
static inline ist_status isti_type_intern(const ist_type *type, const ist_type **out) {
    *out = type->interned ? __atomic_load_n(type->interned, __ATOMIC_ACQUIRE) : NULL;
    return *out ? IST_OK : ist_type_intern(type, out);
}

/* Checks a descriptor that is not interned, but not the types that it refers to. */
ist_status isti_type_check_parts(const ist_type *type);

/* Checks a type whose parts have passed, and refers only to interned types. Sets its traits. */
ist_status isti_type_check_layout(const ist_type *type, isti_type_traits *traits);

/* A type that is checked before it is interned, as a file's must be. isti_type_traits_of takes one too. */
typedef struct isti_type_draft {
    ist_type type;
    isti_type_traits traits;
} isti_type_draft;

/* Makes every check of interning, for a draft that refers only to interned types and to drafts that passed.
 */
ist_status isti_type_check_draft(isti_type_draft *draft);

typedef struct isti_record_draft {
    isti_type_draft record, id;
    char id_name[IST_TYPE_MAX_NAME_BYTES + 1];
} isti_record_draft;

/* ist_type_make_record without interning, for fields of such types. It sets their offsets, and the draft
 * refers to them and to the name. */
ist_status isti_record_draft_make(const char *name, ist_field *fields, uint32_t count,
                                  isti_record_draft *out);

/* Like ist_type_of_scalar. */
const ist_type *isti_type_of_bool(void);
const ist_type *isti_type_of_char(void);

/* The number type that has NumPy's name, or 0. */
ist_scalar isti_scalar_named(const char *name);

/* Whether a launch makes values of the type from an ist_ref. These two take any descriptor. */
static inline bool isti_type_is_view(const ist_type *type) {
    return type->kind >= IST_TYPE_POINTER;
}

static inline bool isti_type_is_group(const ist_type *type) {
    return type->kind >= IST_TYPE_PARAMS;
}

static inline bool isti_is_real(const ist_type *type) {
    return type->scalar == IST_FLOAT32 || type->scalar == IST_FLOAT64;
}

static inline bool isti_is_signed(const ist_type *type) {
    return isti_is_signed_integer(type->scalar);
}

/* The values in a field: 1, unless it is an array. */
static inline size_t isti_field_length(const ist_field *field) {
    size_t length = 1;
    for (int k = 0; k < IST_FIELD_MAX_RANK && field->shape[k]; k++)
        length *= field->shape[k];
    return length;
}

static inline size_t isti_field_bytes(const ist_field *field) {
    return isti_field_length(field) * field->type->bytes;
}

/* The most items that an id of this type selects among: a range must be able to end after them. */
static inline uint64_t isti_id_limit(const ist_type *type) {
    return type->scalar == IST_INT32 ? INT32_MAX : INT64_MAX;
}

/* The index of an id, which need not be aligned, and its opposite. */
int64_t isti_id_read(const ist_type *type, const void *id);
void isti_id_write(const ist_type *type, int64_t index, void *id);

/* The bytes from where a field of a view begins to where the next does, or to the end. */
static inline size_t isti_field_room(const ist_type *type, const ist_field *field) {
    return (field + 1 < type->fields + type->field_count ? field[1].offset : type->bytes) - field->offset;
}

/* Zeroes the bytes that no field covers in `count` values, so that equal values have equal bytes. */
void isti_type_clear_padding(const ist_type *type, void *values, size_t count);

/* A type as messages name it, such as "float32" or "read-only span of part". */
typedef struct isti_type_title {
    char text[IST_TYPE_MAX_NAME_BYTES + 32];
} isti_type_title;

isti_type_title isti_title_of(const ist_type *type);

/* Writes NumPy's code for any descriptor: "<f4", "|b1", "<i4" for an id, or "|V24" for a range or a record.
 */
#define ISTI_TYPE_CODE_BYTES 16
void isti_type_code(const ist_type *type, char code[ISTI_TYPE_CODE_BYTES]);

/* Fails, naming the first difference, unless the two have the same size and fields. Their names may differ.
 */
ist_status isti_type_check_same_fields(const ist_type *expected, const ist_type *given);

/* Fails with "SUBJECT holds float32, not float64", or with the first difference between two types of one
 * name. `given` need not be interned, and may be null. */
ist_status isti_type_check_items(const char *subject, const ist_type *held, const ist_type *given);

#endif
