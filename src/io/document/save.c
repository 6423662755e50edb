#include "io/document/save.h"

#include "base/failure.h"
#include "data/array.h"
#include "data/lease.h"
#include "io/crc32.h"
#include "io/document/manifest.h"
#include "io/document/zip_writer.h"
#include "io/utf8.h"

#include <stdlib.h>

#define BUFFER_BYTES ((size_t)256 << 10)

typedef struct saver {
    const ist_document_entry *given;
    isti_entry *entries;
    size_t count;
    isti_names names;
    isti_json_writer manifest;
    isti_zip_writer zip;
    isti_progress progress;

    /* Of the entry that is being written */
    const ist_array *array;
    const char *block;
    const isti_member *members;

    /* Of the piece */
    isti_text name, header, item_names, buffer;
} saver;

/* Describing */

static const ist_array *array_of(const ist_document_entry *given) {
    return given->image ? ist_image_array(given->image) : given->array;
}

static ist_status describe_array(const ist_document_entry *given, isti_entry *entry) {
    const ist_array *array = array_of(given);
    entry->kind = given->image      ? IST_DOCUMENT_IMAGE
                  : array->is_table ? IST_DOCUMENT_TABLE
                                    : IST_DOCUMENT_ARRAY;
    entry->type = array->item;
    entry->preferred_device = ist_array_preference(array);
    return given->image ? isti_entry_set_grid(entry, &array->grid)
                        : isti_entry_set_shape(entry, &array->count, 1);
}

static const char *name_of_item(const isti_member *collection, uint64_t index) {
    const char *name = isti_names_at(&collection->names, (int64_t)index);
    return name ? name : "";
}

static ist_status describe_params(const ist_params *params, isti_entry *entry) {
    const isti_member *members = isti_params_members(params);
    entry->kind = IST_DOCUMENT_PARAMS;
    entry->type = members->type;
    IST_TRY(isti_entry_list_members(entry));
    for (size_t k = 0; k < members->extent; k++) {
        entry->members[k].count = members[k].count;
        for (uint64_t i = 0; members[k].names.by_name.count && i < members[k].count; i++)
            entry->name_bytes[k] += strlen(name_of_item(&members[k], i)) + 1;
    }
    return IST_OK;
}

static ist_status describe(saver *s, size_t index) {
    const ist_document_entry *given = &s->given[index];
    IST_TRY(ISTI_CHECK_RESERVED(given, ist_document_entry));
    if (strlen(given->name) > IST_DOCUMENT_MAX_NAME_BYTES)
        return ist_fail(IST_OVER_LIMIT, "its name passes %d bytes", IST_DOCUMENT_MAX_NAME_BYTES);
    if (isti_names_find(&s->names, given->name) >= 0)
        return ist_fail(IST_INVALID_ARGUMENT, "an earlier entry has the same name");
    if (!!given->array + !!given->image + !!given->params != 1)
        return ist_fail(IST_INVALID_ARGUMENT, "it needs exactly one of an array, an image and params");
    IST_TRY(isti_names_add(&s->names, (int64_t)index, given->name));
    isti_entry *entry = &s->entries[index];
    entry->name = given->name;
    return given->params ? describe_params(given->params, entry) : describe_array(given, entry);
}

static ist_status describe_all(saver *s) {
    for (size_t k = 0; k < s->count; k++) {
        const char *name = s->given[k].name;
        if (!name || !*name || !isti_is_utf8(name))
            return ist_fail(IST_INVALID_ARGUMENT, "the name of entry %zu is null, empty or not UTF-8", k);
        IST_TRY(isti_entry_blame(name, describe(s, k)));
    }
    return isti_manifest_write(s->entries, s->count, &s->manifest);
}

/* Writing */

/* Adds bytes to `*crc`, or writes them if that is null. */
static ist_status emit(saver *s, const char *bytes, size_t count, uint32_t *crc) {
    if (!crc)
        return isti_output_write_watched(s->zip.output, bytes, count, &s->progress);
    for (size_t done = 0, some = 0; done < count; done += some) {
        some = isti_progress_portion(&s->progress, count - done);
        *crc = isti_crc32(*crc, bytes + done, some);
        IST_TRY(isti_progress_step(&s->progress, some));
    }
    return IST_OK;
}

/* Padding is zeroed on the way, since its bytes are arbitrary and may be another allocation's. */
static ist_status emit_piece(saver *s, const isti_piece *piece, const char *data, uint32_t *crc) {
    const ist_type *item = NULL;
    size_t bytes = piece->count * piece->width;
    IST_TRY(isti_type_intern(piece->array.item, &item));
    IST_TRY(emit(s, s->header.bytes, s->header.length, crc));
    if (!isti_type_traits_of(item)->has_padding)
        return emit(s, data, bytes, crc);
    for (size_t done = 0; done < bytes; done += s->buffer.length) {
        size_t count = isti_min(isti_divide_up(BUFFER_BYTES, item->bytes), (bytes - done) / item->bytes);
        isti_text_cut(&s->buffer, 0);
        isti_text_add(&s->buffer, data + done, count * item->bytes);
        IST_TRY(isti_text_check(&s->buffer, "a file's buffer"));
        isti_type_clear_padding(item, s->buffer.bytes, count);
        IST_TRY(emit(s, s->buffer.bytes, s->buffer.length, crc));
    }
    return IST_OK;
}

