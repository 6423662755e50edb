/* A skipped row would shift the index of every later one, so a line is skipped only if it cannot be a row:
 * it comes before the header, or is a comment, or is too short and has no number. Since every row is numbers,
 * each line shows by itself what it is. */
#include "io/csv/number_layout.h"

#include "base/checked.h"
#include "base/failure.h"
#include "io/csv/census.h"
#include "io/csv/dialects.h"
#include "io/csv/text.h"

enum {
    MOST_TITLE_LINES = 1000,
    MOST_DECLARED_BYTES = 16 << 10
};

/* A line read as a header, by the delimiter that fits it best. */
typedef struct match {
    isti_found_columns columns;
    char delimiter;
    uint64_t line;
    bool is_comment;
} match;

static void find_best_match(isti_span line, const isti_column_choice *choice, match *best) {
    *best = (match){.is_comment = isti_csv_is_comment(line)};
    line = isti_csv_uncomment(line);
    for (const char *delimiter = ISTI_CSV_DELIMITERS; *delimiter; delimiter++) {
        isti_found_columns candidate;
        isti_find_columns(line, *delimiter, choice, &candidate);
        if (candidate.found > best->columns.found) {
            best->columns = candidate;
            best->delimiter = *delimiter;
        }
    }
}

bool isti_csv_repeats_header(const isti_csv_layout *layout, const isti_column_choice *choice,
                             isti_span line) {
    isti_span_take_prefix(&line, "\xef\xbb\xbf");
    if (!layout->header_line)
        return false;
    if (choice->coordinates == ISTI_BY_NUMBER)
        return isti_span_equals(line, (isti_span){layout->top.bytes, layout->top.length});
    match again;
    find_best_match(line, choice, &again);
    return again.columns.found == choice->count &&
           memcmp(again.columns.positions, layout->found.positions, sizeof again.columns.positions) == 0;
}

/* Declarations of columns add up in the layout's `top`. */
static ist_status read_as_header(const isti_input *input, isti_span line, const isti_column_choice *choice,
                                 isti_csv_layout *layout, match *out) {
    bool is_declared =
        layout->top.length < MOST_DECLARED_BYTES && isti_csv_add_declared_names(line, &layout->top);
    IST_TRY(isti_text_check(&layout->top, "a file's header"));
    find_best_match(is_declared ? (isti_span){layout->top.bytes, layout->top.length} : line, choice, out);
    out->line = input->line;
    return IST_OK;
}

/* `header_line` is 0 if the columns have no header. */
static ist_status adopt_columns(isti_input *input, const isti_found_columns *columns, uint64_t header_line,
                                isti_csv_layout *layout) {
    if (columns->objection[0]) {
        input->line = header_line ? header_line : input->line;
        return isti_input_fail(input, "the %s %s", header_line ? "header" : "table", columns->objection);
    }
    layout->found = *columns;
    layout->header_line = header_line;
    layout->columns.count = columns->found + columns->has_id;
    layout->most_fields = columns->fields;
    layout->least_fields = columns->through_last_filled;
    for (size_t i = 0; i < layout->columns.count; i++) {
        layout->positions[i] = columns->positions[i];
        layout->least_fields = isti_max(layout->least_fields, columns->positions[i] + 1);
    }
    return IST_OK;
}

/* The first delimiter that finds `count` numbers and nothing else in the line, or the first that finds more,
 * or 0. So "1,5 234,5 100,0" is three numbers, though commas find four. */
static char delimiter_of_row(isti_span line, size_t count) {
    char finds_more = '\0';
    for (const char *delimiter = ISTI_CSV_DELIMITERS; *delimiter; delimiter++) {
        isti_csv_census counts = isti_csv_take_census(line, *delimiter, false);
        if (counts.numbers == count && counts.filled == count)
            return *delimiter;
        if (counts.numbers >= count && !finds_more)
            finds_more = *delimiter;
    }
    return finds_more;
}

static ist_status next_filled_line(isti_input *input, isti_span *line) {
    do
        IST_TRY(isti_input_line(input, line));
    while (line->text && (isti_csv_is_whole_empty_row(*line) || isti_csv_is_rule(*line, ' ')));
    return IST_OK;
}

