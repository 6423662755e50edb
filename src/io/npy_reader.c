#include "io/npy_reader.h"

#include "base/checked.h"
#include "io/binary.h"

#include <inttypes.h>

/* Rows that are converted at a time, while they are in the cache. */
enum {
    PIECE_ROWS = 2048
};

static ist_status check_shape(const isti_npy_reader *reader) {
    const isti_npy_header *header = &reader->header;
    bool is_empty_list = header->dimensions == 1 && header->shape[0] == 0;
    if (is_empty_list || (header->dimensions == 2 && header->shape[1] == reader->columns))
        return IST_OK;
    isti_text shape = {0};
    isti_npy_shape_write(header, 0, &shape);
    ist_status status = isti_input_fail(reader->input, "the array's shape is %s, but must be (N, %zu)",
                                        isti_text_string(&shape), reader->columns);
    isti_text_release(&shape);
    return status;
}

static ist_status check_type(const isti_npy_reader *reader) {
    const isti_npy_header *header = &reader->header;
    if (header->type)
        return IST_OK;
    if (isti_span_has_prefix(header->descr, "["))
        return isti_input_fail(reader->input, "the array has named fields; save a plain array of numbers");
    return isti_input_fail(reader->input, "the array's type is %.*s; save float32, float64 or integers",
                           ISTI_QUOTE(header->descr));
}

static ist_status refuse_excess(const isti_npy_reader *reader) {
    return isti_input_fail(reader->input,
                           "the file holds more than the %" PRIu64 " rows that its header promises",
                           reader->header.shape[0]);
}

ist_status isti_npy_reader_begin(isti_input *input, size_t columns, isti_npy_reader *reader) {
    *reader = (isti_npy_reader){.input = input, .columns = columns};
    isti_npy_header *header = &reader->header;
    IST_TRY(isti_npy_header_read(input, header));
    input->place_is_a_byte = false;
    IST_TRY(check_type(reader));
    IST_TRY(check_shape(reader));
    reader->given_type = header->type == IST_FLOAT32 ? IST_FLOAT32 : IST_FLOAT64;
    if (header->is_fortran_order && isti_input_remaining(input) == ISTI_UNKNOWN_SIZE)
        IST_TRY(isti_input_spool(input));
    uint64_t remaining = isti_input_remaining(input), row_bytes = columns * ist_scalar_size(header->type);
    if (remaining == ISTI_UNKNOWN_SIZE)
        return IST_OK;
    reader->data_offset = input->size - remaining;
    IST_TRY(isti_input_check_claim(input, header->shape[0], row_bytes, "rows"));
    return remaining == header->shape[0] * row_bytes ? IST_OK : refuse_excess(reader);
}

/* An integer fits a double if its odd part does. */
static bool converts_exactly(const char *bytes, const isti_npy_header *header) {
    if (header->type != IST_INT64 && header->type != IST_UINT64)
        return true;
    uint64_t size = isti_decode_bits(bytes, sizeof size, header->is_big_endian);
    if (header->type == IST_INT64 && size > INT64_MAX)
        size = -size;
    return size == 0 || size >> __builtin_ctzll(size) < (uint64_t)1 << 53;
}

/* Converts `count` adjacent values of the file into every `step`th number of `rows`, from `first` on. */
static ist_status convert(const isti_npy_reader *reader, const char *bytes, size_t count, void *rows,
                          size_t first, size_t step) {
    const isti_npy_header *header = &reader->header;
    size_t size = ist_scalar_size(header->type);
    if (step == 1 && header->type == reader->given_type && header->is_big_endian == ISTI_HOST_IS_BIG_ENDIAN) {
        memcpy((char *)rows + first * size, bytes, count * size);
        return IST_OK;
    }
    for (size_t i = 0, at = first; i < count; i++, at += step, bytes += size) {
        if (!converts_exactly(bytes, header)) {
            reader->input->place_is_a_byte = false;
            return isti_input_fail(reader->input, "the integer at [%" PRIu64 ", %zu] has no exact float64",
                                   reader->next_row + at / reader->columns, at % reader->columns);
        }
        double value = isti_decode_number(bytes, header->type, header->is_big_endian);
        if (reader->given_type == IST_FLOAT32)
            ((float *)rows)[at] = (float)value;
        else
            ((double *)rows)[at] = value;
    }
    return IST_OK;
}

static ist_status read_by_rows(isti_npy_reader *reader, size_t count, void *rows) {
    size_t values = count * reader->columns;
    const char *bytes = NULL;
    IST_TRY(
        isti_input_take(reader->input, values * ist_scalar_size(reader->header.type), "its rows", &bytes));
    return convert(reader, bytes, values, rows, 0, 1);
}

static ist_status read_by_columns(isti_npy_reader *reader, size_t count, void *rows) {
    char bytes[PIECE_ROWS * sizeof(double)];
    size_t size = ist_scalar_size(reader->header.type);
    for (size_t column = 0; column < reader->columns; column++) {
        uint64_t offset = reader->data_offset + (column * reader->header.shape[0] + reader->next_row) * size;
        IST_TRY(isti_input_read_at(reader->input, offset, count * size, bytes));
        IST_TRY(convert(reader, bytes, count, rows, column, reader->columns));
    }
    return IST_OK;
}

ist_status isti_npy_reader_read(isti_npy_reader *reader, size_t capacity, void *rows, size_t *count) {
    const isti_npy_header *header = &reader->header;
    *count = isti_min(capacity, header->shape[0] - reader->next_row);
    for (size_t done = 0; done < *count; done += PIECE_ROWS) {
        size_t piece = isti_min(PIECE_ROWS, *count - done);
        void *place = (char *)rows + done * reader->columns * ist_scalar_size(reader->given_type);
        IST_TRY(header->is_fortran_order ? read_by_columns(reader, piece, place)
                                         : read_by_rows(reader, piece, place));
        reader->next_row += piece;
    }
    isti_span excess = {0};
    if (*count < capacity && !header->is_fortran_order)
        IST_TRY(isti_input_peek(reader->input, 1, &excess));
    return excess.length == 0 ? IST_OK : refuse_excess(reader);
}
