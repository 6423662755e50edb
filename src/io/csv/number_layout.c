/* A skipped row would shift the index of every later one, so a line is skipped only if it cannot be a row:
 * it comes before the header, or is a comment, or is too short and has no number. Since every row is numbers,
 * each line shows by itself what it is. Where a title or a row of units looks like a row that has lost its
 * numbers, the layout notes the line for a warning. */
#include "io/csv/number_layout.h"

#include "base/checked.h"
#include "base/failure.h"
#include "io/csv/census.h"
#include "io/csv/dialects.h"
#include "io/csv/number_top.h"
#include "io/csv/text.h"

enum {
    MOST_TITLE_LINES = 1000,
    MOST_DECLARED_BYTES = 16 << 10
};

static void find_best_match(isti_span line, const isti_column_choice *choice, isti_csv_header *best) {
    *best = (isti_csv_header){.is_comment = isti_csv_is_comment(line)};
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
    if (choice->coordinates == ISTI_BY_NUMBER || layout->has_row_names)
        return isti_span_equals(line, isti_csv_top_of(layout));
    isti_csv_header again;
    find_best_match(line, choice, &again);
    return again.columns.found == choice->count &&
           memcmp(again.columns.positions, layout->found.positions, sizeof again.columns.positions) == 0;
}

