#include "io/document_fuzz.h"

#include "fuzz/fuzz.h"
#include "io/document_copy.h"

#include "io/binary.h"
#include "io/crc32.h"
#include "io/document/zip_format.h"

/* Each entry is wanted as its neighbour's type, which mostly drops, adds or refuses its fields. */
static void convert_entries(const ist_document *document) {
    size_t count = ist_document_count(document);
    for (size_t k = 0; k < count; k++) {
        ist_document_entry_info info, neighbour;
        ist_document_entry entry = {0};
        CHECK_OK(ist_document_describe(document, (k + 1) % count, &neighbour));
        CHECK_OK(ist_document_describe(document, k, &info));
        if (!neighbour.type ||
            neighbour.type->bytes < 256) /* a wanted type's size is the caller's to limit */
            fuzz_check(load_entry(document, &info, &(ist_document_load_options){neighbour.type}, &entry));
        release_entries(&entry, 1);
    }
}

ist_status read_as_document(const char *bytes, size_t count, const char *copy_path) {
    ist_document *document = NULL;
    ist_status status = ist_document_open(fuzz_file("input.npz", bytes, count), &document);
    fuzz_check(status);
    IST_TRY(status);
    fuzz_check(ist_document_verify(document));
    convert_entries(document);
    status = copy_document(document, copy_path, UINT64_MAX);
    fuzz_check(status);
    ist_document_release(document);
    return status;
}

/* Repairing */

static void set(char *record, size_t offset, size_t bytes, uint64_t value) {
    for (size_t k = 0; k < bytes; k++)
        record[offset + k] = (char)(value >> 8 * k);
}

static const char *find(const char *from, const char *end, const char *signature) {
    const char *found = from < end ? memmem(from, (size_t)(end - from), signature, 4) : NULL;
    return found ? found : end;
}

/* Adds a member's record to the directory, and returns its length. A deflated member keeps the size and the
 * checksum that its header has. */
static size_t describe(const char *header, size_t bytes, size_t offset, char *record) {
    if (bytes < ISTI_ZIP_LOCAL_BYTES)
        return 0;
    size_t name_bytes = isti_decode_bits(header + 26, 2, false);
    size_t start = ISTI_ZIP_LOCAL_BYTES + name_bytes + isti_decode_bits(header + 28, 2, false);
    if (start > bytes)
        return 0;
    set(record, 0, 4, isti_decode_bits(ISTI_ZIP_CENTRAL, 4, false));
    memcpy(record + 6, header + 4, 24);
    set(record, 20, 4, bytes - start);
    if (header[8] == ISTI_ZIP_STORED) {
        set(record, 16, 4, isti_crc32(0, header + start, bytes - start));
        set(record, 24, 4, bytes - start);
    } else if (start >= ISTI_ZIP_LOCAL_BYTES + name_bytes + 8) { /* NumPy puts it in a ZIP64 field */
        memcpy(record + 24, header + ISTI_ZIP_LOCAL_BYTES + name_bytes + ISTI_ZIP_EXTRA_BYTES, 4);
    }
    set(record, 42, 4, offset);
    memcpy(record + ISTI_ZIP_CENTRAL_BYTES, header + ISTI_ZIP_LOCAL_BYTES, name_bytes);
    return ISTI_ZIP_CENTRAL_BYTES + name_bytes;
}

/* Reads a new archive of the members that it finds in the bytes, whose sizes and checksums are right. */
static ist_status read_repaired(const char *bytes, size_t count) {
    const char *end = find(bytes, bytes + count, ISTI_ZIP_CENTRAL);
    size_t start = (size_t)(end - bytes), length = start, members = 0;
    char *archive = calloc(3 * start + ISTI_ZIP_END_BYTES, 1);
    CHECK(archive);
    memcpy(archive, bytes, start);
    for (const char *at = find(bytes, end, ISTI_ZIP_LOCAL), *next = NULL; at < end; at = next) {
        next = find(at + 1, end, ISTI_ZIP_LOCAL);
        size_t added = describe(at, (size_t)(next - at), (size_t)(at - bytes), archive + length);
        length += added;
        members += added > 0;
    }
    set(archive, length, 4, isti_decode_bits(ISTI_ZIP_END, 4, false));
    set(archive, length + 10, 2, members);
    set(archive, length + 12, 4, length - start);
    set(archive, length + 16, 4, start);
    ist_status status = read_as_document(archive, length + ISTI_ZIP_END_BYTES, NULL);
    free(archive);
    return status;
}

/* With its first member renamed, a document has no manifest, and is plain arrays. */
bool fuzz_one(const char *bytes, size_t count) {
    read_as_document(bytes, count, NULL);
    if (count > ISTI_ZIP_LOCAL_BYTES && isti_crc32(0, bytes, count) % 4 == 0) {
        char *renamed = malloc(count);
        CHECK(renamed);
        memcpy(renamed, bytes, count);
        renamed[ISTI_ZIP_LOCAL_BYTES] = 'x';
        read_repaired(renamed, count);
        free(renamed);
    }
    return read_repaired(bytes, count) == IST_OK;
}
