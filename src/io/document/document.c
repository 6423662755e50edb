/* Opening a document, describing its entries, and verifying it. */
#include "io/document/document.h"

#include "base/checked.h"
#include "base/failure.h"
#include "io/document/manifest.h"

#include <inttypes.h>
#include <stdlib.h>

_Static_assert(IST_DOCUMENT_MAX_RANK == ISTI_NPY_MAX_DIMENSIONS, "an entry has any shape that NumPy has");

/* Reads a whole member into `bytes`, or only checks it if that is null. */
static ist_status read_member(const isti_zip *zip, const isti_zip_member *member, char *bytes) {
    isti_unzip unzip;
    ist_status status = isti_unzip_open(zip, member, &unzip);
    if (status == IST_OK && bytes)
        status = isti_unzip_read(&unzip, bytes, member->bytes);
    if (status == IST_OK)
        status = isti_unzip_finish(&unzip);
    isti_unzip_close(&unzip);
    return status;
}

/* Opening */

static ist_status parse_manifest(ist_document *d, const isti_zip_member *member) {
    if (member->bytes > ISTI_JSON_MAX_BYTES)
        return ist_fail(IST_OVER_LIMIT, "it has %" PRIu64 " bytes; the limit is %zu", member->bytes,
                        ISTI_JSON_MAX_BYTES);
    char *text = isti_new(member->bytes, 1, "a manifest");
    ist_status status = text ? read_member(&d->zip, member, text) : IST_OUT_OF_MEMORY;
    if (status == IST_OK)
        status = isti_json_parse((isti_span){text, member->bytes}, &d->manifest);
    free(text);
    return status;
}

static ist_status find_piece(void *zip, const isti_piece *piece) {
    const isti_zip_member *member = NULL;
    return isti_piece_find(zip, piece, &member);
}

static ist_status add_entry(ist_document *d, const isti_json *value) {
    size_t index = d->count++;
    isti_entry *entry = &d->entries[index];
    IST_TRY(isti_document_blame(ISTI_MANIFEST_MEMBER, isti_manifest_read_entry(value, entry)));
    if (isti_names_find(&d->names, entry->name) >= 0)
        return ist_fail(IST_BAD_DATA, "two entries are named '%s'", entry->name);
    IST_TRY(isti_names_add(&d->names, (int64_t)index, entry->name));
    return isti_entry_visit(entry, find_piece, &d->zip);
}

static ist_status read_manifest(ist_document *d, const isti_zip_member *member) {
    const isti_json *entries = NULL;
    IST_TRY(isti_document_blame(member->name, parse_manifest(d, member)));
    IST_TRY(isti_document_blame(member->name, isti_manifest_open(d->manifest, &d->version, &entries)));
    d->entries = isti_new(entries->count, sizeof *d->entries, "a document");
    if (!d->entries)
        return IST_OUT_OF_MEMORY;
    for (size_t k = 0; k < entries->count; k++)
        IST_TRY(add_entry(d, &entries->items[k]));
    return IST_OK;
}

static ist_status add_plain_member(ist_document *d, size_t place) {
    const isti_zip_member *member = &d->zip.members[place];
    const char *suffix = strrchr(member->name, '.');
    uint64_t offset = 0;
    /* No checksum covers a name, and damage to one must not hide an array or the manifest. */
    if (!suffix || strcmp(suffix, ISTI_NPY_SUFFIX) != 0)
        return isti_document_blame(member->name, isti_zip_locate(&d->zip, member, &offset));
    size_t index = d->count++;
    isti_text name = {0};
    isti_text_add(&name, member->name, (size_t)(suffix - member->name));
    ist_status status = isti_text_check(&name, "a name");
    if (status == IST_OK)
        status = isti_names_add(&d->names, (int64_t)index, isti_text_string(&name));
    isti_text_release(&name);
    IST_TRY(status);
    d->plain_members[index] = place;
    d->entries[index].name = isti_names_at(&d->names, (int64_t)index);
    return isti_plain_describe(&d->zip, member, &d->entries[index]);
}

static ist_status read_plain_members(ist_document *d) {
    d->entries = isti_new(d->zip.count, sizeof *d->entries, "a document");
    d->plain_members = isti_new(d->zip.count, sizeof *d->plain_members, "a document");
    if (!d->entries || !d->plain_members)
        return IST_OUT_OF_MEMORY;
    for (size_t k = 0; k < d->zip.count; k++)
        IST_TRY(add_plain_member(d, k));
    return IST_OK;
}

static ist_status read_description(ist_document *d) {
    IST_TRY(isti_zip_read_directory(&d->zip));
    const isti_zip_member *manifest = isti_zip_find(&d->zip, ISTI_MANIFEST_MEMBER);
    return manifest ? read_manifest(d, manifest) : read_plain_members(d);
}

