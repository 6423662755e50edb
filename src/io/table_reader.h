/* Reads rows of numbers from a CSV or .npy file, a batch at a time, in memory that does not grow with the
 * file.
 */
#ifndef ISTI_IO_TABLE_READER_H
#define ISTI_IO_TABLE_READER_H

#include <isthmus/scalar.h>

#include "io/input.h"

#define ISTI_MAX_WANTED_COLUMNS 8

/* One way to name the wanted columns in a CSV's header. Case and punctuation do not count. */
typedef struct isti_naming {
    const char *names[ISTI_MAX_WANTED_COLUMNS];
} isti_naming;

typedef struct isti_wanted_columns {
    size_t count;
    const isti_naming *namings; /* the first is the one that messages recommend */
    size_t naming_count;
} isti_wanted_columns;

typedef struct isti_table_reader isti_table_reader;

/* Refuses a file that begins as a workbook or an archive does, and says what to do with it. */
ist_status isti_table_refuse_packed(const isti_input *input, isti_span start);

/* Reads the header. The contents decide the format. A null path is standard input. The path and the columns
 * must outlive the reader. `threads` is the most to use; 0 chooses. */
ISTI_API ist_status isti_table_reader_open(const char *path, const isti_wanted_columns *wanted,
                                           uint32_t threads, isti_table_reader **out);

/* Null is ignored. */
ISTI_API void isti_table_reader_close(isti_table_reader *reader);

/* What the rows are given as: float32 if the file holds that, else float64. */
ISTI_API ist_scalar isti_table_reader_type(const isti_table_reader *reader);

/* Stores up to `capacity` adjacent rows; fewer only at the end. Some faults of a CSV show only there, so no
 * row can be trusted until the end is reached. */
ISTI_API ist_status isti_table_reader_read(isti_table_reader *reader, size_t capacity, void *rows,
                                           size_t *count);

/* The rows of the whole file: exact for an .npy, an estimate for a CSV, and 0 where nothing tells. */
ISTI_API uint64_t isti_table_reader_expected_rows(const isti_table_reader *reader);

#endif
