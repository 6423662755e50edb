#include "io/csv/census.h"

#include "base/checked.h"
#include "io/csv/text.h"

static void count_filled(const isti_csv_cell *cell, char delimiter, bool quotes_mark_text,
                         isti_csv_census *counts) {
    bool is_marked = quotes_mark_text && isti_csv_is_marked(cell, delimiter);
    isti_csv_kind kind = is_marked || cell->field.length == 0 ? ISTI_CSV_TEXT : isti_csv_kind_of(cell->field);
    bool is_value = kind == ISTI_CSV_NUMBER || kind == ISTI_CSV_TRUTH;
    uint64_t column = (uint64_t)1 << isti_min(counts->fields, 63);
    counts->filled++;
    counts->through_last_filled = counts->fields + 1;
    counts->numbers += kind == ISTI_CSV_NUMBER;
    counts->texts |= kind == ISTI_CSV_TEXT ? column : 0;
    counts->values |= is_value ? column : 0;
    if (cell->quoted.text)
        return;
    char last = cell->field.text[cell->field.length - 1];
    counts->has_bare_field = true;
    counts->has_bare_value |= is_value;
    counts->is_misread |= last == '"' || (delimiter == ' ' && (last == ',' || last == ';'));
}

isti_csv_census isti_csv_take_census(isti_span line, char delimiter, bool quotes_mark_text) {
    isti_csv_census counts = {0};
    isti_csv_cursor cursor = {line, delimiter};
    for (isti_csv_cell cell; isti_csv_next_cell(&cursor, &cell); counts.fields++) {
        counts.quoted += cell.quoted.text != NULL;
        if (isti_csv_is_filled(&cell))
            count_filled(&cell, delimiter, quotes_mark_text, &counts);
    }
    counts.fault = cursor.fault;
    counts.is_misread |= cursor.fault != ISTI_CSV_SOUND;
    return counts;
}

bool isti_csv_has_no_cells(isti_span line, char delimiter) {
    if (!isti_csv_is_empty_row(line))
        return false;
    isti_csv_census counts = isti_csv_take_census(line, delimiter, false);
    bool is_stray = !delimiter && counts.has_bare_field; /* delimiters, in a table that has none */
    return (counts.filled == 0 || is_stray) && counts.fault != ISTI_CSV_OPEN_QUOTE;
}

bool isti_csv_is_kept_empty_row(isti_span line, char delimiter) {
    return isti_span_has_prefix(line, "\"") && isti_csv_take_census(line, delimiter, false).quoted == 1;
}
