/* Writes columns as a CSV, or as an .npy with one field a column. */
#ifndef ISTI_IO_TABLE_WRITER_H
#define ISTI_IO_TABLE_WRITER_H

#include <isthmus/descriptor.h>

#include "io/output.h"

#define ISTI_MAX_WRITTEN_COLUMNS 16 /* of an .npy */

typedef enum isti_table_format {
    ISTI_TABLE_CSV,
    ISTI_TABLE_NPY
} isti_table_format;

typedef enum isti_cell_type {
    ISTI_CELL_FLAG, /* a byte, 0 or 1 */
    ISTI_CELL_INT32,
    ISTI_CELL_INT64,
    ISTI_CELL_FLOAT64, /* in a CSV, NaN is an empty cell */
    ISTI_CELL_ITEM     /* as csv/values.h prints it; only in a CSV */
} isti_cell_type;

typedef struct isti_table_column {
    const char *name; /* in an .npy, up to 32 letters, digits and underscores */
    isti_cell_type type;
    const void *data; /* where each batch's first value is */
    size_t stride;
    const ist_type *item; /* of an ISTI_CELL_ITEM: a number, a bool, an id or a char */
    size_t bytes;         /* of that cell, which for text is the length of its array */
} isti_table_column;

typedef struct isti_table_writer isti_table_writer;

/* By the path's extension. A null path, or one with no extension, is a CSV. */
ISTI_API ist_status isti_table_format_of(const char *path, isti_table_format *out);

/* The output and the columns must outlive the writer. `threads` is the most to use; 0 chooses. */
ISTI_API ist_status isti_table_writer_create(isti_output *output, isti_table_format format,
                                             const isti_table_column *columns, size_t column_count,
                                             uint32_t threads, isti_table_writer **out);

/* Null is ignored. */
ISTI_API void isti_table_writer_release(isti_table_writer *writer);

/* Writes the first `count` values of every column. */
ISTI_API ist_status isti_table_writer_append(isti_table_writer *writer, size_t count);

/* Completes the table and commits the output. */
ISTI_API ist_status isti_table_writer_commit(isti_table_writer *writer);

#endif
