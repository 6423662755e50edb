/* The rows of a CSV, as table_reader.h gives them. */
#ifndef ISTI_IO_CSV_READER_H
#define ISTI_IO_CSV_READER_H

#include "io/csv_layout.h"
#include "io/csv_number.h"

#define ISTI_CSV_LINES_AT_ONCE 16384

typedef struct isti_csv_reader {
    isti_input *input;
    const isti_wanted_columns *wanted;
    uint32_t threads;
    isti_csv_layout layout;
    isti_csv_marks marks;
    isti_span line; /* the input's latest, which is yet to be read; null at the end */
    isti_span lines[ISTI_CSV_LINES_AT_ONCE];
} isti_csv_reader;

/* `reader` starts as all zeros. */
ist_status isti_csv_reader_begin(isti_input *input, const isti_wanted_columns *wanted, uint32_t threads,
                                 isti_csv_reader *reader);

/* Adds rows, and counts them in `count`, until that reaches `capacity` or the file ends. */
ist_status isti_csv_reader_read(isti_csv_reader *reader, size_t capacity, double *rows, size_t *count);

#endif
