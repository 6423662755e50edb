/* The steps through the top of a table of numbers that are the same however its columns were chosen. */
#ifndef ISTI_IO_CSV_NUMBER_TOP_H
#define ISTI_IO_CSV_NUMBER_TOP_H

#include "io/csv/layout.h"

/* A line read as a header, by the delimiter that fits it best. */
typedef struct isti_csv_header {
    isti_found_columns columns;
    char delimiter;
    uint64_t line;
    bool is_comment;
} isti_csv_header;

isti_span isti_csv_top_of(const isti_csv_layout *layout);

ist_status isti_csv_keep_as_top(isti_span line, isti_csv_layout *layout);

void isti_csv_note_skipped(const isti_input *input, isti_span line, const char *taken_for,
                           isti_csv_skipped *skipped);

/* `header_line` is 0 if the columns have no header. */
ist_status isti_csv_adopt_columns(isti_input *input, const isti_found_columns *columns, uint64_t header_line,
                                  isti_csv_layout *layout);

ist_status isti_csv_next_filled_line(isti_input *input, isti_span *line);

/* Whether a line below the header is a row of units, which the columns then get. A row whose coordinates are
 * missing has dashes too, and its id may be a word such as M. So one with no unit for a coordinate is a row
 * if it has other text, and else in doubt. */
bool isti_csv_take_units(const isti_input *input, isti_span line, size_t count, isti_csv_header *header,
                         isti_csv_layout *layout);

/* If the header in the layout's `top` has no field for R's row names, this finds its columns again with one.
 * R never quotes a number, and a delimiter at the row's end makes no field. */
ist_status isti_csv_allow_for_row_names(const isti_column_choice *choice, isti_span row,
                                        isti_csv_header *header, isti_csv_layout *layout);

/* The delimiter by which the line is the header of pandas' index and unnamed columns, or 0. */
char isti_csv_delimiter_of_pandas(isti_span line);

/* `row` begins as that header. Unless they were chosen, the coordinates are the columns after the index. */
ist_status isti_csv_begin_below_labels(isti_input *input, const isti_column_choice *choice,
                                       isti_csv_layout *layout, isti_span *row);

#endif
