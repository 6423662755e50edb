/* Reads rows of points, and their ids, from a CSV or .npy file. It reads a batch at a time, in memory that
 * does not grow with the file. */
#ifndef ISTI_IO_TABLE_READER_H
#define ISTI_IO_TABLE_READER_H

#include <isthmus/scalar.h>

#include "base/team.h"
#include "io/input.h"

#define ISTI_MAX_COORDINATES 6
#define ISTI_MAX_NAMINGS 24

/* One way to name a row's points. Each has alternative words in lower case, such as "start|begin", and one of
 * them stands before or after the axis in each of its columns' names. A word may be empty. */
typedef struct isti_naming {
    const char *words[ISTI_MAX_COORDINATES / 3];
    bool is_last_resort;   /* it gives way to the namings before it; two others are ambiguous together */
    const char *objection; /* null unless such columns mean something else: "which is a direction; ..." */
    const char *caution;   /* the same, where they only may */
} isti_naming;

typedef struct isti_wanted_columns {
    size_t points;              /* in a row; each is three coordinates */
    const isti_naming *namings; /* the first is the one that messages recommend */
    size_t naming_count;
    const char *lone_point_advice; /* for a table that has one point a row and needs more; or null */
    const char *choice;            /* the value of --columns, or null */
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

/* What the rows are given as: float32 if that holds the file's type, else float64. */
ISTI_API ist_scalar isti_table_reader_type(const isti_table_reader *reader);

ISTI_API bool isti_table_reader_has_ids(const isti_table_reader *reader);

/* Gives `warn` a line for each doubt about the table's top: what was skipped, and what the names suggest. */
ISTI_API void isti_table_reader_warn(const isti_table_reader *reader, ist_warning_function *warn,
                                     void *context);

typedef struct isti_table_batch {
    size_t count;
    const isti_span *ids; /* one a row, as the file spells it, until the next batch; null if there are none */
    bool is_last;
    uint64_t first_row;   /* in the table */
    uint64_t rows_so_far; /* to the end of this batch, and of those that the other ranks read with it */
} isti_table_batch;

/* Before the first read of a regular file: makes each read collective. The ranks then get batches that follow
 * each other in order of rank, of which some may be empty. A null team changes nothing. */
ISTI_API ist_status isti_table_reader_share(isti_table_reader *reader, ist_team *team);

/* Stores up to `capacity` adjacent rows. Some faults of a CSV show only at its end, so no row can be trusted
 * until the last batch is read. */
ISTI_API ist_status isti_table_reader_read(isti_table_reader *reader, size_t capacity, void *rows,
                                           isti_table_batch *batch);

/* The rows of the whole file: exact for an .npy, an estimate for a CSV, and 0 where nothing tells. */
ISTI_API uint64_t isti_table_reader_expected_rows(const isti_table_reader *reader);

#endif