/* Declarations of columns add up in the layout's `top`. */
static ist_status read_as_header(const isti_input *input, isti_span line, const isti_column_choice *choice,
                                 isti_csv_layout *layout, isti_csv_header *out) {
    bool is_declared =
        layout->top.length < MOST_DECLARED_BYTES && isti_csv_add_declared_names(line, &layout->top);
    IST_TRY(isti_text_check(&layout->top, "a file's header"));
    find_best_match(is_declared ? isti_csv_top_of(layout) : line, choice, out);
    out->line = input->line;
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

/* A header that was typed, or passed to numpy.savetxt, need not have the rows' delimiter. */
static void adopt_delimiter(isti_span row, size_t count, isti_csv_layout *layout) {
    char delimiter = delimiter_of_row(row, count);
    if (delimiter && isti_csv_take_census(row, layout->delimiter, false).numbers == 0)
        layout->delimiter = delimiter;
}

/* Whether a "header" may be a sentence that lists the columns, and the line below it a title too. */
static bool may_be_titles(const isti_csv_header *header, isti_span line, size_t count) {
    return header->delimiter == ' ' && !header->is_comment && header->columns.fields > count &&
           !isti_csv_is_comment(line) && !delimiter_of_row(line, count);
}

static ist_status keep_if_of_r(isti_span line, const isti_csv_header *header, isti_csv_layout *layout) {
    return isti_csv_is_all_quoted(line, header->delimiter) ? isti_csv_keep_as_top(line, layout) : IST_OK;
}

/* `row` begins as the header's line. Of several headers the last counts, since a title may list the columns
 * too. So may a comment below. */
static ist_status find_row_below_header(isti_input *input, const isti_column_choice *choice,
                                        isti_csv_header *header, isti_csv_layout *layout, isti_span *row) {
    isti_failure doubt = {0}; /* stands unless another header follows */
    IST_TRY(keep_if_of_r(*row, header, layout));
    for (;;) {
        IST_TRY(isti_csv_next_filled_line(input, row));
        if (!row->text)
            break;
        isti_csv_header next;
        IST_TRY(read_as_header(input, *row, choice, layout, &next));
        bool is_header = next.columns.found == choice->count;
        if (is_header && (!next.is_comment || header->is_comment)) {
            *header = next;
            doubt = (isti_failure){0};
            layout->skipped.count = 0;
            IST_TRY(keep_if_of_r(*row, header, layout));
        }
        /* Other lines that begin with '#' may be rows, and are left to the reader. */
        bool is_remark = isti_span_has_prefix(isti_csv_trim(*row), "# ");
        if (is_header || is_remark || isti_csv_take_units(input, *row, choice->count, header, layout))
            continue;
        if (!may_be_titles(header, *row, choice->count))
            break;
        isti_failure_keep(&doubt, isti_input_fail(input, "expected a row with %zu numbers, but found '%.*s'",
                                                  choice->count, ISTI_QUOTE(*row)));
    }
    IST_TRY(isti_failure_raise(&doubt));
    layout->delimiter = header->delimiter;
    if (row->text) {
        IST_TRY(isti_csv_allow_for_row_names(choice, *row, header, layout));
        adopt_delimiter(*row, choice->count, layout);
    }
    return isti_csv_adopt_columns(input, &header->columns, header->line, layout);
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
    const char *advice = "--columns chooses others by name or by number";
    char delimiter = delimiter_of_row(line, 3);
    if (choice->wanted->lone_point_advice && delimiter &&
        isti_csv_take_census(line, delimiter, false).fields == 3)
        advice = choice->wanted->lone_point_advice;
    return isti_input_fail(
        input, "expected a header with the columns %s, or just those %zu numbers, but found '%.*s'; %s",
        names, choice->count, ISTI_QUOTE(line), advice);
}

/* Whether a line that no header follows is surely neither a damaged row nor a header with other names. */
static bool is_title(isti_span line, size_t count, const isti_csv_header *header) {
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
                           "begin the file with a header that names %s",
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
    if (isti_csv_labels_of_pandas(row, delimiter).count >= choice.count)
        return refuse_labels_of_pandas(input, &choice, row);
    columns.has_id &= is_id_wanted;
    layout->delimiter = delimiter;
    return isti_csv_adopt_columns(input, &columns, 0, layout);
}

/* The line above the table that best explains a failure, if no header is found. */
typedef struct suspect {
    isti_failure failure;
    size_t rank; /* 0 for none, 1 for a title; more the more it looks like a header */
} suspect;

static void consider(const isti_input *input, const isti_column_choice *choice, isti_span line,
                     const isti_csv_header *header, suspect *worst) {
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
    isti_csv_skipped skipped = {0};
    for (size_t titles = 0; titles <= MOST_TITLE_LINES; titles += !isti_csv_is_comment(*first_row)) {
        IST_TRY(isti_csv_next_filled_line(input, first_row));
        if (!first_row->text)
            break;
        isti_csv_header header;
        IST_TRY(read_as_header(input, *first_row, choice, layout, &header));
        if (header.columns.found == choice->count)
            return find_row_below_header(input, choice, &header, layout, first_row);
        if (worst.rank <= 1 && isti_csv_delimiter_of_pandas(*first_row))
            return isti_csv_begin_below_labels(input, choice, layout, first_row);
        char delimiter = delimiter_of_row(*first_row, choice->count);
        if (delimiter && begins_table(*first_row, delimiter, choice)) {
            layout->skipped = skipped;
            return worst.rank > 1 ? isti_failure_raise(&worst.failure)
                                  : begin_without_header(input, *choice, *first_row, delimiter, layout);
        }
        consider(input, choice, *first_row, &header, &worst);
        if (!isti_csv_is_comment(*first_row) && !isti_span_has_prefix(*first_row, "sep="))
            isti_csv_note_skipped(input, *first_row, "a title", &skipped);
    }
    return isti_failure_raise(&worst.failure);
}

/* What a line has in the columns that were chosen by number, by the delimiter that finds most there. */
typedef struct chosen_cells {
    char delimiter;
    size_t values, names; /* a value is a number, or stands for a missing one */
    bool have_different_names;
} chosen_cells;

static chosen_cells look_at_chosen(isti_span line, const isti_column_choice *choice) {
    chosen_cells best = {0};
    for (const char *delimiter = ISTI_CSV_DELIMITERS; *delimiter; delimiter++) {
        chosen_cells seen = {*delimiter};
        isti_csv_cursor cursor = {line, *delimiter};
        isti_span field, previous = {"", 0};
        for (size_t position = 0; isti_csv_next_field(&cursor, &field); position++)
            for (size_t i = 0; field.length > 0 && i < choice->count; i++) {
                if (choice->positions[i] != position)
                    continue;
                bool is_name = field.text[0] != '#' && isti_csv_kind_of(field) == ISTI_CSV_TEXT;
                seen.have_different_names |= seen.names > 0 && !isti_span_equals(field, previous);
                ++*(is_name ? &seen.names : &seen.values);
                previous = field;
            }
        if (2 * seen.values + seen.names > 2 * best.values + best.names)
            best = seen;
    }
    return best;
}

/* What is above the first row of a table whose columns were chosen by number. */
typedef struct preamble {
    isti_csv_header header;  /* its line is in the layout's `top` */
    isti_csv_skipped titles; /* every line but the comments, for there may prove to be no header */
    uint64_t unexplained;    /* the first line that is neither a comment, nor a header or above one */
    isti_failure short_row;  /* for the first such line that has several numbers and no name */
    char short_delimiter;    /* that line's; with another than the table's it is a title */
} preamble;

/* The names in a header tell only the id and the units. */
static ist_status begin_below_header(isti_input *input, const isti_column_choice *choice,
                                     const isti_csv_header *above, isti_span row, isti_csv_layout *layout) {
    isti_csv_header header = *above;
    isti_found_columns *columns = &header.columns;
    isti_find_columns(isti_csv_uncomment(isti_csv_top_of(layout)), header.delimiter, choice, columns);
    if (row.text)
        IST_TRY(isti_csv_allow_for_row_names(choice, row, &header, layout));
    if (header.delimiter == ' ' && row.text) /* where a title looks like a header */
        columns->fields = columns->through_last_filled = isti_csv_take_census(row, ' ', false).fields;
    for (size_t i = 0; i < choice->count; i++)
        columns->units[i] = above->columns.units[i] ? above->columns.units[i] : columns->units[i];
    return isti_csv_adopt_columns(input, columns, header.line, layout);
}

static ist_status begin_by_number(isti_input *input, const isti_column_choice *choice, const preamble *above,
                                  isti_span row, isti_csv_layout *layout) {
    const isti_csv_header *header = &above->header;
    if (above->short_delimiter == layout->delimiter)
        IST_TRY(isti_failure_raise(&above->short_row));
    bool has_header = header->line && (header->delimiter == layout->delimiter || !row.text);
    if (has_header && (!header->is_comment || choice->id == ISTI_BY_NAME))
        return begin_below_header(input, choice, header, row, layout);
    if (row.text && isti_csv_labels_of_pandas(row, layout->delimiter).count >= choice->count)
        return refuse_labels_of_pandas(input, choice, row);
    if (!has_header)
        layout->skipped = above->titles;
    isti_found_columns columns;
    isti_take_columns_in_order(choice, &columns);
    columns.fields = isti_max(columns.fields, isti_csv_take_census(row, layout->delimiter, false).fields);
    return isti_csv_adopt_columns(input, &columns, 0, layout);
}

/* Takes in a line that is no row. The layout notes what is skipped below the latest header. */
static ist_status pass_line(const isti_input *input, const isti_column_choice *choice, isti_span line,
                            chosen_cells cells, preamble *above, isti_csv_layout *layout) {
    const bool is_comment = isti_csv_is_comment(line);
    if (!is_comment && !isti_span_has_prefix(line, "sep="))
        isti_csv_note_skipped(input, line, "a title", &above->titles);
    bool may_be_of_r = cells.names + 1 == choice->count && isti_csv_is_all_quoted(line, cells.delimiter);
    if ((cells.names == choice->count || may_be_of_r) &&
        (!is_comment || !above->header.line || above->header.is_comment)) {
        *above = (preamble){{.delimiter = cells.delimiter, .line = input->line, .is_comment = is_comment},
                            above->titles};
        memcpy(above->header.columns.positions, choice->positions, sizeof choice->positions);
        layout->skipped.count = 0;
        if (!cells.have_different_names && !is_comment) /* as in A,?,?,? */
            isti_csv_note_skipped(input, line, "the header", &layout->skipped);
        return isti_csv_keep_as_top(line, layout);
    }
    if (is_comment)
        return IST_OK;
    isti_csv_note_skipped(input, line, "a title", &layout->skipped);
    above->unexplained = above->unexplained ? above->unexplained : input->line;
    if (cells.values < 2 || cells.names > 0 || above->short_delimiter)
        return IST_OK;
    above->short_delimiter = cells.delimiter;
    isti_failure_keep(&above->short_row,
                      isti_input_fail(input,
                                      "expected a row with numbers in the columns %.200s, but found '%.*s'",
                                      choice->wanted->choice, ISTI_QUOTE(line)));
    return IST_OK;
}

/* The first row is the first line that has values in half of the chosen columns. A second line of names, but
 * for units, counts as a row too, so that the reader refuses it. */
static ist_status find_by_number(isti_input *input, const isti_column_choice *choice, isti_csv_layout *layout,
                                 isti_span *row) {
    preamble above = {0};
    isti_csv_header *header = &above.header;
    for (size_t titles = 0; titles <= MOST_TITLE_LINES; titles += !isti_csv_is_comment(*row)) {
        IST_TRY(isti_csv_next_filled_line(input, row));
        if (!row->text)
            break;
        bool is_comment = isti_csv_is_comment(*row);
        chosen_cells cells = look_at_chosen(is_comment ? isti_csv_uncomment(*row) : *row, choice);
        if (header->line && (is_comment ? isti_csv_may_be_units(*row, header->delimiter)
                                        : isti_csv_take_units(input, *row, choice->count, header, layout)))
            continue;
        bool has_hashed_id = choice->id == ISTI_BY_NUMBER && choice->positions[choice->count] == 0 &&
                             cells.delimiter != ' ' && !isti_span_has_prefix(isti_csv_trim(*row), "# ");
        bool is_below_header = header->line && !header->is_comment && header->delimiter != ' ' &&
                               cells.delimiter == header->delimiter && !is_comment;
        if (!is_below_header && isti_csv_delimiter_of_pandas(*row))
            return isti_csv_begin_below_labels(input, choice, layout, row);
        if (is_below_header || (2 * cells.values >= choice->count && (!is_comment || has_hashed_id))) {
            layout->delimiter = cells.delimiter;
            return begin_by_number(input, choice, &above, *row, layout);
        }
        IST_TRY(pass_line(input, choice, *row, cells, &above, layout));
    }
    if (!row->text && !above.unexplained)
        return begin_by_number(input, choice, &above, *row, layout);
    input->line = above.unexplained;
    return isti_input_fail(input, "no row has numbers in the columns %.200s, which count from 1",
                           choice->wanted->choice);
}

ist_status isti_csv_find_numbers(isti_input *input, const isti_column_choice *choice, isti_csv_layout *layout,
                                 isti_span *first_row) {
    return choice->coordinates == ISTI_BY_NUMBER ? find_by_number(input, choice, layout, first_row)
                                                 : find_by_name(input, choice, layout, first_row);
}
