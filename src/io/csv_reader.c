#include "io/csv_reader.h"

#include "base/ascii.h"
#include "io/csv_fields.h"
#include "io/csv_plain.h"

/* Past this, a quoted field is taken to be a quote that was never closed. */
enum {
    MOST_LINES_IN_A_ROW = 200
};

typedef struct record {
    isti_span cells[ISTI_MAX_WANTED_COLUMNS];
    size_t fields, through_last_filled;
    isti_csv_fault fault;
} record;

ist_status isti_csv_reader_begin(isti_input *input, const isti_wanted_columns *wanted, uint32_t threads,
                                 isti_csv_reader *reader) {
    reader->input = input;
    reader->wanted = wanted;
    reader->threads = threads;
    IST_TRY(isti_input_begin_text(input));
    IST_TRY(isti_csv_find_layout(input, wanted, &reader->layout, &reader->line));
    reader->marks.usual = reader->layout.delimiter == ';' ? ',' : '.';
    return IST_OK;
}

static void split(const isti_csv_reader *reader, record *row) {
    *row = (record){0};
    isti_csv_cursor cursor = {reader->line, reader->layout.delimiter};
    for (isti_span field; isti_csv_next_field(&cursor, &field); row->fields++) {
        if (field.length > 0)
            row->through_last_filled = row->fields + 1;
        for (size_t i = 0; i < reader->wanted->count; i++)
            if (reader->layout.positions[i] == row->fields)
                row->cells[i] = field;
    }
    row->fault = cursor.fault;
}

/* Splits the line, with as many more as its quotes span. */
static ist_status split_record(isti_csv_reader *reader, record *row) {
    isti_input *input = reader->input;
    uint64_t first_line = input->line;
    split(reader, row);
    while (row->fault == ISTI_CSV_OPEN_QUOTE && input->line - first_line < MOST_LINES_IN_A_ROW) {
        IST_TRY(isti_input_extend_line(input, &reader->line));
        if (!reader->line.text)
            break;
        split(reader, row);
    }
    if (row->fault == ISTI_CSV_SOUND)
        return IST_OK;
    input->line = first_line;
    return isti_input_fail(input, "a quoted field is not closed where it should be");
}

static ist_status check_width(const isti_csv_reader *reader, const record *row) {
    const isti_csv_layout *layout = &reader->layout;
    const char *model = layout->has_header ? "the header" : "the first row";
    if (row->fields < layout->least_fields)
        return isti_input_fail(reader->input,
                               "the row is cut off: it has %zu of the %zu fields of %s: '%.*s'", row->fields,
                               layout->least_fields, model, ISTI_QUOTE(reader->line));
    if (row->through_last_filled > layout->most_fields)
        return isti_input_fail(reader->input, "the row has %zu fields, but %s has %zu%s",
                               row->through_last_filled, model, layout->most_fields,
                               layout->delimiter == ',' ? "; a value with a comma in it needs quotes" : "");
    return IST_OK;
}

/* A row may begin with '#' too: with a name such as #12, or a spreadsheet's #N/A. It is told from a comment,
 * and from a row that was commented out, by its width and its numbers. */
static bool is_comment(const isti_csv_reader *reader) {
    isti_span text = isti_csv_trim(reader->line);
    if (!isti_span_take_prefix(&text, "#"))
        return false;
    if (text.length == 0 || isti_is_blank(text.text[0]))
        return true;
    record row;
    split(reader, &row);
    if (row.fields < reader->layout.least_fields)
        return true;
    size_t numbers = 0;
    isti_csv_number number;
    for (size_t i = 0; i < reader->wanted->count; i++) {
        if (reader->layout.positions[i] == 0 && isti_span_take_prefix(&row.cells[i], "#") &&
            isti_csv_parse_number(row.cells[i], &number))
            return true;
        numbers += isti_span_has_prefix(row.cells[i], "#") || isti_csv_parse_number(row.cells[i], &number);
    }
    return numbers < reader->wanted->count / 2;
}

static ist_status read_row(isti_csv_reader *reader, double *values) {
    record row;
    IST_TRY(split_record(reader, &row));
    IST_TRY(check_width(reader, &row));
    for (size_t i = 0; i < reader->wanted->count; i++)
        IST_TRY(isti_csv_read_number(reader->input, &reader->marks, reader->layout.naming->names[i],
                                     row.cells[i], &values[i]));
    return IST_OK;
}

ist_status isti_csv_reader_read(isti_csv_reader *reader, size_t capacity, double *rows, size_t *count) {
    while (*count < capacity && reader->line.text) {
        if (!isti_csv_is_empty_row(reader->line) && !is_comment(reader)) {
            ist_status status = read_row(reader, rows + *count * reader->wanted->count);
            if (status == IST_OK)
                ++*count;
            else if (status != IST_BAD_DATA || !reader->line.text ||
                     !isti_csv_repeats_header(&reader->layout, reader->wanted, reader->line))
                return status;
        }
        IST_TRY(isti_csv_read_plain_rows(reader, capacity, rows, count));
        IST_TRY(isti_input_line(reader->input, &reader->line));
    }
    return reader->line.text ? IST_OK : isti_csv_check_marks(reader->input, &reader->marks);
}
