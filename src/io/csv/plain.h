/* The quick way through a CSV: runs of plain rows, read on several threads.
 *
 * A plain row is one line of the header's width that cannot be a comment, and whose wanted fields tell
 * nothing new about the file, so rows can be read in any order. Any other line ends the run, and is left to
 * the reader, which alone skips lines and reports faults. */
#ifndef ISTI_IO_CSV_PLAIN_H
#define ISTI_IO_CSV_PLAIN_H

#include "io/csv/reader.h"

/* Hands over the plain rows that come next, and adds them to `count`, as far as `capacity`. */
ist_status isti_csv_walk_plain_rows(isti_csv_reader *reader, const isti_csv_sink *sink, size_t capacity,
                                    size_t *count);

#endif
