#include "io/csv/reader.h"

#include "base/ascii.h"
#include "io/csv/lines.h"
#include "io/csv/number_layout.h"
#include "io/csv/plain.h"
#include "io/csv/text.h"
#include "io/utf8.h"

/* Its wanted cells are the reader's. */
typedef struct record {
    size_t fields, through_last_filled;
    isti_csv_fault fault;
} record;

static void sort_columns(isti_csv_reader *reader) {
    const size_t count = reader->layout.columns.count, *positions = reader->layout.positions;
    for (size_t i = 0; i < count; i++) {
        size_t place = i;
        for (; place > 0 && positions[reader->order[place - 1]] > positions[i]; place--)
            reader->order[place] = reader->order[place - 1];
        reader->order[place] = i;
    }
}

ist_status isti_csv_reader_begin(isti_input *input, isti_csv_request request, uint32_t threads,
                                 isti_csv_reader *reader) {
    reader->input = input;
    reader->request = request;
    reader->threads = threads;
    IST_TRY(isti_input_begin_text(input));
    IST_TRY(isti_csv_find_layout(input, &request, &reader->layout, &reader->line));
    reader->marks.usual = reader->layout.delimiter == ';' ? ',' : '.';
    sort_columns(reader);
    return IST_OK;
}

void isti_csv_reader_end(isti_csv_reader *reader) {
    isti_text_release(&reader->layout.top);
    isti_text_release(&reader->converted);
}

ist_status isti_csv_reader_rewind(isti_csv_reader *reader) {
    sort_columns(reader);
    IST_TRY(isti_input_rewind(reader->input));
    IST_TRY(isti_input_begin_text(reader->input));
    reader->footer.line = 0;
    return isti_csv_go_to_line(reader->input, reader->layout.survey.rows_line, &reader->line);
}

static void split(isti_csv_reader *reader, record *row) {
    const isti_csv_layout *layout = &reader->layout;
    const size_t *next = reader->order, *end = next + layout->columns.count;
    *row = (record){0};
    isti_csv_cursor cursor = {reader->line, layout->delimiter};
    for (isti_csv_cell cell; isti_csv_next_cell(&cursor, &cell); row->fields++) {
        if (cell.field.length > 0)
            row->through_last_filled = row->fields + 1;
        if (next < end && layout->positions[*next] == row->fields)
            reader->cells[*next++] = cell;
    }
    while (next < end)
        reader->cells[*next++] = (isti_csv_cell){{"", 0}};
    row->fault = cursor.fault;
}

/* Splits the line, with as many more as its quotes span. */
static ist_status split_record(isti_csv_reader *reader, record *row) {
    isti_input *input = reader->input;
    uint64_t first_line = input->line;
    split(reader, row);
    while (row->fault == ISTI_CSV_OPEN_QUOTE && input->line - first_line + 1 < ISTI_CSV_MAX_LINES_IN_A_ROW) {
        IST_TRY(isti_input_extend_line(input, &reader->line));
        if (!reader->line.text)
            break;
        split(reader, row);
    }
    if (row->fault == ISTI_CSV_SOUND)
        return IST_OK;
    input->line = first_line;
    if (row->fault == ISTI_CSV_OPEN_QUOTE && reader->line.text)
        return isti_input_fail(input,
                               "a quoted field is not closed within %d lines, which is the limit of a row",
                               ISTI_CSV_MAX_LINES_IN_A_ROW);
    return isti_input_fail(input, ISTI_CSV_QUOTE_FAULT);
}

