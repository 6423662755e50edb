#include "io/table_reader.h"

#include "base/ascii.h"
#include "base/checked.h"
#include "base/float_mode.h"
#include "io/csv/reader.h"
#include "io/npy_reader.h"

#include <stdlib.h>

struct isti_table_reader {
    isti_input input;
    bool is_npy;
    isti_npy_reader npy;
    isti_csv_reader csv;
    uint64_t rows_read;
};

ist_status isti_table_refuse_packed(const isti_input *input, isti_span start) {
    static const struct {
        const char *signature, *advice;
    } formats[] = {
        {"PK\x03\x04", "a ZIP archive, such as an .xlsx or .npz; save the table as CSV or with numpy.save"},
        {"\xd0\xcf\x11\xe0", "an .xls workbook; save the sheet as CSV"},
        {"\x1f\x8b", "compressed with gzip; unpack it, or pipe it in from zcat"},
    };
    for (size_t i = 0; i < ISTI_LENGTH(formats); i++)
        if (isti_span_has_prefix(start, formats[i].signature))
            return isti_input_fail(input, "the file is %s", formats[i].advice);
    return IST_OK;
}

static ist_status begin(const char *path, const isti_wanted_columns *wanted, uint32_t threads,
                        isti_table_reader *reader) {
    isti_input *input = &reader->input;
    IST_TRY(isti_input_open(path, input));
    isti_span start = {0};
    IST_TRY(isti_input_peek(input, strlen(ISTI_NPY_MAGIC), &start));
    IST_TRY(isti_table_refuse_packed(input, start));
    reader->is_npy = isti_span_has_prefix(start, ISTI_NPY_MAGIC) || isti_has_extension(input->name, ".npy");
    return reader->is_npy ? isti_npy_reader_begin(input, wanted->count, &reader->npy)
                          : isti_csv_reader_begin(input, (isti_csv_request){wanted}, threads, &reader->csv);
}

ist_status isti_table_reader_open(const char *path, const isti_wanted_columns *wanted, uint32_t threads,
                                  isti_table_reader **out) {
    isti_table_reader *reader = isti_new(1, sizeof *reader, "a table's reader");
    if (!reader)
        return IST_OUT_OF_MEMORY;
    ist_status status = begin(path, wanted, threads, reader);
    if (status == IST_OK)
        *out = reader;
    else
        isti_table_reader_close(reader);
    return status;
}

void isti_table_reader_close(isti_table_reader *reader) {
    if (!reader)
        return;
    isti_csv_reader_end(&reader->csv);
    isti_input_close(&reader->input);
    free(reader);
}

ist_scalar isti_table_reader_type(const isti_table_reader *reader) {
    return reader->is_npy ? reader->npy.given_type : IST_FLOAT64;
}

ist_status isti_table_reader_read(isti_table_reader *reader, size_t capacity, void *rows, size_t *count) {
    *count = 0;
    isti_float_mode previous = isti_float_mode_reset();
    ist_status status = reader->is_npy ? isti_npy_reader_read(&reader->npy, capacity, rows, count)
                                       : isti_csv_reader_read(&reader->csv, capacity, rows, count);
    isti_float_mode_restore(previous);
    reader->rows_read += *count;
    return status;
}

uint64_t isti_table_reader_expected_rows(const isti_table_reader *reader) {
    if (reader->is_npy)
        return reader->npy.header.shape[0];
    uint64_t size = reader->input.size, remaining = isti_input_remaining(&reader->input);
    if (remaining == ISTI_UNKNOWN_SIZE || remaining >= size)
        return 0;
    return reader->rows_read +
           (uint64_t)((double)reader->rows_read * (double)remaining / (double)(size - remaining));
}
