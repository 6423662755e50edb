/* The value of a field, to and from the text of its cell. */
#ifndef ISTI_IO_CSV_VALUES_H
#define ISTI_IO_CSV_VALUES_H

#include "io/csv/fields.h"
#include "io/csv/number.h"
#include "io/table_writer.h"

/* The text in a char array, which ends at a NUL or with the array. */
static inline isti_span isti_csv_text_in(const isti_table_column *column, const void *value) {
    return (isti_span){value, strnlen(value, column->bytes)};
}

/* Returns the end of the cell. A floating-point number never looks like an integer, so that it reads back as
 * what it was. */
char *isti_csv_print_value(const isti_table_column *column, const void *value, char *text);

/* Stores a cell of the input's latest line, or fails if it does not fit. Threads may call it side by side. */
ist_status isti_csv_read_value(const isti_input *input, const isti_csv_marks *marks,
                               const isti_table_column *column, const isti_csv_cell *cell, void *value);

#endif
