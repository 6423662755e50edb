#include "io/csv/number_top.h"

#include "base/checked.h"
#include "io/csv/census.h"
#include "io/csv/dialects.h"

#include <stdio.h>

isti_span isti_csv_top_of(const isti_csv_layout *layout) {
    return (isti_span){isti_text_string(&layout->top), layout->top.length};
}

ist_status isti_csv_keep_as_top(isti_span line, isti_csv_layout *layout) {
    isti_text_cut(&layout->top, 0);
    isti_text_add(&layout->top, line.text, line.length);
    return isti_text_check(&layout->top, "a file's header");
}

void isti_csv_note_skipped(const isti_input *input, isti_span line, const char *taken_for,
                           isti_csv_skipped *skipped) {
    if (skipped->count++ > 0)
        return;
    skipped->first_line = input->line;
    skipped->taken_for = taken_for;
    snprintf(skipped->first_text, sizeof skipped->first_text, "%.*s", ISTI_QUOTE(line));
}

ist_status isti_csv_adopt_columns(isti_input *input, const isti_found_columns *columns, uint64_t header_line,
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

ist_status isti_csv_next_filled_line(isti_input *input, isti_span *line) {
    do
        IST_TRY(isti_input_line(input, line));
    while (line->text && (isti_csv_is_whole_empty_row(*line) || isti_csv_is_rule(*line, ' ')));
    return IST_OK;
}

bool isti_csv_take_units(const isti_input *input, isti_span line, size_t count, isti_csv_header *header,
                         isti_csv_layout *layout) {
    if (!isti_csv_may_be_units(line, header->delimiter))
        return false;
    bool is_sure = false, has_text = false;
    isti_csv_cursor cursor = {line, header->delimiter};
    size_t position = 0;
    for (isti_span field; isti_csv_next_field(&cursor, &field); position++) {
        bool is_unit = isti_csv_is_unit(field);
        has_text |= field.length > 0 && !is_unit;
        is_sure |= isti_word_is(field, "unit") || isti_word_is(field, "units");
        for (size_t i = 0; is_unit && !isti_span_is(field, "-") && i < count; i++)
            if (header->columns.positions[i] == position) {
                is_sure = true;
                header->columns.units[i] = isti_csv_unit_of_coordinate(field);
            }
    }
    if (!is_sure && !has_text)
        isti_csv_note_skipped(input, line, "a row of units", &layout->skipped);
    return is_sure || !has_text;
}

ist_status isti_csv_allow_for_row_names(const isti_column_choice *choice, isti_span row,
                                        isti_csv_header *header, isti_csv_layout *layout) {
    isti_csv_census counts = isti_csv_take_census(row, header->delimiter, false);
    bool may_be_text = choice->coordinates == ISTI_BY_NUMBER;
    for (size_t i = 0; i < choice->count; i++)
        may_be_text |= header->columns.positions[i] == 0;
    layout->has_row_names =
        counts.has_bare_value && counts.through_last_filled == counts.fields &&
        isti_csv_lacks_name_of_rows(isti_csv_top_of(layout), row, header->delimiter, may_be_text);
    if (!layout->has_row_names)
        return IST_OK;
    isti_text names = {0};
    isti_text_print(&names, "\"\"%c%s", header->delimiter, layout->top.bytes);
    ist_status status = isti_text_check(&names, "a file's header");
    if (status == IST_OK)
        isti_find_columns((isti_span){names.bytes, names.length}, header->delimiter, choice,
                          &header->columns);
    isti_text_release(&names);
    return status;
}

char isti_csv_delimiter_of_pandas(isti_span line) {
    for (const char *delimiter = ISTI_CSV_DELIMITERS; *delimiter; delimiter++)
        if (isti_csv_labels_of_pandas(line, *delimiter).index_fields > 0)
            return *delimiter;
    return '\0';
}

ist_status isti_csv_begin_below_labels(isti_input *input, const isti_column_choice *choice,
                                       isti_csv_layout *layout, isti_span *row) {
    layout->delimiter = isti_csv_delimiter_of_pandas(*row);
    layout->has_labels_of_pandas = true;
    layout->skipped.count = 0;
    isti_csv_labels labels = isti_csv_labels_of_pandas(*row, layout->delimiter);
    const size_t fields = labels.index_fields + labels.count;
    isti_column_choice numbered = *choice;
    if (choice->coordinates == ISTI_BY_USUAL_NAME) {
        size_t count = 0;
        for (size_t position = labels.index_fields; position < fields; position++)
            if (choice->id != ISTI_BY_NUMBER || choice->positions[choice->count] != position)
                numbered.positions[isti_min(count++, choice->count - 1)] = position;
        if (count != choice->count)
            return isti_input_fail(
                input, "the header is pandas' index and %zu unnamed columns, but %zu are needed; %s", count,
                choice->count,
                count == 3 && choice->wanted->lone_point_advice
                    ? choice->wanted->lone_point_advice
                    : "--columns chooses by number, and the index is column 1");
        numbered.coordinates = ISTI_BY_NUMBER;
    }
    isti_found_columns columns;
    isti_take_columns_in_order(&numbered, &columns);
    if (!columns.objection[0])
        isti_find_columns(*row, layout->delimiter, &numbered, &columns);
    IST_TRY(isti_csv_adopt_columns(input, &columns, input->line, layout));
    IST_TRY(isti_csv_keep_as_top(*row, layout));
    return isti_csv_next_filled_line(input, row);
}