/* A header that was typed, or passed to numpy.savetxt, need not have the rows' delimiter. */
static void adopt_delimiter(isti_span row, size_t count, isti_csv_layout *layout) {
    char delimiter = delimiter_of_row(row, count);
    if (delimiter && isti_csv_take_census(row, layout->delimiter, false).numbers == 0)
        layout->delimiter = delimiter;
}

/* Whether a "header" may be a sentence that lists the columns, and the line below it a title too. */
static bool may_be_titles(const match *header, isti_span line, size_t count) {
    return header->delimiter == ' ' && !header->is_comment && header->columns.fields > count &&
           !isti_csv_is_comment(line) && !delimiter_of_row(line, count);
}

/* Of several headers the last counts, since a title may list the columns too. So may a comment below. */
static ist_status find_row_below_header(isti_input *input, const isti_column_choice *choice, match *header,
                                        isti_csv_layout *layout, isti_span *row) {
    isti_failure doubt = {0}; /* stands unless another header follows */
    for (;;) {
        IST_TRY(next_filled_line(input, row));
        if (!row->text)
            break;
        match next;
        IST_TRY(read_as_header(input, *row, choice, layout, &next));
        bool is_header = next.columns.found == choice->count;
        if (is_header && (!next.is_comment || header->is_comment)) {
            *header = next;
            doubt = (isti_failure){0};
        }
        /* Other lines that begin with '#' may be rows, and are left to the reader. */
        bool is_remark = isti_span_has_prefix(isti_csv_trim(*row), "# ");
        if (is_header || is_remark || isti_csv_may_be_units(*row, header->delimiter))
            continue;
        if (!may_be_titles(header, *row, choice->count))
            break;
        isti_failure_keep(&doubt, isti_input_fail(input, "expected a row with %zu numbers, but found '%.*s'",
                                                  choice->count, ISTI_QUOTE(*row)));
    }
    IST_TRY(isti_failure_raise(&doubt));
    layout->delimiter = header->delimiter;
    if (row->text)
        adopt_delimiter(*row, choice->count, layout);
    return adopt_columns(input, &header->columns, header->line, layout);
}

static ist_status refuse_line(const isti_input *input, const isti_column_choice *choice, isti_span line,
                              const isti_found_columns *header) {
    if (header && header->found > 1)
        return isti_input_fail(input, "the header %s", header->objection);
    if (choice->coordinates == ISTI_BY_NAME)
        return isti_input_fail(input, "expected a header with the columns %.200s, but found '%.*s'",
                               choice->wanted->choice, ISTI_QUOTE(line));
    char names[ISTI_NAME_LIST_BYTES];
    isti_list_recommended_names(choice->wanted, names);
    return isti_input_fail(
        input,
        "expected a header with the columns %s, or just those %zu numbers, but found '%.*s'; "
        "--columns chooses others by name or by number",
        names, choice->count, ISTI_QUOTE(line));
}

/* Whether a line that no header follows is surely neither a damaged row nor a header with other names. */
static bool is_title(isti_span line, size_t count, const match *header) {
    if (isti_csv_is_comment(line))
        return header->columns.found < (count + 1) / 2;
    for (const char *delimiter = ISTI_CSV_DELIMITERS; *delimiter; delimiter++) {
        isti_csv_census counts = isti_csv_take_census(line, *delimiter, false);
        bool is_row_with_gaps = counts.fields >= count && counts.numbers == counts.filled;
        if (counts.numbers > 1 || counts.filled >= count || is_row_with_gaps)
            return false;
    }
    return header->columns.found < 2;
}

static ist_status refuse_labels_of_pandas(const isti_input *input, const isti_column_choice *choice,
                                          isti_span row) {
    char names[ISTI_NAME_LIST_BYTES];
    isti_list_recommended_names(choice->wanted, names);
    return isti_input_fail(input,
                           "'%.*s' may be a row, or the numbers that pandas gives to unnamed columns; "
                           "begin the file with the header %s",
                           ISTI_QUOTE(row), names);
}

