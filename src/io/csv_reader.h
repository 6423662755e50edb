/* The rows of a CSV, as table_reader.h gives them. */
#ifndef ISTI_IO_CSV_READER_H
#define ISTI_IO_CSV_READER_H

#include "io/csv_layout.h"
#include "io/csv_number.h"

typedef struct isti_csv_reader {
    isti_input *input;
    const isti_wanted_columns *wanted;
    isti_csv_layout layout;
    isti_csv_marks marks;
    isti_span line; /* the input's latest, which is yet to be read; null at the end */
} isti_csv_reader;

ist_status isti_csv_reader_begin(isti_input *input, const isti_wanted_columns *wanted,
                                 isti_csv_reader *reader);

/* Adds rows, and counts them in `count`, until that reaches `capacity` or the file ends. */
ist_status isti_csv_reader_read(isti_csv_reader *reader, size_t capacity, double *rows, size_t *count);

#endif
