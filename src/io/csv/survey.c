/* The sample is read once with each delimiter. Each reading finds the width that most fields are in, and the
 * line where that begins. The reading whose first line looks most like a header wins. */
#include "io/csv/survey.h"

#include "base/checked.h"
#include "io/csv/census.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_RECORDS = 256,
    RECORDS_NEAR_THE_TOP = 32, /* among which a second header is looked for */
    RECORDS_BELOW = 8          /* that show whether a column holds values */
};

typedef struct record {
    isti_span text;
    uint64_t line, next_line;
    isti_span comment; /* the nearest one between it and the previous record */
    uint64_t comment_line;
    bool follows_gap;
    isti_csv_census has;
} record;

typedef enum rank {
    NO_TABLE,
    LONE_COLUMN,
    BEGINS_SOMEHOW,
    BEGINS_WITH_VALUES,
    HAS_TEXT_ABOVE_VALUES,
    IS_FLAWLESS, /* text comes first, and every record is as wide */
    HAS_THE_NAMES,
    IS_FLAWLESS_AND_HAS_THE_NAMES
} rank;

typedef struct reading {
    char delimiter;
    size_t count;
    size_t width, filled_width; /* the usual number of fields, and the most of them that are in use */
    uint64_t hashed_line;       /* the last that begins with '#' and no blank, and fills several fields */
    size_t top;
    size_t rival;    /* a later record that may be the header, or 0 */
    bool is_regular; /* most records from the top on have the usual width */
    bool quotes_mark_text;
    rank rank;
    record records[MOST_RECORDS];
} reading;

/* With `is_at_top`, the first line is a record whatever it looks like. */
static void split_sample(isti_span sample, uint64_t line, bool is_at_top, reading *table) {
    record next = {0};
    table->hashed_line = 0;
    for (table->count = 0; sample.length > 0 && table->count < MOST_RECORDS; is_at_top = false) {
        isti_span text = isti_csv_take_record(&sample, table->delimiter);
        uint64_t next_line = line + isti_csv_count_lines(text);
        if (!is_at_top && isti_csv_has_no_cells(text, table->delimiter)) {
            next.follows_gap |= !isti_csv_is_kept_empty_row(text, table->delimiter);
        } else if (!is_at_top && isti_csv_is_comment(text)) {
            next.comment = text;
            next.comment_line = line;
            if (!isti_span_has_prefix(isti_csv_trim(text), "# ") &&
                isti_csv_take_census(text, table->delimiter, false).filled > 1)
                table->hashed_line = line;
        } else if (is_at_top || !isti_csv_is_rule(text, table->delimiter)) {
            next.text = isti_span_has_prefix(text, "# ") ? isti_csv_uncomment(text) : text;
            next.line = line;
            next.next_line = next_line;
            table->records[table->count++] = next;
            next = (record){0};
        }
        line = next_line;
    }
}

/* Quotes mark text, unless everything has them and some of it may be values. */
static void take_censuses(reading *table, bool is_all_text) {
    table->quotes_mark_text = is_all_text;
    for (record *row = table->records; row < table->records + table->count; row++) {
        row->has = isti_csv_take_census(row->text, table->delimiter, true);
        table->quotes_mark_text |= row->has.has_bare_field;
    }
    for (record *row = table->records; !table->quotes_mark_text && row < table->records + table->count; row++)
        row->has = isti_csv_take_census(row->text, table->delimiter, false);
}

static void find_width(reading *table) {
    const record *end = table->records + table->count;
    size_t most_fields = 0;
    table->width = table->filled_width = 0;
    for (const record *model = table->records; model < end; model++) {
        size_t fields = 0, filled_width = 0;
        for (const record *row = table->records; row < end; row++)
            if (row->has.fields == model->has.fields) {
                fields += row->has.fields;
                filled_width = isti_max(filled_width, row->has.through_last_filled);
            }
        if (fields >= most_fields) {
            most_fields = fields;
            table->width = model->has.fields;
            table->filled_width = filled_width;
        }
    }
}

static bool is_all_text(const record *row) {
    return row->has.texts && !row->has.values;
}

