#include "io/document/zip_writer.h"

#include "base/checked.h"
#include "io/document/zip_format.h"

#include <string.h>

enum {
    PLAIN_VERSION = 20,
    WIDE_VERSION = 45,
    MADE_ON_UNIX = 3 << 8 | WIDE_VERSION,
    FIRST_DAY = 1 << 5 | 1, /* 1 January 1980 */
    REGULAR_FILE = 0100644
};

static void put(isti_text *record, uint64_t value, size_t bytes) {
    char *place = isti_text_extend(record, bytes);
    for (size_t k = 0; place && k < bytes; k++, value >>= 8)
        place[k] = (char)value;
}

static void put_signature(isti_text *record, const char *signature) {
    isti_text_add(record, signature, ISTI_ZIP_SIGNATURE_BYTES);
}

/* A narrow field that is all ones leaves the number to a wide one. */
static uint64_t narrowed(const isti_zip_writer *zip, uint64_t value, uint64_t all_ones) {
    return value >= zip->wide_from ? all_ones : isti_min(value, all_ones);
}

static bool is_wide(const isti_zip_writer *zip, uint64_t value) {
    return narrowed(zip, value, UINT32_MAX) == UINT32_MAX;
}

/* What a local header and an entry of the directory share, up to the length of the extra fields. */
static void put_description(const isti_zip_writer *zip, const char *name, uint64_t bytes, uint32_t crc,
                            isti_text *record) {
    put(record, is_wide(zip, bytes) || is_wide(zip, zip->offset) ? WIDE_VERSION : PLAIN_VERSION, 2);
    put(record, ISTI_ZIP_IS_UTF8, 2);
    put(record, ISTI_ZIP_STORED, 2);
    put(record, 0, 2); /* the time */
    put(record, FIRST_DAY, 2);
    put(record, crc, 4);
    put(record, narrowed(zip, bytes, UINT32_MAX), 4);
    put(record, narrowed(zip, bytes, UINT32_MAX), 4);
    put(record, strlen(name), 2);
}

static size_t wide_field_bytes(size_t count) {
    return count ? ISTI_ZIP_EXTRA_BYTES + 8 * count : 0;
}

static void put_wide_field(isti_text *record, const uint64_t *values, size_t count) {
    if (count == 0)
        return;
    put(record, ISTI_ZIP_WIDE_FIELDS, 2);
    put(record, 8 * count, 2);
    for (size_t k = 0; k < count; k++)
        put(record, values[k], 8);
}

static void put_local_header(isti_zip_writer *zip, const char *name, uint64_t bytes, uint32_t crc) {
    isti_text *record = &zip->header;
    const uint64_t sizes[] = {bytes, bytes};
    size_t wide_count = is_wide(zip, bytes) ? 2 : 0;
    size_t extra_bytes = wide_field_bytes(wide_count) + ISTI_ZIP_EXTRA_BYTES + 2;
    size_t padding =
        isti_padding(zip->offset + ISTI_ZIP_LOCAL_BYTES + strlen(name) + extra_bytes, ISTI_ZIP_ALIGNMENT);
    isti_text_cut(record, 0);
    put_signature(record, ISTI_ZIP_LOCAL);
    put_description(zip, name, bytes, crc, record);
    put(record, extra_bytes + padding, 2);
    isti_text_add(record, name, strlen(name));
    put_wide_field(record, sizes, wide_count);
    put(record, ISTI_ZIP_ALIGNMENT_FIELD, 2);
    put(record, 2 + padding, 2);
    put(record, ISTI_ZIP_ALIGNMENT, 2 + padding);
}

static void put_directory_entry(isti_zip_writer *zip, const char *name, uint64_t bytes, uint32_t crc) {
    isti_text *record = &zip->directory;
    uint64_t values[3] = {bytes, bytes};
    size_t wide_count = is_wide(zip, bytes) ? 2 : 0;
    if (is_wide(zip, zip->offset))
        values[wide_count++] = zip->offset;
    put_signature(record, ISTI_ZIP_CENTRAL);
    put(record, MADE_ON_UNIX, 2);
    put_description(zip, name, bytes, crc, record);
    put(record, wide_field_bytes(wide_count), 2);
    put(record, 0, 6); /* the comment's length, the disk and the internal attributes */
    put(record, (uint64_t)REGULAR_FILE << 16, 4);
    put(record, narrowed(zip, zip->offset, UINT32_MAX), 4);
    isti_text_add(record, name, strlen(name));
    put_wide_field(record, values, wide_count);
}

ist_status isti_zip_add(isti_zip_writer *zip, const char *name, uint64_t bytes, uint32_t crc) {
    if (strlen(name) > UINT16_MAX)
        return ist_fail(IST_OVER_LIMIT, "the name of member '%.100s...' passes %d bytes", name, UINT16_MAX);
    put_local_header(zip, name, bytes, crc);
    put_directory_entry(zip, name, bytes, crc);
    IST_TRY(isti_text_check(&zip->header, "a member's header"));
    zip->offset += zip->header.length + bytes;
    zip->count++;
    return isti_output_write(zip->output, zip->header.bytes, zip->header.length);
}

static void put_wide_end(isti_zip_writer *zip, uint64_t directory_bytes) {
    isti_text *record = &zip->directory;
    put_signature(record, ISTI_ZIP_END64);
    put(record, ISTI_ZIP_END64_BYTES - ISTI_ZIP_SIGNATURE_BYTES - 8, 8); /* the bytes that follow */
    put(record, MADE_ON_UNIX, 2);
    put(record, WIDE_VERSION, 2);
    put(record, 0, 8); /* this disk, and the directory's */
    put(record, zip->count, 8);
    put(record, zip->count, 8);
    put(record, directory_bytes, 8);
    put(record, zip->offset, 8);
    put_signature(record, ISTI_ZIP_LOCATOR);
    put(record, 0, 4); /* that record's disk */
    put(record, zip->offset + directory_bytes, 8);
    put(record, 1, 4); /* the number of disks */
}

ist_status isti_zip_commit(isti_zip_writer *zip) {
    isti_text *record = &zip->directory;
    uint64_t directory_bytes = record->length, count = narrowed(zip, zip->count, UINT16_MAX);
    if (count == UINT16_MAX || is_wide(zip, directory_bytes) || is_wide(zip, zip->offset))
        put_wide_end(zip, directory_bytes);
    put_signature(record, ISTI_ZIP_END);
    put(record, 0, 4); /* this disk, and the directory's */
    put(record, count, 2);
    put(record, count, 2);
    put(record, narrowed(zip, directory_bytes, UINT32_MAX), 4);
    put(record, narrowed(zip, zip->offset, UINT32_MAX), 4);
    put(record, 0, 2); /* the comment's length */
    IST_TRY(isti_text_check(record, "an archive's directory"));
    IST_TRY(isti_output_write(zip->output, record->bytes, record->length));
    return isti_output_commit(zip->output);
}

void isti_zip_writer_close(isti_zip_writer *zip) {
    isti_output_close(zip->output);
    isti_text_release(&zip->header);
    isti_text_release(&zip->directory);
}
