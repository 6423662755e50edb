#include "kernel/parameters.h"

#include "device/backend.h"
#include "record/type.h"

#include <stdio.h>
#include <string.h>

/* Of a struct that the prelude did not declare, only the size and the alignment are known. */
static bool fits(const ist_type *parameter, const ist_type *given) {
    if (parameter->kind == IST_TYPE_POINTER)
        return given->kind == IST_TYPE_POINTER && (parameter->is_read_only || !given->is_read_only) &&
               (!parameter->item || fits(parameter->item, given->item));
    if (parameter->kind == IST_TYPE_OPAQUE)
        return (given->kind == IST_TYPE_RECORD || given->kind == IST_TYPE_OPAQUE) &&
               given->bytes == parameter->bytes && given->alignment == parameter->alignment;
    return given == parameter;
}

static void print_type(const ist_type *type, char *text, size_t bytes) {
    if (!type) {
        snprintf(text, bytes, "void");
    } else if (type->kind == IST_TYPE_POINTER) {
        size_t length =
            (size_t)snprintf(text, bytes, "%spointer to ", type->is_read_only ? "read-only " : "");
        print_type(type->item, text + length, bytes - length);
    } else if (type->kind == IST_TYPE_RECORD || type->kind == IST_TYPE_OPAQUE) {
        snprintf(text, bytes, "%s (%zu bytes, aligned to %zu)", type->name, type->bytes, type->alignment);
    } else {
        snprintf(text, bytes, "%s", isti_title_of(type).text);
    }
}

static ist_status refuse(const ist_program_entry *entry, uint32_t place, const ist_field *field) {
    char wanted[IST_TYPE_MAX_NAME_BYTES + 96], given[sizeof wanted];
    print_type(entry->parameters[place], wanted, sizeof wanted);
    print_type(field->type, given, sizeof given);
    bool differs_within = !field->shape[0] && strcmp(wanted, given) == 0;
    return ist_fail(IST_INVALID_ARGUMENT, "kernel '%s' takes %s as parameter %u, but argument '%s' is %s%s%s",
                    entry->name, wanted, place + 1, field->name, field->shape[0] ? "an array of " : "", given,
                    differs_within ? " with other fields" : "");
}

ist_status isti_parameters_check(const ist_program_entry *entry, const ist_type *given) {
    uint32_t count = 0;
    while (entry->parameters[count])
        count++;
    if (given->kind != IST_TYPE_ARGUMENTS || given->field_count != count)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "kernel '%s' has %u parameters, and '%s' is no IST_ARGUMENTS with as many fields",
                        entry->name, count, given->name);
    if (count > ISTI_MAX_PARAMETERS || given->bytes > IST_ARGUMENTS_MAX_BYTES)
        return ist_fail(IST_OVER_LIMIT,
                        "kernel '%s' would get %u parameters in %zu bytes; the limits are %d and %d",
                        entry->name, count, given->bytes, ISTI_MAX_PARAMETERS, IST_ARGUMENTS_MAX_BYTES);
    for (uint32_t k = 0; k < count; k++)
        if (given->fields[k].shape[0] || !fits(entry->parameters[k], given->fields[k].type))
            return refuse(entry, k, &given->fields[k]);
    return IST_OK;
}
