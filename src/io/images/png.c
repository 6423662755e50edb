#include "io/images/png.h"

#include "base/checked.h"
#include "io/crc32.h"
#include "io/inflate.h"
#include "io/output.h"

#include <string.h>

#define STORED_BLOCK_BYTES UINT16_MAX

static void put_word(uint32_t value, uint8_t *bytes) {
    for (int i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(value >> (24 - 8 * i));
}

/* Its data is `start` and then `rest`. */
static ist_status write_chunk(isti_output *output, const char *kind, const void *start, size_t start_bytes,
                              const void *rest, size_t rest_bytes) {
    uint8_t header[8], checksum[4];
    put_word((uint32_t)(start_bytes + rest_bytes), header);
    memcpy(header + 4, kind, 4);
    put_word(isti_crc32(isti_crc32(isti_crc32(0, kind, 4), start, start_bytes), rest, rest_bytes), checksum);
    IST_TRY(isti_output_write(output, header, sizeof header));
    IST_TRY(isti_output_write(output, start, start_bytes));
    IST_TRY(isti_output_write(output, rest, rest_bytes));
    return isti_output_write(output, checksum, sizeof checksum);
}

/* One zlib stream runs through the chunks: its header, a stored block in each, and its checksum. */
static ist_status write_rows(isti_output *output, const uint8_t *rows, size_t bytes) {
    static const uint8_t zlib_header[] = {0x78, 0x01};
    IST_TRY(write_chunk(output, "IDAT", zlib_header, sizeof zlib_header, "", 0));
    for (size_t done = 0, count = 0; done < bytes; done += count) {
        count = isti_min(bytes - done, STORED_BLOCK_BYTES);
        uint8_t low = (uint8_t)count, high = (uint8_t)(count >> 8);
        uint8_t block[] = {done + count == bytes, low, high, (uint8_t)~low, (uint8_t)~high};
        IST_TRY(write_chunk(output, "IDAT", block, sizeof block, rows + done, count));
    }
    uint8_t checksum[4];
    put_word(isti_adler32(1, rows, bytes), checksum);
    return write_chunk(output, "IDAT", checksum, sizeof checksum, "", 0);
}

static ist_status write_file(isti_output *output, const uint8_t *rows, uint32_t width, uint32_t height) {
    static const char signature[] = "\x89PNG\r\n\x1a\n";
    static const uint8_t plain_grey[] = {8, 0, 0, 0, 0}; /* bits, colour, compression, filter and interlace */
    uint8_t size[8];
    put_word(width, size);
    put_word(height, size + 4);
    IST_TRY(isti_output_write(output, signature, strlen(signature)));
    IST_TRY(write_chunk(output, "IHDR", size, sizeof size, plain_grey, sizeof plain_grey));
    IST_TRY(write_rows(output, rows, ((size_t)width + 1) * height));
    IST_TRY(write_chunk(output, "IEND", "", 0, "", 0));
    return isti_output_commit(output);
}

ist_status isti_png_save(const char *path, const uint8_t *rows, uint32_t width, uint32_t height) {
    isti_output *output = NULL;
    IST_TRY(isti_output_open(path, &output));
    ist_status status = write_file(output, rows, width, height);
    isti_output_close(output);
    return status;
}
