#include "io/csv/role_margins.h"

#include "io/csv/census.h"
#include "io/csv/text.h"
#include "io/utf8.h"

static ist_status start_again(isti_input *input) {
    IST_TRY(isti_input_rewind(input));
    return isti_input_begin_text(input);
}

static bool may_be_row(isti_span line, const isti_csv_layout *layout) {
    if (isti_csv_is_comment(line) || isti_csv_has_no_cells(line, layout->delimiter) ||
        isti_csv_is_rule(line, layout->delimiter))
        return false;
    isti_csv_census has = isti_csv_take_census(line, layout->delimiter, false);
    bool has_only_a_key_as_text = __builtin_popcountll(has.texts) <= 1;
    return has_only_a_key_as_text &&
           (has.fields >= layout->least_fields || (has.numbers > 0 && layout->delimiter != ' '));
}

ist_status isti_check_titles(isti_input *input, const isti_csv_layout *layout) {
    IST_TRY(start_again(input));
    while (input->line + 1 < layout->survey.rows_line) {
        isti_span line = {0};
        IST_TRY(isti_input_line(input, &line));
        if (!line.text)
            break;
        if (may_be_row(line, layout))
            return isti_input_fail(
                input,
                "'%.*s' may be a title, or a row that lacks its values; fill it in, remove "
                "it, or add a header below it",
                ISTI_QUOTE(line));
    }
    return IST_OK;
}

/* What a line has in the wanted columns. */
typedef struct wanted_cells {
    bool has_key, has_unit, has_other;
    const isti_unit *units[ISTI_MAX_ROLES];
} wanted_cells;

static void note_cell(isti_span field, size_t column, wanted_cells *cells) {
    if (isti_csv_is_missing(field))
        return;
    if (column == 0) {
        cells->has_key = !strchr("([", field.text[0]);
        return;
    }
    cells->units[column] = isti_unit_spelled(field);
    cells->has_unit |= cells->units[column] != NULL;
    cells->has_other |= cells->units[column] == NULL;
}

static ist_status read_cells(isti_span line, const isti_csv_layout *layout, wanted_cells *cells) {
    isti_text converted = {0};
    ist_status status = isti_make_utf8(&line, &converted);
    isti_csv_cursor cursor = {isti_csv_uncomment(line), layout->delimiter};
    /* Between blanks an empty cell leaves no trace, so a short line lacks the key's. */
    size_t position = layout->delimiter == ' ' && layout->positions[0] == 0 &&
                      isti_csv_take_census(cursor.rest, ' ', false).fields < layout->least_fields;
    for (isti_span field; status == IST_OK && isti_csv_next_field(&cursor, &field); position++)
        for (size_t column = 0; column < layout->columns.count; column++)
            if (layout->positions[column] == position)
                note_cell(field, column, cells);
    isti_text_release(&converted);
    return status;
}

ist_status isti_read_row_of_units(isti_input *input, isti_csv_layout *layout,
                                  const isti_unit *units[ISTI_MAX_ROLES]) {
    isti_csv_survey *survey = &layout->survey;
    IST_TRY(start_again(input));
    for (uint64_t next = survey->top_line + isti_csv_count_lines(survey->top);; next++) {
        isti_span line = {0};
        IST_TRY(isti_csv_go_to_line(input, next, &line));
        if (!line.text)
            return IST_OK;
        if (isti_csv_has_no_cells(line, layout->delimiter) || isti_csv_is_rule(line, layout->delimiter))
            continue;
        wanted_cells cells = {0};
        IST_TRY(read_cells(line, layout, &cells));
        bool is_comment = isti_csv_is_comment(line), was_passed = !is_comment && next < survey->rows_line;
        if (cells.has_unit && (was_passed || !cells.has_other)) {
            memcpy(units, cells.units, sizeof cells.units);
            survey->rows_line = next < survey->rows_line ? survey->rows_line : next + 1;
            return IST_OK;
        }
        /* "A,-,-,-" is a row, although a dash may stand for a pure number's unit. */
        if (was_passed && cells.has_key && !cells.has_other)
            survey->rows_line = next;
        if (!is_comment)
            return IST_OK;
    }
}
