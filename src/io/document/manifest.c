#include "io/document/manifest.h"

#include "base/failure.h"
#include "io/schema.h"

#include <inttypes.h>

#define FORMAT "isthmus"

static const char *const kind_words[] = {[IST_DOCUMENT_ARRAY] = "array",
                                         [IST_DOCUMENT_TABLE] = "table",
                                         [IST_DOCUMENT_IMAGE] = "image",
                                         [IST_DOCUMENT_PARAMS] = "params"};

/* Writing */

static void put_grid(isti_json_writer *writer, const ist_voxel_grid *grid) {
    isti_json_begin_object(writer, "grid");
    isti_json_keep_on_one_line(writer);
    isti_json_begin_array(writer, "size");
    for (int axis = 0; axis < 3; axis++)
        isti_json_put_unsigned(writer, NULL, grid->size[axis]);
    isti_json_end(writer);
    isti_json_put_triple(writer, "spacing", grid->spacing);
    isti_json_put_triple(writer, "origin", grid->origin);
    isti_json_end(writer);
}

static void put_collections(isti_json_writer *writer, const isti_entry *entry) {
    isti_json_begin_object(writer, "collections");
    for (size_t k = 0; k < entry->members->extent; k++) {
        const isti_member *member = &entry->members[k];
        if (member->kind != ISTI_MEMBER_COLLECTION)
            continue;
        isti_json_begin_object(writer, member->path);
        isti_json_keep_on_one_line(writer);
        isti_json_put_unsigned(writer, "count", member->count);
        if (entry->name_bytes[k])
            isti_json_put_unsigned(writer, "name_bytes", entry->name_bytes[k]);
        isti_json_end(writer);
    }
    isti_json_end(writer);
}

static ist_status put_entry(isti_json_writer *writer, const isti_entry *entry) {
    isti_json_begin_object(writer, NULL);
    isti_json_put_string(writer, "name", entry->name);
    isti_json_put_string(writer, "kind", kind_words[entry->kind]);
    if (entry->kind == IST_DOCUMENT_PARAMS)
        put_collections(writer, entry);
    else if (entry->kind == IST_DOCUMENT_IMAGE)
        put_grid(writer, &entry->grid);
    else
        isti_json_put_unsigned(writer, "count", entry->count);
    if (entry->preferred_device)
        isti_json_put_string(writer, "preferred_device", entry->preferred_device);
    IST_TRY(isti_schema_write(writer, "type", entry->type));
    isti_json_end(writer);
    return IST_OK;
}

ist_status isti_manifest_write(const isti_entry *entries, size_t count, isti_json_writer *writer) {
    isti_json_begin_object(writer, NULL);
    isti_json_put_string(writer, "format", FORMAT);
    isti_json_put_unsigned(writer, "version", 1); /* the lowest that holds the file */
    isti_json_begin_array(writer, "entries");
    for (size_t k = 0; k < count; k++)
        IST_TRY(isti_entry_blame(entries[k].name, put_entry(writer, &entries[k])));
    isti_json_end(writer);
    isti_json_end(writer);
    IST_TRY(isti_text_check(&writer->text, "a manifest"));
    isti_json *root = NULL;
    ist_status status = isti_json_parse((isti_span){writer->text.bytes, writer->text.length}, &root);
    isti_json_release(root);
    return isti_document_blame("the manifest could not be read back", status);
}

/* Reading */

ist_status isti_manifest_open(const isti_json *root, uint32_t *version, const isti_json **entries) {
    const char *format = NULL;
    uint64_t number = 0;
    IST_TRY(isti_json_get_string(root, "format", &format));
    if (strcmp(format, FORMAT) != 0)
        return ist_fail(IST_BAD_DATA, "the format is '%.100s', not '" FORMAT "'", format);
    IST_TRY(isti_json_get_unsigned(root, "version", UINT64_MAX, &number));
    if (number == 0)
        return ist_fail(IST_BAD_DATA, "there is no format version 0");
    if (number > IST_DOCUMENT_VERSION)
        return ist_fail(IST_BAD_DATA,
                        "it has format version %" PRIu64 ", and needs a newer library: isthmus " IST_VERSION
                        " reads up to version %d",
                        number, IST_DOCUMENT_VERSION);
    *version = (uint32_t)number;
    return isti_json_get(root, "entries", ISTI_JSON_ARRAY, entries);
}

static ist_status get_triple(const isti_json *grid, const char *key, const isti_json **out) {
    IST_TRY(isti_json_get(grid, key, ISTI_JSON_ARRAY, out));
    return (*out)->count == 3 ? IST_OK : isti_json_fail(*out, "has %zu numbers, not 3", (*out)->count);
}

