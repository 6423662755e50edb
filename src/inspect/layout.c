/* Checking a descriptor against what a layout kernel measured. prelude/measure.h has the form of its notes.
 */
#include <isthmus/inspect.h>

#include "base/checked.h"
#include "base/failure.h"
#include "data/storage.h"
#include "device/backend.h"
#include "device/capture.h"
#include "record/type.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_WORDS 512
#define MOST_WORDS (UINT64_C(1) << 24)

#define KERNEL_PREFIX "layout_of_"

typedef struct notes {
    const char *device;
    uint64_t *words; /* the first is the number of the others */
    uint64_t taken;
    char path[ISTI_MESSAGE_BYTES / 2];
} notes;

/* Reading the notes */

static uint64_t take_word(notes *n) {
    return n->taken < n->words[0] ? n->words[++n->taken] : 0;
}

static void take_name(notes *n, char name[IST_TYPE_MAX_NAME_BYTES + 1]) {
    size_t length = 0;
    for (uint64_t byte = take_word(n); byte; byte = take_word(n))
        if (length < IST_TYPE_MAX_NAME_BYTES)
            name[length++] = (char)byte;
    name[length] = '\0';
}

/* `claim` is such as "is at byte". */
static ist_status check_number(notes *n, const char *claim, uint64_t found, uint64_t expected) {
    if (found == expected)
        return IST_OK;
    return ist_fail(IST_BAD_DATA, "%s %s %" PRIu64 " on %s, and %" PRIu64 " on the host", n->path, claim,
                    found, n->device, expected);
}

static ist_status check_type(notes *n, const ist_type *type);

static ist_status check_field(notes *n, const ist_field *field) {
    IST_TRY(check_number(n, "is at byte", take_word(n), field->offset));
    for (int k = 0; k < IST_FIELD_MAX_RANK; k++)
        IST_TRY(check_number(n, "has an array length of", take_word(n), field->shape[k]));
    return check_type(n, field->type);
}

static ist_status check_fields(notes *n, const ist_type *type, uint64_t count) {
    size_t length = strlen(n->path);
    char name[IST_TYPE_MAX_NAME_BYTES + 1];
    for (uint32_t k = 0; k < isti_max(count, type->field_count); k++) {
        if (k == count)
            return ist_fail(IST_BAD_DATA, "%s lacks the field '%s' on %s", n->path, type->fields[k].name,
                            n->device);
        take_name(n, name);
        if (k == type->field_count)
            return ist_fail(IST_BAD_DATA, "%s has a field '%s' on %s that the host lacks", n->path, name,
                            n->device);
        if (strcmp(name, type->fields[k].name) != 0)
            return ist_fail(IST_BAD_DATA, "%s has the field '%s' on %s where the host has '%s'", n->path,
                            name, n->device, type->fields[k].name);
        snprintf(n->path + length, sizeof n->path - length, ".%s", type->fields[k].name);
        IST_TRY(check_field(n, &type->fields[k]));
        n->path[length] = '\0';
    }
    return IST_OK;
}

/* A record's size comes after its fields, since one of them is the likely cause. */
static ist_status check_type(notes *n, const ist_type *type) {
    char name[IST_TYPE_MAX_NAME_BYTES + 1];
    take_name(n, name);
    uint64_t bytes = take_word(n), alignment = take_word(n), field_count = take_word(n);
    if (!(field_count && type->field_count) && strcmp(name, type->name) != 0)
        return ist_fail(IST_BAD_DATA, "%s is %s on %s, and %s on the host", n->path, name, n->device,
                        type->name);
    IST_TRY(check_fields(n, type, field_count));
    IST_TRY(check_number(n, "has a size of", bytes, type->bytes));
    return check_number(n, "is aligned to", alignment, type->alignment);
}

/* Running the kernel */

/* Gives notes with `room` words, which the caller frees even after a failure. */
static ist_status take_notes(isti_layout_launcher *launch, void *context, uint64_t room, ist_stream *stream,
                             notes *out) {
    size_t bytes = room * sizeof *out->words;
    isti_storage block;
    free(out->words);
    out->words = isti_new(room, sizeof *out->words, "a record's layout");
    if (!out->words)
        return IST_OUT_OF_MEMORY;
    IST_TRY(isti_storage_allocate_on(stream->device, bytes, stream, &block));
    ist_status status = isti_storage_zero(&block, 0, bytes, stream);
    if (status == IST_OK)
        status = launch(context, (uint64_t *)(void *)block.data, room, stream);
    if (status == IST_OK)
        status = isti_storage_read(&block, 0, bytes, stream, out->words);
    isti_storage_release(&block, stream);
    return status;
}

static ist_status measure_and_check(const ist_type *record, isti_layout_launcher *launch, void *context,
                                    ist_stream *stream, notes *n) {
    IST_TRY(take_notes(launch, context, USUAL_WORDS, stream, n));
    uint64_t count = n->words[0];
    if (count >= MOST_WORDS)
        return ist_fail(IST_OVER_LIMIT, "%s has too many fields, with those of nested records, to be checked",
                        record->name);
    if (count >= USUAL_WORDS)
        IST_TRY(take_notes(launch, context, count + 1, stream, n));
    if (count == 0 || n->words[0] != count)
        return ist_fail(IST_DEVICE_ERROR, "%s: the layout kernel of %s gave no sound answer", n->device,
                        record->name);
    snprintf(n->path, sizeof n->path, "%s", record->name);
    return check_type(n, record);
}

static ist_status admit(const ist_type **record) {
    IST_TRY(isti_type_intern(*record, record));
    if ((*record)->kind != IST_TYPE_RECORD)
        return ist_fail(IST_INVALID_ARGUMENT, "%s is no record, so it has no layout to check",
                        isti_title_of(*record).text);
    return IST_OK;
}

ist_status isti_check_layout(const ist_type *record, ist_stream *stream, void *context,
                             isti_layout_launcher *launch) {
    ISTI_REQUIRE(record);
    ISTI_REQUIRE(stream);
    IST_TRY(admit(&record));
    IST_TRY(isti_stream_resolve(stream->device, stream, &stream));
    IST_TRY(isti_stream_check_not_capturing(stream, "check a layout"));
    notes n = {ist_device_name(stream->device)};
    ist_status status = measure_and_check(record, launch, context, stream, &n);
    free(n.words);
    return status;
}

static ist_status launch_kernel(void *kernel, uint64_t *words, uint64_t room, ist_stream *stream) {
    isti_layout_notes arguments = {words, room};
    return ist_launch(kernel, 1, IST_TYPED(isti_layout_notes, &arguments), NULL, stream);
}

ist_status ist_module_check_layout(ist_module *module, const ist_type *record, ist_stream *stream) {
    ISTI_REQUIRE(module);
    ISTI_REQUIRE(record);
    IST_TRY(admit(&record));
    char name[sizeof KERNEL_PREFIX + IST_TYPE_MAX_NAME_BYTES];
    ist_kernel *kernel = NULL;
    snprintf(name, sizeof name, KERNEL_PREFIX "%s", record->name);
    if (ist_module_find(module, name, &kernel) != IST_OK)
        return ist_fail(IST_INVALID_ARGUMENT, "the source needs the line IST_LAYOUT_KERNEL(%s): %s",
                        record->name, ist_last_error());
    IST_TRY(isti_stream_resolve(kernel->device, stream, &stream));
    return isti_check_layout(record, stream, kernel, launch_kernel);
}
