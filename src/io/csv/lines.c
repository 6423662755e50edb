#include "io/csv/lines.h"

#include "io/csv/census.h"
#include "io/csv/text.h"

static bool is_empty(const isti_csv_layout *layout, isti_span line) {
    if (isti_csv_is_rule(line, layout->delimiter))
        return true;
    if (!isti_csv_has_no_cells(line, layout->delimiter))
        return false;
    return !isti_csv_is_kept_empty_row(line, layout->delimiter) ||
           isti_csv_take_census(line, layout->delimiter, false).fields < layout->least_fields;
}

/* A row may begin with '#' too, if its first column holds text such as #ff0000. */
static bool is_comment(const isti_csv_layout *layout, isti_span line) {
    if (!isti_csv_is_comment(line))
        return false;
    isti_csv_census counts = isti_csv_take_census(line, layout->delimiter, false);
    bool fits = counts.fields >= layout->least_fields && counts.through_last_filled <= layout->most_fields;
    bool is_padded = counts.filled == 1 && counts.fields > 1 && !layout->survey.has_hashed_rows;
    bool is_remark = is_padded || isti_span_has_prefix(isti_csv_trim(line), "# ");
    return !fits || layout->survey.begins_with_value || (is_remark && counts.values == 0);
}

static bool repeats_header(const isti_csv_layout *layout, isti_span line) {
    bool has_mark = isti_span_take_prefix(&line, "\xef\xbb\xbf");
    return layout->header_line && (layout->survey.has_values || has_mark) &&
           isti_span_equals(line, layout->survey.top);
}

static isti_csv_role role_by_label(const isti_csv_layout *layout, ist_csv_totals totals, isti_span line) {
    isti_csv_cursor cursor = {line, layout->delimiter};
    isti_csv_cell label = {0};
    size_t position = 0;
    while (isti_csv_next_cell(&cursor, &label) && label.field.length == 0)
        position++;
    if (label.field.length == 0 || isti_is_digit(label.field.text[0]))
        return ISTI_CSV_ROW;
    bool is_total = layout->survey.has_values && isti_csv_is_total(label.field);
    bool is_misplaced =
        position == 0 && layout->survey.begins_with_value && isti_csv_kind_of(label.field) == ISTI_CSV_TEXT;
    if (!is_total && !is_misplaced)
        return ISTI_CSV_ROW;
    isti_csv_census counts = isti_csv_take_census(line, layout->delimiter, false);
    if (counts.fault != ISTI_CSV_SOUND ||
        (is_total ? counts.values == 0 : counts.filled > 1 || layout->least_fields < 2))
        return ISTI_CSV_ROW;
    if (totals == IST_CSV_TOTALS_SKIPPED || (is_total && is_misplaced))
        return ISTI_CSV_NO_ROW;
    bool is_marked_as_data = isti_csv_is_marked(&label, layout->delimiter) && counts.has_bare_value;
    return is_marked_as_data ? ISTI_CSV_ROW : ISTI_CSV_FOOTER;
}

bool isti_csv_is_labelled_total(const isti_csv_layout *layout, isti_span line) {
    isti_span label;
    return isti_csv_next_field(&(isti_csv_cursor){line, layout->delimiter}, &label) && label.length > 0 &&
           !isti_is_digit(label.text[0]) && isti_csv_is_total(label);
}

isti_csv_role isti_csv_role_of(const isti_csv_layout *layout, ist_csv_totals totals, isti_span line) {
    if (is_empty(layout, line) || is_comment(layout, line) || repeats_header(layout, line))
        return ISTI_CSV_NO_ROW;
    return totals == IST_CSV_TOTALS_KEPT ? ISTI_CSV_ROW : role_by_label(layout, totals, line);
}
