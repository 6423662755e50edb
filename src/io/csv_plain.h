/* The quick way through a CSV: runs of plain rows, read on several threads.
 *
 * A plain row is one line of the header's width whose wanted fields are ordinary numbers, and does not begin
 * with
 * '#'. It tells nothing new about the file, so rows can be read in any order. Any other line ends the run,
 * and is left to the reader, which alone skips lines and reports faults. */
#ifndef ISTI_IO_CSV_PLAIN_H
#define ISTI_IO_CSV_PLAIN_H

#include "io/csv_reader.h"

/* Consumes the plain rows that come next. It adds them to `rows` and `count`, as far as `capacity`. */
ist_status isti_csv_read_plain_rows(isti_csv_reader *reader, size_t capacity, double *rows, size_t *count);

#endif