ist_status ist_document_open(const char *path, ist_document **out) {
    ISTI_REQUIRE(out);
    size_t path_bytes = path ? strlen(path) + 1 : 0;
    ist_document *d = isti_new(1, sizeof *d + path_bytes, "a document");
    if (!d)
        return IST_OUT_OF_MEMORY;
    isti_input *input = &d->zip.input;
    ist_status status = isti_input_open(path ? memcpy(d->path, path, path_bytes) : NULL, input);
    if (status == IST_OK && input->size == ISTI_UNKNOWN_SIZE)
        status = isti_input_spool(input);
    if (status == IST_OK)
        status = isti_document_blame(input->name, read_description(d));
    if (status == IST_OK)
        *out = d;
    else
        ist_document_release(d);
    return status;
}

void ist_document_release(ist_document *document) {
    if (!document)
        return;
    for (size_t k = 0; k < document->count; k++)
        isti_entry_destroy(&document->entries[k]);
    free(document->entries);
    free(document->plain_members);
    isti_names_destroy(&document->names);
    isti_json_release(document->manifest);
    isti_zip_close(&document->zip);
    free(document);
}

/* Describing */

uint32_t ist_document_version(const ist_document *document) {
    return document->version;
}

size_t ist_document_count(const ist_document *document) {
    return document->count;
}

ist_status ist_document_describe(const ist_document *document, size_t index, ist_document_entry_info *out) {
    ISTI_REQUIRE(document);
    ISTI_REQUIRE(out);
    if (index >= document->count)
        return ist_fail(IST_INVALID_ARGUMENT, "%s has %zu entries, so none at %zu", document->zip.input.name,
                        document->count, index);
    const isti_entry *entry = &document->entries[index];
    *out = (ist_document_entry_info){.name = entry->name,
                                     .kind = entry->kind,
                                     .rank = entry->rank,
                                     .shape = entry->shape,
                                     .count = entry->count,
                                     .type = entry->type,
                                     .grid = entry->kind == IST_DOCUMENT_IMAGE ? &entry->grid : NULL,
                                     .preferred_device = entry->preferred_device,
                                     .reason = entry->obstacle};
    return isti_entry_add_bytes(entry, &out->values_bytes);
}

ist_status isti_document_find(const ist_document *document, const char *name, const isti_entry **out) {
    int64_t index = isti_names_find(&document->names, name);
    if (index >= 0) {
        *out = &document->entries[index];
        return IST_OK;
    }
    const size_t most_listed = 8;
    ist_fail(IST_INVALID_ARGUMENT, "%.300s has no entry '%.100s'", document->zip.input.name, name);
    for (size_t k = 0; k < isti_min(document->count, most_listed); k++)
        ist_fail(IST_INVALID_ARGUMENT, "%s%s '%.40s'", ist_last_error(), k ? "," : "; it has",
                 document->entries[k].name);
    if (document->count > most_listed)
        ist_fail(IST_INVALID_ARGUMENT, "%s and %zu more", ist_last_error(), document->count - most_listed);
    return IST_INVALID_ARGUMENT;
}

ist_status ist_document_find(const ist_document *document, const char *name, ist_document_entry_info *out) {
    ISTI_REQUIRE(document);
    ISTI_REQUIRE(name);
    const isti_entry *entry = NULL;
    IST_TRY(isti_document_find(document, name, &entry));
    return ist_document_describe(document, (size_t)(entry - document->entries), out);
}

/* Verifying */

typedef struct verifier {
    const isti_zip *zip;
    bool *is_verified; /* for each member */
} verifier;

static ist_status verify_piece(void *context, const isti_piece *piece) {
    const verifier *v = context;
    const isti_zip_member *member = NULL;
    IST_TRY(isti_piece_find(v->zip, piece, &member));
    v->is_verified[member - v->zip->members] = true;
    return isti_piece_read(v->zip, piece, NULL, 0, NULL, NULL);
}

static ist_status verify(const ist_document *d, verifier *v) {
    for (size_t k = 0; d->manifest && k < d->count; k++)
        IST_TRY(isti_entry_visit(&d->entries[k], verify_piece, v));
    for (size_t k = 0; k < d->zip.count; k++)
        if (!v->is_verified[k])
            IST_TRY(
                isti_document_blame(d->zip.members[k].name, read_member(&d->zip, &d->zip.members[k], NULL)));
    return IST_OK;
}

ist_status ist_document_verify(const ist_document *document) {
    ISTI_REQUIRE(document);
    verifier v = {&document->zip, isti_new(document->zip.count, sizeof(bool), "a document")};
    ist_status status = v.is_verified ? verify(document, &v) : IST_OUT_OF_MEMORY;
    free(v.is_verified);
    return isti_document_blame(document->zip.input.name, status);
}
