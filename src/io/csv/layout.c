/* A skipped row would shift the index of every later one, so a line is skipped only if it cannot be a row:
 * it comes before the header, or is a comment, or is too short and has no number.
 *
 * Where every row is numbers, each line shows by itself what it is. A survey locates any other table. */
#include "io/csv/layout.h"

#include "base/ascii.h"
#include "base/checked.h"
#include "base/failure.h"
#include "io/csv/census.h"
#include "io/csv/dialects.h"
#include "io/csv/text.h"
#include "io/utf8.h"

#include <stdio.h>

enum {
    MOST_TITLE_LINES = 1000,
    SAMPLE_BYTES = 4 << 20,
    SEP_LINE_BYTES = 64,
    MOST_DECLARED_BYTES = 16 << 10,
    NAME_LIST_BYTES = 256
};

/* A line read as a header, by the delimiter and the naming that fit it best. */
typedef struct match {
    isti_csv_match names;
    char delimiter;
    isti_csv_names columns;
    size_t positions[ISTI_MAX_WANTED_COLUMNS];
} match;

static isti_csv_names naming_of(const isti_wanted_columns *wanted, size_t index) {
    return (isti_csv_names){wanted->count, wanted->namings[index].names};
}

static match best_match(isti_span line, const isti_wanted_columns *wanted) {
    line = isti_csv_uncomment(line);
    match best = {0};
    for (const char *delimiter = ISTI_CSV_DELIMITERS; *delimiter; delimiter++)
        for (size_t i = 0; i < wanted->naming_count; i++) {
            match candidate = {.delimiter = *delimiter, .columns = naming_of(wanted, i)};
            candidate.names = isti_csv_match_names(line, *delimiter, &candidate.columns, candidate.positions);
            if (candidate.names.found > best.names.found)
                best = candidate;
        }
    return best;
}

bool isti_csv_repeats_header(const isti_csv_layout *layout, const isti_wanted_columns *wanted,
                             isti_span line) {
    isti_span_take_prefix(&line, "\xef\xbb\xbf");
    match again = best_match(line, wanted);
    return layout->header_line && again.names.found == wanted->count &&
           memcmp(again.positions, layout->positions, sizeof again.positions) == 0;
}

/* Declarations of columns add up in the layout's `top`. */
static ist_status read_as_header(isti_span line, const isti_wanted_columns *wanted, isti_csv_layout *layout,
                                 match *out) {
    bool is_declared =
        layout->top.length < MOST_DECLARED_BYTES && isti_csv_add_declared_names(line, &layout->top);
    IST_TRY(isti_text_check(&layout->top, "a file's header"));
    *out = best_match(is_declared ? (isti_span){layout->top.bytes, layout->top.length} : line, wanted);
    return IST_OK;
}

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

/* The first delimiter that finds at least `count` numbers in the line, or 0. */
static char delimiter_of_row(isti_span line, size_t count) {
    const char *delimiter = ISTI_CSV_DELIMITERS;
    while (*delimiter && isti_csv_take_census(line, *delimiter, false).numbers < count)
        delimiter++;
    return *delimiter;
}

static ist_status next_filled_line(isti_input *input, isti_span *line) {
    do
        IST_TRY(isti_input_line(input, line));
    while (line->text && (isti_csv_is_empty_row(*line) || isti_csv_is_rule(*line, ' ')));
    return IST_OK;
}

/* A header that was typed, or passed to numpy.savetxt, need not have the rows' delimiter. */
static void adopt_delimiter(isti_span row, size_t count, isti_csv_layout *layout) {
    char delimiter = delimiter_of_row(row, count);
    if (delimiter && isti_csv_take_census(row, layout->delimiter, false).numbers == 0)
        layout->delimiter = delimiter;
}

