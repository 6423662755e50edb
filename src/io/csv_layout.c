/* A skipped row would shift the index of every later one, so a line is skipped only if it cannot be a row:
 * it comes before the header, or is a comment, or is too short and has no number. */
#include "io/csv_layout.h"

#include "base/ascii.h"
#include "base/failure.h"
#include "io/csv_fields.h"
#include "io/csv_number.h"

#include <stdio.h>

enum {
    MOST_TITLE_LINES = 1000,
    NAME_LIST_BYTES = 256
};

/* A line as one delimiter splits it. */
typedef struct census {
    size_t fields, through_last_filled, filled, numbers;
} census;

/* A line read as a header. */
typedef struct match {
    isti_csv_layout layout;
    size_t found;
    const char *missing, *repeated; /* a name each, or null */
} match;

static census take_census(isti_span line, char delimiter) {
    census counts = {0};
    isti_csv_cursor cursor = {line, delimiter};
    isti_csv_number number;
    for (isti_span field; isti_csv_next_field(&cursor, &field);) {
        counts.fields++;
        if (field.length > 0) {
            counts.through_last_filled = counts.fields;
            counts.filled++;
            counts.numbers += isti_csv_parse_number(field, &number);
        }
    }
    return counts;
}

/* Bytes past ASCII count, so that a name with a Greek delta before it is another name. */
static bool counts_in_name(char c) {
    return isti_is_letter(c) || isti_is_digit(c) || (unsigned char)c > 0x7f;
}

/* Neither case nor punctuation counts, nor a unit in brackets after the name. */
static bool is_named(isti_span field, const char *name) {
    for (size_t i = 0; i < field.length; i++) {
        char c = field.text[i];
        if (!*name && (c == '(' || c == '['))
            break;
        if (!counts_in_name(c))
            continue;
        name += *name == '_';
        if (isti_lower(c) != *name++)
            return false;
    }
    return !*name;
}

static match match_naming(isti_span line, char delimiter, const isti_naming *naming, size_t count) {
    match result = {.layout = {.delimiter = delimiter, .has_header = true, .naming = naming}};
    bool is_found[ISTI_MAX_WANTED_COLUMNS] = {0};
    isti_csv_cursor cursor = {line, delimiter};
    for (isti_span field; isti_csv_next_field(&cursor, &field); result.layout.most_fields++) {
        if (field.length > 0)
            result.layout.least_fields = result.layout.most_fields + 1;
        for (size_t i = 0; i < count; i++) {
            if (!is_named(field, naming->names[i]))
                continue;
            if (is_found[i])
                result.repeated = naming->names[i];
            result.found += !is_found[i];
            is_found[i] = true;
            result.layout.positions[i] = result.layout.most_fields;
        }
    }
    for (size_t i = count; i-- > 0;)
        if (!is_found[i])
            result.missing = naming->names[i];
    return result;
}

/* A header may be a comment, as numpy.savetxt writes it, and may then have a label: "# columns: ...". */
static match best_match(isti_span line, const isti_wanted_columns *wanted) {
    if (isti_span_take_prefix(&line, "#")) {
        const char *colon = memchr(line.text, ':', line.length);
        line = isti_span_from(line, colon ? (size_t)(colon + 1 - line.text) : 0);
    }
    match best = {0};
    for (const char *delimiter = ISTI_CSV_DELIMITERS; *delimiter; delimiter++)
        for (size_t i = 0; i < wanted->naming_count; i++) {
            match candidate = match_naming(line, *delimiter, &wanted->namings[i], wanted->count);
            if (candidate.found > best.found)
                best = candidate;
        }
    return best;
}

bool isti_csv_repeats_header(const isti_csv_layout *layout, const isti_wanted_columns *wanted,
                             isti_span line) {
    isti_span_take_prefix(&line, "\xef\xbb\xbf");
    match again = best_match(line, wanted);
    return layout->has_header && again.found == wanted->count &&
           memcmp(again.layout.positions, layout->positions, sizeof layout->positions) == 0;
}

static bool is_comment(isti_span line) {
    static const char *const spreadsheet_errors[] = {"#N/A",  "#DIV/0!", "#NAME?",
                                                     "#NUM!", "#REF!",   "#VALUE!"};
    line = isti_csv_trim(line);
    for (size_t i = 0; i < ISTI_LENGTH(spreadsheet_errors); i++)
        if (isti_span_has_prefix(line, spreadsheet_errors[i]))
            return false;
    return isti_span_has_prefix(line, "#");
}

static bool is_unit(isti_span field) {
    static const char *const units[] = {"m",      "mm",    "cm",     "km",    "um",     "ft",  "in",
                                        "metres", "metre", "meters", "meter", "inches", "feet"};
    for (size_t i = 0; i < ISTI_LENGTH(units); i++)
        if (is_named(field, units[i]))
            return true;
    return false;
}

static bool is_row_of_units(isti_span line, char delimiter) {
    isti_csv_cursor cursor = {line, delimiter};
    bool has_unit = false;
    for (isti_span field; isti_csv_next_field(&cursor, &field);)
        has_unit |= is_unit(field);
    return has_unit && take_census(line, delimiter).numbers == 0;
}

/* The first delimiter that finds at least `count` numbers in the line, or 0. */
static char delimiter_of_row(isti_span line, size_t count) {
    const char *delimiter = ISTI_CSV_DELIMITERS;
    while (*delimiter && take_census(line, *delimiter).numbers < count)
        delimiter++;
    return *delimiter;
}

static ist_status next_filled_line(isti_input *input, isti_span *line) {
    do
        IST_TRY(isti_input_line(input, line));
    while (line->text && isti_csv_is_empty_row(*line));
    return IST_OK;
}