/* The columns in which the record has text, and those below it have only values. A total row may end them. */
static uint64_t text_above_values(const reading *table, size_t index) {
    uint64_t texts = 0, values = 0;
    for (size_t i = index + 1; i < isti_min(table->count, index + 1 + RECORDS_BELOW); i++) {
        texts |= i + 1 < table->count || !values ? table->records[i].has.texts : 0;
        values |= table->records[i].has.values;
    }
    return table->records[index].has.texts & values & ~texts;
}

/* Whether the record is too bare to be a damaged row, or a header of the wrong width. */
static bool is_title(const reading *table, const record *row) {
    if (row->has.filled >= table->filled_width)
        return false;
    if (row->has.filled <= 1)
        return row->has.texts || row->has.fields < table->width;
    return 2 * row->has.filled < table->filled_width && row->has.texts &&
           __builtin_popcountll(row->has.values) < 2;
}

static void find_top(reading *table) {
    const record *records = table->records;
    size_t top = 0;
    while (top + 1 < table->count && records[top].has.through_last_filled != table->filled_width)
        top++;
    for (; top > 0 && !is_title(table, &records[top - 1]); top--)
        if (is_all_text(&records[top]) && (records[top].follows_gap || text_above_values(table, top)))
            break;
    table->top = top;
}

static bool is_row_of_units(const reading *table, size_t index) {
    const record *row = &table->records[index];
    return index < table->count && !row->has.values && text_above_values(table, index) == row->has.texts &&
           isti_csv_may_be_units(row->text, table->delimiter);
}

/* A title may be as wide as the table. It is surely one if it has no values and an empty line ends it. */
static void find_second_header(reading *table) {
    const record *records = table->records;
    uint64_t values_above = 0;
    for (size_t i = table->top + 1; i < isti_min(table->count, table->top + RECORDS_NEAR_THE_TOP); i++) {
        values_above |= records[i - 1].has.values;
        uint64_t columns = text_above_values(table, i);
        if (!is_all_text(&records[i]) || records[i].has.through_last_filled < table->filled_width ||
            !columns || (columns != records[i].has.texts && i + 2 >= table->count) ||
            is_row_of_units(table, i) || isti_span_equals(records[i].text, records[table->top].text))
            continue;
        bool is_double_spaced = i + 1 < table->count && records[i + 1].follows_gap;
        if (records[i].follows_gap && !is_double_spaced && !values_above)
            table->top = i;
        else if (records[i].follows_gap || !values_above)
            table->rival = i;
    }
}

static bool may_be_named_header(const reading *table, size_t index) {
    const record *row = &table->records[index];
    if (!row->has.texts || row->has.is_misread || (table->delimiter && row->has.fields < 2))
        return false;
    return index == table->top ||
           (!row->has.values && (index + 1 == table->count || row[1].has.fields == row->has.fields));
}

/* Moves the top to the first record that has all of the names and fits the next, unless it has them itself.
 */
static bool find_names(const isti_csv_names *wanted, size_t *positions, reading *table) {
    size_t end = isti_min(table->count, table->top + RECORDS_NEAR_THE_TOP);
    for (size_t trial = 0; trial <= end; trial++) {
        size_t index = trial ? trial - 1 : table->top;
        const record *row = &table->records[index];
        if (may_be_named_header(table, index) && row->has.fields >= wanted->count &&
            isti_csv_match_names(row->text, table->delimiter, wanted, positions).found == wanted->count) {
            table->top = index;
            table->rival = 0;
            return true;
        }
    }
    return false;
}

/* The first delimiter, other than blanks, that splits the line in two or more filled fields; or 0. */
static char delimiter_within(isti_span line) {
    for (const char *delimiter = ISTI_CSV_DELIMITERS; *delimiter != ' '; delimiter++)
        if (isti_csv_take_census(line, *delimiter, false).filled > 1)
            return *delimiter;
    return 0;
}