static ist_status find_data(saver *s, const isti_piece *piece, const char **data) {
    if (!piece->member) {
        size_t offset =
            piece->column ? isti_column_offset(s->array->columns, piece->column, s->array->capacity) : 0;
        *data = piece->count ? s->block + offset : NULL;
        return IST_OK;
    }
    const isti_member *member = s->members + (piece->member - piece->entry->members);
    isti_text_cut(&s->item_names, 0);
    for (uint64_t i = 0; piece->is_names && i < member->count; i++)
        isti_text_add(&s->item_names, name_of_item(member, i), strlen(name_of_item(member, i)) + 1);
    *data = piece->is_names ? s->item_names.bytes : member->items;
    return isti_text_check(&s->item_names, "the names of items");
}

/* The checksum precedes the data, and so takes a pass of its own. */
static ist_status write_piece(void *context, const isti_piece *piece) {
    saver *s = context;
    const char *data = NULL;
    uint32_t crc = 0;
    isti_text_cut(&s->name, 0);
    isti_text_cut(&s->header, 0);
    IST_TRY(isti_piece_name(piece, &s->name));
    IST_TRY(isti_npy_header_write(&piece->array, &s->header));
    IST_TRY(find_data(s, piece, &data));
    IST_TRY(emit_piece(s, piece, data, &crc));
    IST_TRY(isti_zip_add(&s->zip, s->name.bytes, s->header.length + piece->count * piece->width, crc));
    return emit_piece(s, piece, data, NULL);
}

static ist_status write_entry(saver *s, size_t index, ist_stream *stream) {
    if (s->given[index].params) {
        s->members = isti_params_members(s->given[index].params);
        return isti_entry_visit(&s->entries[index], write_piece, s);
    }
    ist_strided_view whole;
    ist_lease *lease = NULL;
    s->array = array_of(&s->given[index]);
    IST_TRY(
        ist_part_acquire(ist_array_part(s->array, NULL), ist_device_cpu(), IST_READ, stream, &whole, &lease));
    s->block = whole.data;
    return isti_lease_end(lease, isti_entry_visit(&s->entries[index], write_piece, s));
}

static ist_status begin_progress(saver *s, const ist_document_save_options *options) {
    if (!options || !options->progress)
        return IST_OK;
    uint64_t bytes = 0;
    for (size_t k = 0; k < s->count; k++)
        IST_TRY(isti_entry_add_bytes(&s->entries[k], &bytes));
    IST_TRY(isti_progress_begin(options->progress, options->progress_context, bytes, &s->progress));
    s->progress.passes = 2;
    return IST_OK;
}

static ist_status save(saver *s, const char *path, const ist_document_save_options *options,
                       ist_stream *stream) {
    const isti_text *manifest = &s->manifest.text;
    IST_TRY(isti_document_blame(path ? path : "standard output", describe_all(s)));
    IST_TRY(begin_progress(s, options));
    IST_TRY(isti_output_open(path, &s->zip.output));
    IST_TRY(isti_zip_add(&s->zip, ISTI_MANIFEST_MEMBER, manifest->length,
                         isti_crc32(0, manifest->bytes, manifest->length)));
    IST_TRY(isti_output_write(s->zip.output, manifest->bytes, manifest->length));
    for (size_t k = 0; k < s->count; k++)
        IST_TRY(isti_entry_blame(s->entries[k].name, write_entry(s, k, stream)));
    return isti_progress_end(&s->progress, isti_zip_commit(&s->zip));
}

ist_status isti_document_save(const char *path, const ist_document_entry *entries, size_t count,
                              const ist_document_save_options *options, uint64_t wide_from,
                              ist_stream *stream) {
    saver s = {entries, isti_new(count, sizeof *s.entries, "a document"), count, .zip.wide_from = wide_from};
    if (!s.entries)
        return IST_OUT_OF_MEMORY;
    ist_status status = save(&s, path, options, stream);
    for (size_t k = 0; k < count; k++)
        isti_entry_destroy(&s.entries[k]);
    free(s.entries);
    isti_names_destroy(&s.names);
    isti_zip_writer_close(&s.zip);
    isti_text *texts[] = {&s.manifest.text, &s.name, &s.header, &s.item_names, &s.buffer};
    for (size_t k = 0; k < ISTI_LENGTH(texts); k++)
        isti_text_release(texts[k]);
    return status;
}

ist_status ist_document_save(const char *path, const ist_document_entry *entries, size_t count,
                             const ist_document_save_options *options, ist_stream *stream) {
    if (count)
        ISTI_REQUIRE(entries);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_document_save_options));
    return isti_document_save(path, entries, count, options, UINT64_MAX, stream);
}