/* A header that was typed, or passed to numpy.savetxt, need not have the rows' delimiter. */
static void adopt_delimiter(isti_span row, size_t count, isti_csv_layout *layout) {
    char delimiter = delimiter_of_row(row, count);
    if (delimiter && take_census(row, layout->delimiter).numbers == 0)
        layout->delimiter = delimiter;
}

/* Of several headers the last counts, since a title may list the columns too. */
static ist_status find_row_below_header(isti_input *input, const isti_wanted_columns *wanted, match header,
                                        isti_csv_layout *layout, isti_span *row) {
    for (;;) {
        if (header.found == wanted->count) {
            if (header.repeated)
                return isti_input_fail(input, "the header has the column '%s' twice", header.repeated);
            *layout = header.layout;
        }
        IST_TRY(next_filled_line(input, row));
        if (!row->text)
            return IST_OK;
        header = best_match(*row, wanted);
        /* Other lines that begin with '#' may be rows, and are left to the reader. */
        bool is_remark = isti_span_has_prefix(isti_csv_trim(*row), "# ");
        if (header.found < wanted->count && !is_remark && !is_row_of_units(*row, layout->delimiter))
            break;
    }
    adopt_delimiter(*row, wanted->count, layout);
    return IST_OK;
}

static void list_names(const isti_wanted_columns *wanted, char list[NAME_LIST_BYTES]) {
    for (size_t i = 0, length = 0; i < wanted->count && length < NAME_LIST_BYTES; i++)
        length += (size_t)snprintf(list + length, NAME_LIST_BYTES - length, "%s%s", i ? "," : "",
                                   wanted->namings[0].names[i]);
}

static ist_status refuse_line(const isti_input *input, const isti_wanted_columns *wanted, isti_span line,
                              const match *header) {
    char names[NAME_LIST_BYTES] = "";
    list_names(wanted, names);
    if (header->found > 0)
        return isti_input_fail(input, "the header has no column '%s'; the columns needed are %s",
                               header->missing, names);
    return isti_input_fail(
        input, "expected a header with the columns %s, or just those %zu numbers, but found '%.*s'", names,
        wanted->count, ISTI_QUOTE(line));
}

/* Whether a line that no header follows is surely neither a damaged row nor a header with other names. */
static bool is_title(isti_span line, size_t count, const match *header) {
    if (is_comment(line))
        return header->found < count / 2;
    for (const char *delimiter = ISTI_CSV_DELIMITERS; *delimiter; delimiter++) {
        census counts = take_census(line, *delimiter);
        bool is_row_with_gaps = counts.fields >= count && counts.numbers == counts.filled;
        if (counts.numbers > 1 || counts.filled >= count || is_row_with_gaps)
            return false;
    }
    return header->found == 0;
}

/* Whether the fields are the bare digits 0, 1, 2 and so on. */
static bool counts_from_zero(isti_span line, char delimiter) {
    isti_csv_cursor cursor = {line, delimiter};
    char digit = '0';
    for (isti_span field; isti_csv_next_field(&cursor, &field); digit++)
        if (field.length != 1 || field.text[0] != digit)
            return false;
    return true;
}

static ist_status begin_without_header(const isti_input *input, const isti_wanted_columns *wanted,
                                       isti_span row, char delimiter, isti_csv_layout *layout) {
    if (take_census(row, delimiter).through_last_filled != wanted->count)
        return refuse_line(input, wanted, row, &(match){0});
    if (counts_from_zero(row, delimiter)) {
        char names[NAME_LIST_BYTES] = "";
        list_names(wanted, names);
        return isti_input_fail(input,
                               "'%.*s' may be a row, or the numbers that pandas gives to unnamed columns; "
                               "begin the file with the header %s",
                               ISTI_QUOTE(row), names);
    }
    *layout = (isti_csv_layout){delimiter, false, wanted->count, wanted->count, wanted->namings};
    for (size_t i = 0; i < wanted->count; i++)
        layout->positions[i] = i;
    return IST_OK;
}

/* The line above the table that best explains a failure, if no header is found. */
typedef struct suspect {
    isti_failure failure;
    size_t rank; /* 0 for none, 1 for a title; more the more it looks like a header */
} suspect;

static void consider(const isti_input *input, const isti_wanted_columns *wanted, isti_span line,
                     const match *header, suspect *worst) {
    size_t rank = is_title(line, wanted->count, header) ? !is_comment(line) : 2 + header->found;
    if (rank <= worst->rank)
        return;
    *worst = (suspect){.rank = rank};
    isti_failure_keep(&worst->failure, refuse_line(input, wanted, line, header));
}

ist_status isti_csv_find_layout(isti_input *input, const isti_wanted_columns *wanted, isti_csv_layout *layout,
                                isti_span *first_row) {
    suspect worst = {0};
    for (size_t titles = 0; titles <= MOST_TITLE_LINES; titles += !is_comment(*first_row)) {
        IST_TRY(next_filled_line(input, first_row));
        if (!first_row->text)
            break;
        match header = best_match(*first_row, wanted);
        if (header.found == wanted->count)
            return find_row_below_header(input, wanted, header, layout, first_row);
        char delimiter = delimiter_of_row(*first_row, wanted->count);
        if (delimiter && !is_comment(*first_row))
            return worst.rank > 1 ? isti_failure_raise(&worst.failure)
                                  : begin_without_header(input, wanted, *first_row, delimiter, layout);
        consider(input, wanted, *first_row, &header, &worst);
    }
    return isti_failure_raise(&worst.failure);
}