static ist_status check_width(const isti_csv_reader *reader, const record *row) {
    const isti_csv_layout *layout = &reader->layout;
    const char *model = layout->header_line ? "the header" : "the first row";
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
static bool is_comment_among_numbers(isti_csv_reader *reader) {
    isti_span text = isti_csv_trim(reader->line);
    if (!isti_span_take_prefix(&text, "#"))
        return false;
    if (text.length == 0 || isti_is_blank(text.text[0]))
        return true;
    record row;
    split(reader, &row);
    if (row.fields < reader->layout.least_fields)
        return true;
    size_t numbers = 0, wanted = reader->request.numbers->count;
    isti_csv_number number;
    for (size_t i = 0; i < wanted; i++) {
        isti_span field = reader->cells[i].field;
        if (reader->layout.positions[i] == 0 && isti_span_take_prefix(&field, "#") &&
            isti_csv_parse_number(field, &number))
            return true;
        numbers += isti_span_has_prefix(field, "#") || isti_csv_parse_number(field, &number);
    }
    return numbers < wanted / 2;
}

static isti_csv_role role_of_line(isti_csv_reader *reader) {
    if (!reader->request.numbers)
        return isti_csv_role_of(&reader->layout, reader->request.options->totals, reader->line);
    bool is_empty =
        isti_csv_is_whole_empty_row(reader->line) || isti_csv_is_rule(reader->line, reader->layout.delimiter);
    if (is_empty || isti_csv_repeats_labels(&reader->layout, reader->line) ||
        is_comment_among_numbers(reader))
        return ISTI_CSV_NO_ROW;
    return isti_csv_is_labelled_total(&reader->layout, reader->line) ? ISTI_CSV_FOOTER : ISTI_CSV_ROW;
}

static ist_status read_row(isti_csv_reader *reader, const isti_csv_sink *sink, size_t index) {
    record row;
    IST_TRY(split_record(reader, &row));
    if (!reader->request.numbers && !isti_span_is_utf8(reader->line)) {
        IST_TRY(isti_make_utf8(&reader->line, &reader->converted));
        split(reader, &row);
    }
    IST_TRY(check_width(reader, &row));
    for (size_t i = 0; i < reader->layout.columns.count; i++)
        IST_TRY(sink->take(sink, index, i, &reader->cells[i]));
    return IST_OK;
}

static ist_status check_footer(isti_csv_reader *reader, size_t rows) {
    if (reader->line.text || !reader->footer.line || reader->footer.rows != rows)
        return IST_OK;
    reader->input->line = reader->footer.line;
    return isti_input_fail(reader->input, "the last row looks like a total or a note; remove it%s",
                           reader->request.numbers ? ", or change its label"
                                                   : ", or set totals to skip or keep it");
}

ist_status isti_csv_reader_walk(isti_csv_reader *reader, const isti_csv_sink *sink, size_t capacity,
                                size_t *count) {
    while (!isti_csv_sink_is_full(sink, capacity, *count) && reader->line.text) {
        isti_csv_role role = role_of_line(reader);
        if (role == ISTI_CSV_FOOTER) {
            reader->footer.line = reader->input->line;
            reader->footer.rows = *count + 1;
        }
        if (role != ISTI_CSV_NO_ROW) {
            ist_status status = read_row(reader, sink, *count);
            if (status == IST_OK)
                ++*count;
            else if (status != IST_BAD_DATA || !reader->line.text || !reader->request.numbers ||
                     !isti_csv_repeats_header(&reader->layout, reader->request.numbers, reader->line))
                return status;
        }
        IST_TRY(isti_csv_walk_plain_rows(reader, sink, capacity, count));
        IST_TRY(isti_input_line(reader->input, &reader->line));
    }
    return reader->is_partial ? IST_OK : check_footer(reader, *count);
}

static ist_status take_number(const isti_csv_sink *sink, size_t row, size_t column,
                              const isti_csv_cell *cell) {
    isti_csv_reader *reader = sink->context;
    size_t count = reader->request.numbers->count;
    if (sink->ids && column == count) {
        isti_csv_sink_add_id(sink, cell);
        return IST_OK;
    }
    return isti_csv_read_number(reader->input, &reader->marks, reader->layout.found.names[column],
                                cell->field, &sink->numbers[row * count + column]);
}

ist_status isti_csv_reader_read(isti_csv_reader *reader, size_t capacity, double *rows, isti_ids *ids,
                                size_t *count) {
    isti_csv_sink sink = {.take = take_number,
                          .context = reader,
                          .numbers = rows,
                          .ids = reader->layout.found.has_id ? ids : NULL};
    IST_TRY(isti_csv_reader_walk(reader, &sink, capacity, count));
    /* A footer that ends this batch may yet prove to be the last row. */
    reader->footer.line = reader->footer.rows == *count ? reader->footer.line : 0;
    reader->footer.rows = 0;
    return reader->line.text || reader->is_partial ? IST_OK : isti_csv_reader_check_end(reader);
}

ist_status isti_csv_reader_check_end(isti_csv_reader *reader) {
    IST_TRY(check_footer(reader, 0));
    return isti_csv_check_marks(reader->input, &reader->marks);
}
