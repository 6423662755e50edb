/* The rows of an .npy array of numbers or of records, as table_reader.h gives them. */
#ifndef ISTI_IO_NPY_READER_H
#define ISTI_IO_NPY_READER_H

#include "io/npy_fields.h"
#include "io/tables/ids.h"
#include "io/tables/names.h"

typedef struct isti_npy_reader {
    isti_input *input;
    isti_npy_header header;
    ist_scalar given_type;
    size_t count; /* of the coordinates */
    isti_found_columns found;
    /* The id follows the coordinates. Stored by columns, one begins at its offset times the rows. */
    isti_npy_column columns[ISTI_MAX_COORDINATES + 1];
    uint64_t row_bytes;
    bool is_by_columns;
    bool is_as_given;     /* the file's rows need no conversion */
    uint64_t data_offset; /* in a regular file */
    uint64_t next_row;
} isti_npy_reader;

ist_status isti_npy_reader_begin(isti_input *input, const isti_column_choice *choice,
                                 isti_npy_reader *reader);
ist_status isti_npy_reader_read(isti_npy_reader *reader, size_t capacity, void *rows, isti_ids *ids,
                                size_t *count);

/* As many rows, up to `capacity`, as a read is sure to give. */
size_t isti_npy_reader_sure_rows(const isti_npy_reader *reader, size_t capacity);

/* Goes to `count` rows of a regular file, which are all that the next read may ask for. */
ist_status isti_npy_reader_select(isti_npy_reader *reader, uint64_t first, uint64_t count);

#endif
