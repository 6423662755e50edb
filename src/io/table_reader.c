#include "io/table_reader.h"

#include "base/ascii.h"
#include "base/checked.h"
#include "base/failure.h"
#include "base/float_mode.h"
#include "io/csv/rounds.h"
#include "io/file_kind.h"
#include "io/npy_reader.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct isti_table_reader {
    isti_input input;
    isti_column_choice choice;
    isti_ids ids;
    bool is_npy;
    isti_npy_reader npy;
    isti_csv_reader csv;
    uint64_t rows_read; /* by all ranks */
    ist_team *team;
    isti_csv_place place; /* of a shared CSV */
};

#define SAVE_AS_CSV "in the spreadsheet, save the table as CSV with File > Save As > CSV UTF-8"

ist_status isti_table_refuse_packed(const isti_input *input, isti_span start) {
    static const struct {
        const char *signature, *advice;
    } formats[] = {
        {"PK\x03\x04", "a ZIP archive, such as an .xlsx, .ods or .npz; " SAVE_AS_CSV ", or use numpy.save"},
        {"\xd0\xcf\x11\xe0", "an .xls workbook; " SAVE_AS_CSV},
        {"\x1f\x8b", "compressed with gzip; unpack it, or pipe it in from zcat"},
    };
    if (isti_is_workbook(input->name, start))
        return isti_input_fail(input, "the file is a workbook; " SAVE_AS_CSV);
    for (size_t i = 0; i < ISTI_LENGTH(formats); i++)
        if (isti_span_has_prefix(start, formats[i].signature))
            return isti_input_fail(input, "the file is %s", formats[i].advice);
    return IST_OK;
}

static ist_status begin(const char *path, const isti_wanted_columns *wanted, uint32_t threads,
                        isti_table_reader *reader) {
    isti_input *input = &reader->input;
    IST_TRY(isti_input_open(path, input));
    IST_TRY(isti_column_choice_parse(wanted, &reader->choice));
    isti_span start = {0};
    IST_TRY(isti_input_peek(input, strlen(ISTI_NPY_MAGIC), &start));
    IST_TRY(isti_table_refuse_packed(input, start));
    reader->is_npy = isti_span_has_prefix(start, ISTI_NPY_MAGIC) || isti_has_extension(input->name, ".npy");
    return reader->is_npy
               ? isti_npy_reader_begin(input, &reader->choice, &reader->npy)
               : isti_csv_reader_begin(input, (isti_csv_request){&reader->choice}, threads, &reader->csv);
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
    isti_ids_release(&reader->ids);
    isti_input_close(&reader->input);
    free(reader);
}

ist_scalar isti_table_reader_type(const isti_table_reader *reader) {
    return reader->is_npy ? reader->npy.given_type : IST_FLOAT64;
}

static const isti_found_columns *columns_of(const isti_table_reader *reader) {
    return reader->is_npy ? &reader->npy.found : &reader->csv.layout.found;
}

bool isti_table_reader_has_ids(const isti_table_reader *reader) {
    return columns_of(reader)->has_id;
}

typedef struct listener {
    ist_warning_function *warn;
    void *context;
    const char *file;
} listener;

__attribute__((format(printf, 2, 3))) static void tell(const listener *to, const char *format, ...) {
    char message[ISTI_MESSAGE_BYTES];
    int length = snprintf(message, sizeof message, "%.500s: ", to->file);
    va_list values;
    va_start(values, format);
    vsnprintf(message + length, sizeof message - (size_t)length, format, values);
    va_end(values);
    /* It quotes the file, and is bound for a terminal. */
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = ' ';
    to->warn(to->context, message);
}

static void warn_of_units(const listener *to, const isti_found_columns *columns, size_t count) {
    size_t first = 0;
    while (first < count && !columns->units[first])
        first++;
    for (size_t i = first + 1; i < count; i++)
        if (columns->units[i] && strcmp(columns->units[i], columns->units[first]) != 0) {
            tell(to, "the units differ, and are not converted: '%s' is in %s, but '%s' in %s",
                 columns->names[first], columns->units[first], columns->names[i], columns->units[i]);
            return;
        }
}

