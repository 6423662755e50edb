/* Saying how two types differ. */
#include "base/failure.h"
#include "record/type.h"

#include <stdio.h>
#include <string.h>

isti_type_title isti_title_of(const ist_type *type) {
    isti_type_title title;
    if (type->item && !isti_type_is_group(type))
        snprintf(title.text, sizeof title.text, "%s%.16s %s %s", type->is_read_only ? "read-only " : "",
                 type->name, type->kind == IST_TYPE_POINTER ? "to" : "of", type->item->name);
    else
        snprintf(title.text, sizeof title.text, "%s", type->name);
    return title;
}

static ist_status check_same(const ist_type *expected, const ist_type *given);

static ist_status check_same_field(const ist_field *expected, const ist_field *given) {
    if (strcmp(expected->name, given->name) != 0)
        return ist_fail(IST_INVALID_ARGUMENT, "expected the field '%s', not '%s'", expected->name,
                        given->name);
    if (check_same(expected->type, given->type) != IST_OK)
        return ist_fail(IST_INVALID_ARGUMENT, "field '%s': %s", expected->name, ist_last_error());
    if (memcmp(expected->shape, given->shape, sizeof given->shape) != 0)
        return ist_fail(IST_INVALID_ARGUMENT, "field '%s': the shapes differ, with %zu and %zu values",
                        expected->name, isti_field_length(expected), isti_field_length(given));
    if (expected->role != given->role || expected->index != given->index)
        return ist_fail(IST_INVALID_ARGUMENT, "field '%s': it is indexed in another way", expected->name);
    if (expected->offset != given->offset)
        return ist_fail(IST_INVALID_ARGUMENT, "field '%s': expected it at byte %zu, not %zu", expected->name,
                        expected->offset, given->offset);
    return IST_OK;
}

ist_status isti_type_check_same_fields(const ist_type *expected, const ist_type *given) {
    for (uint32_t k = 0; k < expected->field_count && k < given->field_count; k++)
        IST_TRY(check_same_field(&expected->fields[k], &given->fields[k]));
    if (given->field_count < expected->field_count)
        return ist_fail(IST_INVALID_ARGUMENT, "the field '%s' is missing",
                        expected->fields[given->field_count].name);
    if (given->field_count > expected->field_count)
        return ist_fail(IST_INVALID_ARGUMENT, "the field '%s' is not expected",
                        given->fields[expected->field_count].name);
    if (expected->bytes != given->bytes || expected->alignment != given->alignment)
        return ist_fail(IST_INVALID_ARGUMENT, "expected %zu bytes aligned to %zu, not %zu aligned to %zu",
                        expected->bytes, expected->alignment, given->bytes, given->alignment);
    return IST_OK;
}

static ist_status check_same(const ist_type *expected, const ist_type *given) {
    if (expected == given)
        return IST_OK;
    isti_type_title wanted = isti_title_of(expected), found = isti_title_of(given);
    if (strcmp(wanted.text, found.text) != 0)
        return ist_fail(IST_INVALID_ARGUMENT, "expected %s, not %s", wanted.text, found.text);
    if (expected->item != given->item && expected->item && given->item)
        return check_same(expected->item, given->item);
    bool has_cause = isti_type_check_same_fields(expected, given) != IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT, "two declarations of %s differ: %s", wanted.text,
                    has_cause ? ist_last_error() : "in their kind, or in the id that indexes them");
}

ist_status ist_type_check_equal(const ist_type *expected, const ist_type *given) {
    ISTI_REQUIRE(expected);
    ISTI_REQUIRE(given);
    IST_TRY(isti_type_intern(expected, &expected));
    IST_TRY(isti_type_intern(given, &given));
    return check_same(expected, given);
}

ist_status isti_type_check_items(const char *subject, const ist_type *held, const ist_type *given) {
    if (!given)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the type of the items is null", subject);
    IST_TRY(isti_type_intern(given, &given));
    if (held == given)
        return IST_OK;
    if (strcmp(held->name, given->name) != 0)
        return ist_fail(IST_INVALID_ARGUMENT, "%s holds %s, not %s", subject, held->name, given->name);
    check_same(held, given);
    return ist_fail(IST_INVALID_ARGUMENT, "%s: %s", subject, ist_last_error());
}
