/* The rows of a two-dimensional .npy array, as table_reader.h gives them. */
#ifndef ISTI_IO_NPY_READER_H
#define ISTI_IO_NPY_READER_H

#include "io/npy_header.h"

typedef struct isti_npy_reader {
    isti_input *input;
    isti_npy_header header;
    ist_scalar given_type;
    size_t columns;
    uint64_t data_offset; /* in Fortran order */
    uint64_t next_row;
} isti_npy_reader;

ist_status isti_npy_reader_begin(isti_input *input, size_t columns, isti_npy_reader *reader);
ist_status isti_npy_reader_read(isti_npy_reader *reader, size_t capacity, void *rows, size_t *count);

#endif