void isti_table_reader_warn(const isti_table_reader *reader, ist_warning_function *warn, void *context) {
    const listener to = {warn, context, reader->input.name};
    const isti_found_columns *columns = columns_of(reader);
    const isti_csv_skipped *skipped = &reader->csv.layout.skipped;
    if (skipped->count == 1)
        tell(&to, "line %" PRIu64 ": '%s' was skipped as %s, and takes no index", skipped->first_line,
             skipped->first_text, skipped->taken_for);
    else if (skipped->count > 1)
        tell(&to,
             "line %" PRIu64 ": '%s' was skipped as %s, with %" PRIu64 " more below it; they take no index",
             skipped->first_line, skipped->first_text, skipped->taken_for, skipped->count - 1);
    if (reader->csv.layout.has_row_names && reader->choice.coordinates == ISTI_BY_NUMBER)
        tell(&to, "the header leaves out R's row names, which --columns counts as column 1");
    if (columns->caution)
        tell(&to, "the table has '%s', %s", columns->names[reader->choice.count - 3], columns->caution);
    warn_of_units(&to, columns, reader->choice.count);
}

ist_status isti_table_reader_share(isti_table_reader *reader, ist_team *team) {
    reader->team = team;
    IST_TRY(isti_team_check_same(team, reader->input.name, reader->input.size, "bytes"));
    return !team || reader->is_npy ? IST_OK : isti_csv_rounds_begin(&reader->csv, &reader->place);
}

static ist_status read_alone(isti_table_reader *reader, size_t capacity, void *rows,
                             isti_table_batch *batch) {
    IST_TRY(reader->is_npy ? isti_npy_reader_read(&reader->npy, capacity, rows, &reader->ids, &batch->count)
                           : isti_csv_reader_read(&reader->csv, capacity, rows, &reader->ids, &batch->count));
    batch->first_row = reader->rows_read;
    batch->rows_so_far = reader->rows_read + batch->count;
    batch->is_last =
        reader->is_npy ? batch->rows_so_far == reader->npy.header.shape[0] : !reader->csv.line.text;
    return IST_OK;
}

static ist_status read_share(isti_table_reader *reader, size_t capacity, void *rows,
                             isti_table_batch *batch) {
    if (!reader->is_npy)
        return isti_csv_rounds_read(&reader->csv, reader->team, &reader->place, capacity, rows, &reader->ids,
                                    batch);
    const ist_team_options *ranks = isti_team_options(reader->team);
    const uint64_t total = reader->npy.header.shape[0], done = reader->rows_read;
    const uint64_t each = isti_min(isti_npy_reader_sure_rows(&reader->npy, capacity),
                                   isti_divide_up(total - done, ranks->size));
    batch->first_row = isti_min(done + ranks->rank * each, total);
    batch->rows_so_far = isti_min(done + ranks->size * each, total);
    batch->is_last = batch->rows_so_far == total;
    const uint64_t count = isti_min(each, total - batch->first_row);
    IST_TRY(isti_npy_reader_select(&reader->npy, batch->first_row, count));
    return isti_npy_reader_read(&reader->npy, count, rows, &reader->ids, &batch->count);
}

ist_status isti_table_reader_read(isti_table_reader *reader, size_t capacity, void *rows,
                                  isti_table_batch *batch) {
    *batch = (isti_table_batch){0};
    isti_ids *ids = &reader->ids;
    if (isti_table_reader_has_ids(reader))
        IST_TRY(isti_ids_begin(ids, capacity));
    isti_float_mode previous = isti_float_mode_reset();
    ist_status status = (reader->team ? read_share : read_alone)(reader, capacity, rows, batch);
    isti_float_mode_restore(previous);
    IST_TRY(status);
    reader->rows_read = batch->rows_so_far;
    batch->ids = ids->spans;
    return isti_ids_end(ids);
}

uint64_t isti_table_reader_expected_rows(const isti_table_reader *reader) {
    if (reader->is_npy)
        return reader->npy.header.shape[0];
    uint64_t size = reader->input.size,
             remaining = reader->team ? size - reader->place.offset : isti_input_remaining(&reader->input);
    if (remaining == ISTI_UNKNOWN_SIZE || remaining >= size)
        return 0;
    return reader->rows_read +
           (uint64_t)((double)reader->rows_read * (double)remaining / (double)(size - remaining));
}
