/* The fields of an .npy's records as a table's columns. Unlike npy_item.h it needs no type of ours for them,
 * so any that have a size may be among them. */
#ifndef ISTI_IO_NPY_FIELDS_H
#define ISTI_IO_NPY_FIELDS_H

#include "io/npy_descr.h"
#include "io/npy_header.h"

#define ISTI_NPY_MAX_ROW_BYTES ISTI_MAX_LINE_BYTES

typedef struct isti_npy_column {
    isti_npy_code
        code;        /* its `bytes` are those of the value, for Unicode too; no kind unless it is one value */
    uint64_t offset; /* in a row */
} isti_npy_column;

/* All zeros is empty. */
typedef struct isti_npy_fields {
    isti_npy_column *columns;
    size_t count, capacity;
    isti_text names; /* as a CSV's header */
    uint64_t row_bytes;
} isti_npy_fields;

/* A field of three numbers, such as `start`, gives the columns start_x, start_y and start_z. The fields of a
 * nested record are named so too. Messages name no file. Release the fields even after a failure. */
ist_status isti_npy_fields_list(const isti_npy_header *header, isti_npy_fields *fields);
void isti_npy_fields_release(isti_npy_fields *fields);

#endif
