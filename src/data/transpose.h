/* Converting between an array of records and their columns, in any two spaces. */
#ifndef ISTI_DATA_TRANSPOSE_H
#define ISTI_DATA_TRANSPOSE_H

#include "data/storage.h"

typedef struct isti_transposition {
    const ist_type *row; /* interned */
    /* The columns lie from `offset` on, as column.h places them. */
    const isti_storage *storage;
    size_t offset;
    uint64_t capacity;
    /* `count` rows from `first` on go with as many records. */
    uint64_t first, count;
    char *records;
    ist_space space;
    bool is_to_records; /* which get zeros between their fields */
} isti_transposition;

/* Reads or writes the records as ist_copy would. The stream is one that isti_storage_choose_stream gave. */
ist_status isti_transpose(isti_transposition work, ist_stream *stream);

#endif