static rank rank_shape(const reading *table, size_t usual_rows, bool has_values) {
    const record *top = &table->records[table->top];
    bool has_delimiter =
        delimiter_within(top->text) || (top->text.length > 0 && top->text.text[top->text.length - 1] == ',');
    if (!table->delimiter && (!has_values || (top->has.texts && has_delimiter)))
        return LONE_COLUMN;
    /* Any words split at blanks, so it takes values to show that those are the delimiter. */
    if (table->delimiter && (table->width < 2 || (table->delimiter == ' ' && !has_values)))
        return NO_TABLE;
    if (table->delimiter && table->delimiter != ' ' && is_all_text(top) && usual_rows == table->count)
        return IS_FLAWLESS;
    if (text_above_values(table, table->rival ? table->rival : table->top))
        return HAS_TEXT_ABOVE_VALUES;
    return !top->has.texts ? BEGINS_WITH_VALUES : table->delimiter ? BEGINS_SOMEHOW : LONE_COLUMN;
}

static void judge_shape(reading *table) {
    size_t usual_rows = 0;
    bool has_values = false;
    for (const record *row = &table->records[table->top]; row < table->records + table->count; row++) {
        usual_rows +=
            (row->has.fields == table->width || row->has.through_last_filled == table->filled_width) &&
            !row->has.is_misread;
        has_values |= row->has.values != 0;
    }
    table->rank = rank_shape(table, usual_rows, has_values);
    table->is_regular = table->rank > LONE_COLUMN && 4 * usual_rows >= 3 * (table->count - table->top);
    /* Text such as "Room 5" under a header of one word is one column. */
    if (table->delimiter == ' ' && table->rank == BEGINS_SOMEHOW &&
        (!table->is_regular || table->records[0].has.fields == 1)) {
        table->rank = NO_TABLE;
        table->is_regular = false;
    }
}

static void read_sample(isti_span sample, uint64_t line, const ist_csv_load_options *options,
                        const isti_csv_names *wanted, size_t *positions, reading *table) {
    split_sample(sample, line, options->header_line != 0, table);
    table->top = table->rival = 0;
    table->is_regular = false;
    table->rank = NO_TABLE;
    if (table->count == 0)
        return;
    take_censuses(table, wanted->are_all_text);
    find_width(table);
    if (!options->header_line)
        find_top(table);
    bool seeks_header = !options->header_line && !options->has_no_header;
    if (seeks_header)
        find_second_header(table);
    judge_shape(table);
    if (seeks_header && wanted->count > 0 && find_names(wanted, positions, table)) {
        table->rank = table->rank == IS_FLAWLESS ? IS_FLAWLESS_AND_HAS_THE_NAMES : HAS_THE_NAMES;
        table->is_regular = true;
    }
}

/* The comment above the first row is its header if it has a word for each column, or the wanted names. */
static bool take_comment(const reading *table, const isti_csv_names *wanted, size_t *positions,
                         isti_csv_survey *out) {
    const record *top = &table->records[table->top];
    for (const char *delimiter = ISTI_CSV_DELIMITERS; top->comment.text && *delimiter; delimiter++) {
        record header = {isti_csv_uncomment(isti_csv_trim(top->comment))};
        header.has = isti_csv_take_census(header.text, *delimiter, false);
        if (header.has.through_last_filled != table->filled_width || !is_all_text(&header))
            continue;
        bool may_be_prose = *delimiter == ' ' && table->delimiter != ' ' && top->has.texts;
        if (wanted->count ? isti_csv_match_names(header.text, *delimiter, wanted, positions).found > 0
                          : !may_be_prose) {
            out->top = header.text;
            out->top_delimiter = *delimiter;
            out->top_line = top->comment_line;
            out->rows_line = top->comment_line + 1;
            return true;
        }
    }
    return false;
}

/* Nothing sets a line of text apart from rows of text, so "#name,town" just above it may be the header. */
static bool has_rival_comment(const reading *table) {
    const record *top = &table->records[table->top];
    if (!table->delimiter || table->delimiter == ' ' || !top->comment.text ||
        top->comment_line + 1 != top->line)
        return false;
    for (const record *row = top; row < table->records + table->count; row++)
        if (row->has.values)
            return false;
    return isti_csv_take_census(top->comment, table->delimiter, false).filled == table->filled_width;
}

static ist_status refuse_rivals(const isti_input *input, isti_span first, isti_span second, uint64_t line) {
    return isti_input_fail(input,
                           "the header may be '%.*s', or '%.*s' in line %" PRIu64
                           "; remove the lines that are not the table's, or set header_line",
                           ISTI_QUOTE(first), ISTI_QUOTE(second), line);
}

