/* A survey locates a mixed table. number_layout.c locates one whose rows are all numbers. */
#include "io/csv/layout.h"

#include "base/ascii.h"
#include "base/checked.h"
#include "io/csv/dialects.h"
#include "io/csv/number_layout.h"
#include "io/utf8.h"

#include <stdio.h>

enum {
    SAMPLE_BYTES = 4 << 20,
    SEP_LINE_BYTES = 64,
    NAME_LIST_BYTES = 256
};

static ist_status adopt_header(const isti_input *input, const isti_csv_match *header,
                               isti_csv_layout *layout) {
    if (header->repeated)
        return isti_input_fail(input, "the header has the column '%s' twice", header->repeated);
    if (header->alike[0])
        return isti_input_fail(input, "a column of the header may be '%s' or '%s'; spell both exactly",
                               header->alike[0], header->alike[1]);
    layout->header_line = input->line;
    layout->least_fields = header->through_last_filled;
    layout->most_fields = header->fields;
    return IST_OK;
}

static void take_in_order(isti_csv_layout *layout) {
    for (size_t i = 0; i < layout->columns.count; i++)
        layout->positions[i] = i;
}

static void list_names(isti_csv_names wanted, char list[NAME_LIST_BYTES]) {
    for (size_t i = 0, length = 0; i < wanted.count && length < NAME_LIST_BYTES; i++)
        length +=
            (size_t)snprintf(list + length, NAME_LIST_BYTES - length, "%s%s", i ? "," : "", wanted.names[i]);
}

static ist_status refuse_line(const isti_input *input, isti_csv_names wanted, isti_span line,
                              const isti_csv_match *header) {
    char names[NAME_LIST_BYTES] = "";
    list_names(wanted, names);
    if (header->found > 0)
        return isti_input_fail(input, "the header has no column '%s'; the columns needed are %s",
                               header->missing, names);
    return isti_input_fail(input,
                           "expected a header with the columns %s, or just those %zu %s, but found '%.*s'",
                           names, wanted.count, wanted.may_be_alike ? "values" : "numbers", ISTI_QUOTE(line));
}

ist_status isti_csv_go_to_line(isti_input *input, uint64_t number, isti_span *line) {
    do
        IST_TRY(isti_input_line(input, line));
    while (line->text && input->line < number);
    return IST_OK;
}

/* The delimiter that Excel's first line "sep=;" names, or 0 if the text begins with another line. */
static char named_delimiter(isti_span text) {
    const size_t key = strlen("sep=");
    isti_span line = isti_csv_take_record(&text, 0);
    isti_span_take_prefix(&line, "\"");
    bool names_one = line.length > key && isti_spells(line.text, key, "sep=") &&
                     strchr(ISTI_CSV_DELIMITERS, line.text[key]);
    return (char)(names_one && isti_csv_is_empty_row(isti_span_from(line, key)) ? line.text[key] : '\0');
}

static ist_status skip_to_sample(isti_input *input, ist_csv_load_options *options) {
    isti_span start = {0};
    IST_TRY(isti_input_peek(input, SEP_LINE_BYTES, &start));
    uint64_t skipped = options->header_line - (options->header_line > 0);
    char named = named_delimiter(start);
    if (named && options->header_line != 1) {
        options->delimiter = (char)(options->delimiter ? options->delimiter : named);
        skipped = isti_max(skipped, 1);
    }
    return skipped ? isti_csv_go_to_line(input, skipped, &start) : IST_OK;
}

static ist_status peek_sample(isti_input *input, isti_text *room, isti_span *sample) {
    IST_TRY(isti_input_peek(input, SAMPLE_BYTES, sample));
    if (memchr(sample->text, '\0', sample->length))
        return isti_csv_go_to_line(input, UINT64_MAX, sample); /* which fails in the line that has it */
    size_t length = sample->length;
    while (sample->length == SAMPLE_BYTES && length > 0 && !strchr("\r\n", sample->text[length - 1]))
        length--;
    sample->length = length ? length : sample->length;
    return isti_make_utf8(sample, room);
}

static ist_status adopt_survey(const isti_input *input, isti_csv_layout *layout) {
    const isti_csv_survey *survey = &layout->survey;
    isti_csv_names *columns = &layout->columns;
    isti_csv_match top = isti_csv_match_names(survey->top, survey->top_delimiter, columns, layout->positions);
    if (top.fault != ISTI_CSV_SOUND)
        return isti_input_fail(input, ISTI_CSV_QUOTE_FAULT);
    layout->delimiter = survey->delimiter;
    layout->least_fields = columns->count ? columns->count : top.through_last_filled;
    layout->most_fields = top.fields;
    if (columns->count &&
        (survey->has_header ? top.found < columns->count
                            : top.through_last_filled > columns->count || top.fields < columns->count))
        return refuse_line(input, *columns, survey->top, survey->has_header ? &top : &(isti_csv_match){0});
    if (survey->has_header)
        IST_TRY(adopt_header(input, &top, layout));
    if (survey->has_header && columns->count)
        return IST_OK;
    if (top.through_last_filled > IST_TYPE_MAX_FIELDS) {
        isti_input_fail(input, "the table has %zu columns; the limit is %d", top.through_last_filled,
                        IST_TYPE_MAX_FIELDS);
        return IST_OVER_LIMIT;
    }
    if (!columns->count)
        columns->count = isti_min(top.fields, IST_TYPE_MAX_FIELDS);
    layout->most_fields = columns->count;
    take_in_order(layout);
    return IST_OK;
}

static ist_status find_mixed(isti_input *input, ist_csv_load_options options, isti_csv_layout *layout,
                             isti_span *first_row) {
    IST_TRY(skip_to_sample(input, &options));
    isti_csv_survey *survey = &layout->survey;
    isti_text converted = {0}, respelled = {0};
    isti_span sample = {0};
    ist_status status = peek_sample(input, &converted, &sample);
    if (status == IST_OK && !options.header_line && !options.has_no_header)
        status = isti_csv_respell_header(&sample, &respelled);
    if (status == IST_OK)
        status = isti_csv_take_survey(input, sample, &options, &layout->columns, layout->positions, survey);
    if (status == IST_OK)
        isti_text_add(&layout->top, survey->top.text, survey->top.length);
    isti_text_release(&converted);
    isti_text_release(&respelled);
    IST_TRY(status);
    IST_TRY(isti_text_check(&layout->top, "a file's header"));
    survey->top.text = layout->top.bytes;
    uint64_t latest_line = input->line;
    input->line = survey->top_line;
    IST_TRY(adopt_survey(input, layout));
    input->line = latest_line;
    return isti_csv_go_to_line(input, survey->rows_line, first_row);
}

ist_status isti_csv_find_layout(isti_input *input, const isti_csv_request *request, isti_csv_layout *layout,
                                isti_span *first_row) {
    layout->columns = request->columns;
    return request->numbers ? isti_csv_find_numbers(input, request->numbers, layout, first_row)
                            : find_mixed(input, *request->options, layout, first_row);
}
