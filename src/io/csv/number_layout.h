/* The layout of a CSV whose wanted columns have a number in every row. */
#ifndef ISTI_IO_CSV_NUMBER_LAYOUT_H
#define ISTI_IO_CSV_NUMBER_LAYOUT_H

#include "io/csv/layout.h"

/* As isti_csv_find_layout. */
ist_status isti_csv_find_numbers(isti_input *input, const isti_column_choice *choice, isti_csv_layout *layout,
                                 isti_span *first_row);

/* Whether the line is the header again, as it is where files were joined. */
bool isti_csv_repeats_header(const isti_csv_layout *layout, const isti_column_choice *choice, isti_span line);

/* The same for a header of pandas' numbers, which must be asked before the line is read as a row. */
static inline bool isti_csv_repeats_labels(const isti_csv_layout *layout, isti_span line) {
    if (!layout->has_labels_of_pandas)
        return false;
    isti_span_take_prefix(&line, "\xef\xbb\xbf");
    return isti_span_equals(line, (isti_span){layout->top.bytes, layout->top.length});
}

#endif