/* Of several headers the last counts, since a title may list the columns too. */
static ist_status find_row_below_header(isti_input *input, const isti_wanted_columns *wanted, match header,
                                        isti_csv_layout *layout, isti_span *row) {
    for (;;) {
        if (header.names.found == wanted->count) {
            IST_TRY(adopt_header(input, &header.names, layout));
            layout->delimiter = header.delimiter;
            layout->columns = header.columns;
            memcpy(layout->positions, header.positions, sizeof header.positions);
        }
        IST_TRY(next_filled_line(input, row));
        if (!row->text)
            return IST_OK;
        IST_TRY(read_as_header(*row, wanted, layout, &header));
        /* Other lines that begin with '#' may be rows, and are left to the reader. */
        bool is_remark = isti_span_has_prefix(isti_csv_trim(*row), "# ");
        if (header.names.found < wanted->count && !is_remark &&
            !isti_csv_may_be_units(*row, layout->delimiter))
            break;
    }
    adopt_delimiter(*row, wanted->count, layout);
    return IST_OK;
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

/* Whether a line that no header follows is surely neither a damaged row nor a header with other names. */
static bool is_title(isti_span line, size_t count, const match *header) {
    if (isti_csv_is_comment(line))
        return header->names.found < count / 2;
    for (const char *delimiter = ISTI_CSV_DELIMITERS; *delimiter; delimiter++) {
        isti_csv_census counts = isti_csv_take_census(line, *delimiter, false);
        bool is_row_with_gaps = counts.fields >= count && counts.numbers == counts.filled;
        if (counts.numbers > 1 || counts.filled >= count || is_row_with_gaps)
            return false;
    }
    return header->names.found == 0;
}

static ist_status begin_without_header(const isti_input *input, const isti_wanted_columns *wanted,
                                       isti_span row, char delimiter, isti_csv_layout *layout) {
    if (isti_csv_take_census(row, delimiter, false).through_last_filled != wanted->count)
        return refuse_line(input, naming_of(wanted, 0), row, &(isti_csv_match){0});
    if (isti_csv_counts_from_zero(row, delimiter)) {
        char names[NAME_LIST_BYTES] = "";
        list_names(naming_of(wanted, 0), names);
        return isti_input_fail(input,
                               "'%.*s' may be a row, or the numbers that pandas gives to unnamed columns; "
                               "begin the file with the header %s",
                               ISTI_QUOTE(row), names);
    }
    layout->delimiter = delimiter;
    layout->least_fields = layout->most_fields = wanted->count;
    layout->columns = naming_of(wanted, 0);
    take_in_order(layout);
    return IST_OK;
}

/* The line above the table that best explains a failure, if no header is found. */
typedef struct suspect {
    isti_failure failure;
    size_t rank; /* 0 for none, 1 for a title; more the more it looks like a header */
} suspect;

static void consider(const isti_input *input, const isti_wanted_columns *wanted, isti_span line,
                     const match *header, suspect *worst) {
    size_t rank =
        is_title(line, wanted->count, header) ? !isti_csv_is_comment(line) : 2 + header->names.found;
    if (rank <= worst->rank)
        return;
    *worst = (suspect){.rank = rank};
    isti_failure_keep(&worst->failure, refuse_line(input, naming_of(wanted, 0), line, &header->names));
}

static ist_status find_numbers(isti_input *input, const isti_wanted_columns *wanted, isti_csv_layout *layout,
                               isti_span *first_row) {
    suspect worst = {0};
    for (size_t titles = 0; titles <= MOST_TITLE_LINES; titles += !isti_csv_is_comment(*first_row)) {
        IST_TRY(next_filled_line(input, first_row));
        if (!first_row->text)
            break;
        match header;
        IST_TRY(read_as_header(*first_row, wanted, layout, &header));
        if (header.names.found == wanted->count)
            return find_row_below_header(input, wanted, header, layout, first_row);
        char delimiter = delimiter_of_row(*first_row, wanted->count);
        if (delimiter && !isti_csv_is_comment(*first_row))
            return worst.rank > 1 ? isti_failure_raise(&worst.failure)
                                  : begin_without_header(input, wanted, *first_row, delimiter, layout);
        consider(input, wanted, *first_row, &header, &worst);
    }
    return isti_failure_raise(&worst.failure);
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
    return request->numbers ? find_numbers(input, request->numbers, layout, first_row)
                            : find_mixed(input, *request->options, layout, first_row);
}