/* Whether the line is text and then just the numbers. The text may be an id such as #12. */
static bool is_id_and_numbers(isti_span line, char delimiter, size_t count) {
    isti_csv_census counts = isti_csv_take_census(line, delimiter, false);
    isti_span id = {0};
    return counts.texts == 1 && !counts.is_misread && counts.numbers == count &&
           counts.through_last_filled == count + 1 &&
           isti_csv_next_field(&(isti_csv_cursor){line, delimiter}, &id) && !isti_span_is(id, "#") &&
           !isti_span_has_prefix(id, "# ");
}

static ist_status begin_without_header(isti_input *input, isti_column_choice choice, isti_span row,
                                       char delimiter, isti_csv_layout *layout) {
    bool is_id_wanted = choice.id != ISTI_NOT_CHOSEN;
    if (choice.id != ISTI_BY_NAME && choice.id != ISTI_BY_NUMBER &&
        is_id_and_numbers(row, delimiter, choice.count))
        choice.id = ISTI_BY_NUMBER;
    isti_found_columns columns;
    isti_take_columns_in_order(&choice, &columns);
    size_t width = isti_csv_take_census(row, delimiter, false).through_last_filled;
    if (width == columns.fields + 1 && !columns.has_id && !columns.objection[0])
        return isti_input_fail(input,
                               "expected a header, or just %zu numbers, but found '%.*s'; if the first of "
                               "them is an id, give --columns id=1",
                               choice.count, ISTI_QUOTE(row));
    if (width != columns.fields && !columns.objection[0])
        return refuse_line(input, &choice, row, NULL);
    if (isti_csv_counts_from_zero(row, delimiter))
        return refuse_labels_of_pandas(input, &choice, row);
    columns.has_id &= is_id_wanted;
    layout->delimiter = delimiter;
    return adopt_columns(input, &columns, 0, layout);
}

/* The line above the table that best explains a failure, if no header is found. */
typedef struct suspect {
    isti_failure failure;
    size_t rank; /* 0 for none, 1 for a title; more the more it looks like a header */
} suspect;

static void consider(const isti_input *input, const isti_column_choice *choice, isti_span line,
                     const match *header, suspect *worst) {
    size_t rank =
        is_title(line, choice->count, header) ? !isti_csv_is_comment(line) : 2 + header->columns.found;
    if (rank <= worst->rank)
        return;
    *worst = (suspect){.rank = rank};
    isti_failure_keep(&worst->failure, refuse_line(input, choice, line, &header->columns));
}

/* For a line that has enough numbers. So may a title that has a date in it. */
static bool begins_table(isti_span line, char delimiter, const isti_column_choice *choice) {
    bool has_id = is_id_and_numbers(line, delimiter, choice->count);
    if (isti_csv_is_comment(line))
        return has_id && delimiter != ' ';
    return has_id || choice->id == ISTI_BY_NUMBER || !isti_csv_take_census(line, delimiter, false).texts;
}

static ist_status find_by_name(isti_input *input, const isti_column_choice *choice, isti_csv_layout *layout,
                               isti_span *first_row) {
    suspect worst = {0};
    for (size_t titles = 0; titles <= MOST_TITLE_LINES; titles += !isti_csv_is_comment(*first_row)) {
        IST_TRY(next_filled_line(input, first_row));
        if (!first_row->text)
            break;
        match header;
        IST_TRY(read_as_header(input, *first_row, choice, layout, &header));
        if (header.columns.found == choice->count)
            return find_row_below_header(input, choice, &header, layout, first_row);
        char delimiter = delimiter_of_row(*first_row, choice->count);
        if (delimiter && begins_table(*first_row, delimiter, choice))
            return worst.rank > 1 ? isti_failure_raise(&worst.failure)
                                  : begin_without_header(input, *choice, *first_row, delimiter, layout);
        consider(input, choice, *first_row, &header, &worst);
    }
    return isti_failure_raise(&worst.failure);
}

/* What a line has in the columns that were chosen by number, by the delimiter that finds most there. */
typedef struct chosen_cells {
    char delimiter;
    size_t values, names; /* a value is a number, or stands for a missing one */
} chosen_cells;