static ist_status judge_top(const isti_input *input, const reading *table, const isti_csv_names *wanted,
                            size_t *positions, bool *is_header) {
    const record *top = &table->records[table->top];
    const record *rival = &table->records[table->rival];
    if (table->rival)
        return refuse_rivals(input, top->text, rival->text, rival->line);
    if (wanted->count == 0 && has_rival_comment(table))
        return refuse_rivals(input, top->text, top->comment, top->comment_line);
    uint64_t first_text = top->has.texts & -top->has.texts;
    *is_header = table->rank >= HAS_THE_NAMES || is_all_text(top) ||
                 (text_above_values(table, table->top) && first_text < (top->has.values & -top->has.values));
    if (!*is_header && wanted->count > 0)
        *is_header = isti_csv_match_names(top->text, table->delimiter, wanted, positions).found > 0;
    isti_span labels = top->text;
    isti_span_take_prefix(&labels, (char[]){table->delimiter, '\0'});
    bool may_be_labels = top->has.filled > 1 && isti_csv_counts_from_zero(labels, table->delimiter);
    if (!*is_header && (may_be_labels || (top->has.texts && wanted->count == 0)))
        return isti_input_fail(input,
                               "'%.*s' may be the header or a row; begin the file with a header of names, or "
                               "set header_line or has_no_header",
                               ISTI_QUOTE(top->text));
    return IST_OK;
}

static ist_status conclude(isti_input *input, const reading *table, const ist_csv_load_options *options,
                           const isti_csv_names *wanted, size_t *positions, isti_csv_survey *out) {
    if (table->count == 0)
        return isti_input_fail(input, "the file has no header and no rows");
    size_t first_row = table->top;
    const record *top = &table->records[first_row];
    *out = (isti_csv_survey){table->delimiter, top->text, table->delimiter, top->line,
                             .rows_line = first_row ? top[-1].next_line : input->line + 1};
    bool is_header = options->header_line != 0;
    if (!is_header && !options->has_no_header) {
        out->has_header = table->rank < HAS_THE_NAMES && (wanted->count > 0 || !is_all_text(top)) &&
                          take_comment(table, wanted, positions, out);
        uint64_t latest_line = input->line;
        input->line = top->line;
        if (!out->has_header)
            IST_TRY(judge_top(input, table, wanted, positions, &is_header));
        input->line = latest_line;
    }
    if (is_header) {
        first_row += 1 + is_row_of_units(table, first_row + 1);
        out->has_header = true;
        out->rows_line = table->records[first_row - 1].next_line;
        if (!table->delimiter)
            out->delimiter = out->top_delimiter = delimiter_within(top->text);
    }
    uint64_t values = first_row < table->count ? table->records[first_row].has.values : 0;
    out->has_values = values != 0;
    out->has_hashed_rows = table->hashed_line >= out->rows_line;
    /* Text such as "1,5" needs its quotes, which therefore do not mark it. */
    out->begins_with_value = values & 1 && !(table->quotes_mark_text &&
                                             isti_span_has_prefix(table->records[first_row].text, "\""));
    return IST_OK;
}

ist_status isti_csv_take_survey(isti_input *input, isti_span sample, const ist_csv_load_options *options,
                                const isti_csv_names *wanted, size_t *positions, isti_csv_survey *out) {
    static const char delimiters[] = ISTI_CSV_DELIMITERS; /* and last the terminator, for none */
    reading *both = isti_new(2, sizeof *both, "a file's first lines");
    if (!both)
        return IST_OUT_OF_MEMORY;
    reading *best = both;
    bool has_reading = false;
    for (size_t i = 0; i < sizeof delimiters; i++) {
        if (options->delimiter && options->delimiter != delimiters[i])
            continue;
        reading *table = both + (best == both);
        table->delimiter = delimiters[i];
        read_sample(sample, input->line + 1, options, wanted, positions, table);
        if (!has_reading ||
            (table->is_regular == best->is_regular ? table->rank > best->rank : table->is_regular))
            best = table;
        has_reading = true;
    }
    ist_status status = conclude(input, best, options, wanted, positions, out);
    free(both);
    return status;
}
