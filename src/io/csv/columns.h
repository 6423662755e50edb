/* The columns that a type has in a CSV, and where their cells lie in an array. */
#ifndef ISTI_IO_CSV_COLUMNS_H
#define ISTI_IO_CSV_COLUMNS_H

#include <isthmus/array.h>

#include "io/table_writer.h"

/* It starts as all zeros, and is to be released even after a failure. */
typedef struct isti_csv_columns {
    const ist_type *type;
    size_t count, text_count;
    isti_table_column columns[IST_TYPE_MAX_FIELDS];
    char *names[IST_TYPE_MAX_FIELDS];
    size_t offsets[IST_TYPE_MAX_FIELDS]; /* in a value of the type */
} isti_csv_columns;

/* Lists them in the order of the fields. A type that is no record has the one column "value". */
ist_status isti_csv_columns_list(const ist_type *type, isti_csv_columns *list);

/* Acquires an array of that type on the host, and points the columns to it. An overwrite zeroes the padding.
 */
ist_status isti_csv_columns_acquire(isti_csv_columns *list, ist_array *array, ist_access access,
                                    ist_stream *stream, ist_lease **out);

void isti_csv_columns_release(isti_csv_columns *list);

#endif