static chosen_cells look_at_chosen(isti_span line, const isti_column_choice *choice) {
    chosen_cells best = {0};
    for (const char *delimiter = ISTI_CSV_DELIMITERS; *delimiter; delimiter++) {
        chosen_cells seen = {*delimiter};
        isti_csv_cursor cursor = {line, *delimiter};
        isti_span field;
        for (size_t position = 0; isti_csv_next_field(&cursor, &field); position++)
            for (size_t i = 0; field.length > 0 && i < choice->count; i++)
                if (choice->positions[i] == position)
                    ++*(field.text[0] == '#' || isti_csv_kind_of(field) != ISTI_CSV_TEXT ? &seen.values
                                                                                         : &seen.names);
        if (2 * seen.values + seen.names > 2 * best.values + best.names)
            best = seen;
    }
    return best;
}

/* The names in a header tell only where the id is. Its line is in the layout's `top`. */
static ist_status begin_by_number(isti_input *input, const isti_column_choice *choice, const match *header,
                                  isti_span row, isti_csv_layout *layout) {
    isti_found_columns columns;
    bool has_header = header->line && (header->delimiter == layout->delimiter || !row.text);
    isti_span names = isti_csv_uncomment((isti_span){isti_text_string(&layout->top), layout->top.length});
    if (has_header && (!header->is_comment || choice->id == ISTI_BY_NAME)) {
        isti_find_columns(names, header->delimiter, choice, &columns);
        if (header->delimiter == ' ' && row.text) /* where a title looks like a header */
            columns.fields = columns.through_last_filled = isti_csv_take_census(row, ' ', false).fields;
        return adopt_columns(input, &columns, header->line, layout);
    }
    if (row.text && isti_csv_counts_from_zero(row, layout->delimiter))
        return refuse_labels_of_pandas(input, choice, row);
    isti_take_columns_in_order(choice, &columns);
    columns.fields = isti_max(columns.fields, isti_csv_take_census(row, layout->delimiter, false).fields);
    return adopt_columns(input, &columns, 0, layout);
}

/* The first row is the first line that has values in half of the chosen columns. A second line of names, but
 * for units, counts as a row too, so that the reader refuses it. */
static ist_status find_by_number(isti_input *input, const isti_column_choice *choice, isti_csv_layout *layout,
                                 isti_span *row) {
    match header = {0};
    uint64_t unexplained = 0; /* the first line that is neither a comment, nor a header or above one */
    for (size_t titles = 0; titles <= MOST_TITLE_LINES; titles += !isti_csv_is_comment(*row)) {
        IST_TRY(next_filled_line(input, row));
        if (!row->text)
            break;
        bool is_comment = isti_csv_is_comment(*row);
        chosen_cells cells = look_at_chosen(is_comment ? isti_csv_uncomment(*row) : *row, choice);
        if (header.line && isti_csv_may_be_units(*row, header.delimiter))
            continue;
        bool has_hashed_id = choice->id == ISTI_BY_NUMBER && choice->positions[choice->count] == 0 &&
                             cells.delimiter != ' ' && !isti_span_has_prefix(isti_csv_trim(*row), "# ");
        bool is_second_header = header.line && !header.is_comment && header.delimiter != ' ' &&
                                cells.delimiter == header.delimiter && !is_comment;
        if (is_second_header || (2 * cells.values >= choice->count && (!is_comment || has_hashed_id))) {
            layout->delimiter = cells.delimiter;
            return begin_by_number(input, choice, &header, *row, layout);
        }
        if (cells.names == choice->count && (!is_comment || !header.line || header.is_comment)) {
            header = (match){.delimiter = cells.delimiter, .line = input->line, .is_comment = is_comment};
            isti_text_cut(&layout->top, 0);
            isti_text_add(&layout->top, row->text, row->length);
            IST_TRY(isti_text_check(&layout->top, "a file's header"));
            unexplained = 0;
        } else if (!is_comment && !unexplained) {
            unexplained = input->line;
        }
    }
    if (!row->text && !unexplained)
        return begin_by_number(input, choice, &header, *row, layout);
    input->line = unexplained;
    return isti_input_fail(input, "no row has numbers in the columns %.200s, which count from 1",
                           choice->wanted->choice);
}

ist_status isti_csv_find_numbers(isti_input *input, const isti_column_choice *choice, isti_csv_layout *layout,
                                 isti_span *first_row) {
    return choice->coordinates == ISTI_BY_NUMBER ? find_by_number(input, choice, layout, first_row)
                                                 : find_by_name(input, choice, layout, first_row);
}
