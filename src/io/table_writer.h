/* Writes columns as a CSV, as an .npy with one field a column, or as points with attributes.
 *
 * The points are the float64 columns x, y and z, and a row in which they are not finite is left out. Points,
 * and an .npy with text, wait in the scratch folder until the commit. */
#ifndef ISTI_IO_TABLE_WRITER_H
#define ISTI_IO_TABLE_WRITER_H

#include <isthmus/descriptor.h>

#include "base/progress.h"
#include "io/output.h"
#include "io/span.h"

#define ISTI_MAX_WRITTEN_COLUMNS 24 /* but for a CSV */

typedef enum isti_table_format {
    ISTI_TABLE_CSV,
    ISTI_TABLE_TSV, /* a CSV in all but its tabs */
    ISTI_TABLE_NPY,
    ISTI_TABLE_PLY,
    ISTI_TABLE_VTP
} isti_table_format;

typedef enum isti_cell_type {
    ISTI_CELL_FLAG, /* a byte, 0 or 1 */
    ISTI_CELL_INT32,
    ISTI_CELL_INT64,
    ISTI_CELL_FLOAT64, /* in a CSV, NaN is an empty cell */
    ISTI_CELL_TEXT, /* an isti_span without NULs. Outside a CSV, what is not UTF-8 is read as Windows-1252. */
    ISTI_CELL_NAME, /* text too: an int32_t index into the column's names, or -1 for an empty one */
    ISTI_CELL_ITEM  /* as csv/values.h prints it; only in a CSV */
} isti_cell_type;

typedef struct isti_table_column {
    const char *name; /* outside a CSV, up to 32 letters, digits and underscores */
    isti_cell_type type;
    const void *data; /* where each batch's first value is */
    size_t stride;
    const ist_type *item;     /* of an ISTI_CELL_ITEM: a number, a bool, an id or a char */
    size_t bytes;             /* of that cell, which for text is the length of its array */
    const char *const *names; /* of an ISTI_CELL_NAME */
    uint32_t name_count;
    bool is_raw; /* in a CSV, text that a spreadsheet would run as a formula gets no apostrophe */
} isti_table_column;

static inline bool isti_table_is_points(isti_table_format format) {
    return format == ISTI_TABLE_PLY || format == ISTI_TABLE_VTP;
}

static inline bool isti_cell_is_text(isti_cell_type type) {
    return type == ISTI_CELL_TEXT || type == ISTI_CELL_NAME;
}

/* Of a number or an index. */
static inline size_t isti_cell_bytes(isti_cell_type type) {
    return type == ISTI_CELL_FLAG                              ? sizeof(uint8_t)
           : type == ISTI_CELL_INT32 || type == ISTI_CELL_NAME ? sizeof(int32_t)
                                                               : sizeof(int64_t);
}

static inline const void *isti_table_cell(const isti_table_column *column, size_t row) {
    return (const char *)column->data + row * column->stride;
}

static inline isti_span isti_table_text(const isti_table_column *column, const void *cell) {
    if (column->type == ISTI_CELL_TEXT)
        return *(const isti_span *)cell;
    int32_t index = *(const int32_t *)cell;
    const char *name = index < 0 ? "" : column->names[index];
    return (isti_span){name, strlen(name)};
}

typedef struct isti_table_writer isti_table_writer;

/* By the path's extension. A null path, or one with no extension, is a CSV. */
ISTI_API ist_status isti_table_format_of(const char *path, isti_table_format *out);

/* The output and the columns must outlive the writer. A column's `data`, `stride` and names may be set later,
 * and the first two may change between batches. Points without x, y and z give IST_INVALID_ARGUMENT.
 * `threads` is the most to use; 0 chooses. */
ISTI_API ist_status isti_table_writer_create(isti_output *output, isti_table_format format,
                                             const isti_table_column *columns, size_t column_count,
                                             uint32_t threads, isti_table_writer **out);

/* Null is ignored. */
ISTI_API void isti_table_writer_release(isti_table_writer *writer);

/* From now on, the rows of a CSV are added to `progress` as they are written. */
void isti_table_writer_watch(isti_table_writer *writer, isti_progress *progress);

/* Writes the first `count` values of every column. */
ISTI_API ist_status isti_table_writer_append(isti_table_writer *writer, size_t count);

/* With a shared output this is collective, and follows each round's rows, even if this rank has none. The
 * commit needs at least one round. */
ISTI_API ist_status isti_table_writer_end_round(isti_table_writer *writer);

/* Completes the table and commits the output. */
ISTI_API ist_status isti_table_writer_commit(isti_table_writer *writer);

#endif