static ist_status read_grid(const isti_json *value, isti_entry *entry) {
    const isti_json *size = NULL, *spacing = NULL, *origin = NULL;
    IST_TRY(isti_json_get(value, "grid", ISTI_JSON_OBJECT, &value));
    IST_TRY(get_triple(value, "size", &size));
    IST_TRY(get_triple(value, "spacing", &spacing));
    IST_TRY(get_triple(value, "origin", &origin));
    ist_voxel_grid grid;
    for (int axis = 0; axis < 3; axis++) {
        IST_TRY(isti_json_get_unsigned(&size->items[axis], NULL, UINT64_MAX, &grid.size[axis]));
        IST_TRY(isti_json_get_double(&spacing->items[axis], NULL, &grid.spacing[axis]));
        IST_TRY(isti_json_get_double(&origin->items[axis], NULL, &grid.origin[axis]));
    }
    IST_TRY(ist_voxel_grid_check(&grid));
    return isti_entry_set_grid(entry, &grid);
}

static ist_status read_count(const isti_json *value, isti_entry *entry) {
    uint64_t count = 0;
    IST_TRY(isti_json_get_unsigned(value, "count", INT64_MAX, &count));
    return isti_entry_set_shape(entry, &count, 1);
}

static ist_status read_array(const isti_json *value, isti_entry *entry) {
    IST_TRY(entry->kind == IST_DOCUMENT_IMAGE ? read_grid(value, entry) : read_count(value, entry));
    if (isti_json_find(value, "preferred_device"))
        IST_TRY(isti_json_get_string(value, "preferred_device", &entry->preferred_device));
    if (entry->kind == IST_DOCUMENT_TABLE && entry->type->kind != IST_TYPE_RECORD)
        return ist_fail(IST_BAD_DATA, "a table's rows are records, and %s is none", entry->type->name);
    return ist_type_check_storable(entry->type);
}

static ist_status read_params(const isti_json *value, isti_entry *entry) {
    const isti_json *collections = NULL, *collection = NULL;
    IST_TRY(isti_json_get(value, "collections", ISTI_JSON_OBJECT, &collections));
    IST_TRY(isti_entry_list_members(entry));
    for (size_t k = 0; k < entry->members->extent; k++) {
        isti_member *member = &entry->members[k];
        if (member->kind != ISTI_MEMBER_COLLECTION)
            continue;
        IST_TRY(isti_json_get(collections, member->path, ISTI_JSON_OBJECT, &collection));
        IST_TRY(isti_json_get_unsigned(collection, "count", INT64_MAX, &member->count));
        if (isti_json_find(collection, "name_bytes"))
            IST_TRY(isti_json_get_unsigned(collection, "name_bytes", INT64_MAX, &entry->name_bytes[k]));
        entry->count += member->count;
    }
    return IST_OK;
}

/* A type that cannot be read may be a later library's, so it spoils only its own entry. */
static ist_status read_known_kind(const isti_json *value, isti_entry *entry) {
    if (!isti_json_find(value, "type"))
        return isti_json_fail(value, "lacks 'type'");
    ist_status status = isti_schema_read(value, "type", &entry->type);
    if (status != IST_OK)
        return status == IST_OUT_OF_MEMORY ? status : isti_entry_give_up(entry);
    return entry->kind == IST_DOCUMENT_PARAMS ? read_params(value, entry) : read_array(value, entry);
}

static ist_status read_contents(const isti_json *value, isti_entry *entry) {
    const char *word = NULL;
    IST_TRY(isti_json_get_string(value, "kind", &word));
    for (ist_document_entry_kind kind = IST_DOCUMENT_ARRAY; kind < ISTI_LENGTH(kind_words); kind++)
        if (strcmp(word, kind_words[kind]) == 0) {
            entry->kind = kind;
            return read_known_kind(value, entry);
        }
    ist_fail(IST_BAD_DATA, "its kind is '%.100s', which isthmus " IST_VERSION " does not know", word);
    return isti_entry_give_up(entry);
}

ist_status isti_manifest_read_entry(const isti_json *value, isti_entry *entry) {
    IST_TRY(isti_json_get_string(value, "name", &entry->name));
    size_t length = strlen(entry->name);
    if (length == 0 || length > IST_DOCUMENT_MAX_NAME_BYTES)
        return isti_json_fail(value, "has a name of %zu bytes, not 1 to %d", length,
                              IST_DOCUMENT_MAX_NAME_BYTES);
    return isti_entry_blame(entry->name, isti_as_bad_data(read_contents(value, entry)));
}
