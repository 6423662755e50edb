/* The header of NumPy's .npy format. */
#ifndef ISTI_IO_NPY_HEADER_H
#define ISTI_IO_NPY_HEADER_H

#include <isthmus/scalar.h>

#include "io/input.h"

#define ISTI_NPY_MAGIC "\x93NUMPY"
#define ISTI_NPY_MAX_DIMENSIONS 64
#define ISTI_NPY_TYPE_BYTES 8

typedef struct isti_npy_header {
    ist_scalar type;
    bool is_big_endian;
    bool is_fortran_order;
    size_t dimensions;
    uint64_t shape[ISTI_NPY_MAX_DIMENSIONS];
} isti_npy_header;

/* Reads the header of an array of plain numbers, in any version of the format, and stops at the data. */
ist_status isti_npy_header_read(isti_input *input, isti_npy_header *header);

/* Writes NumPy's code for a type in the machine's byte order, such as "<f8". */
void isti_npy_type_code(ist_scalar type, char code[ISTI_NPY_TYPE_BYTES]);

/* Writes the header of a vector of `count` items, whose type is the Python literal `descr`, and returns its
 * length. That does not depend on the count, and is less than the literal's plus ISTI_NPY_HEADER_OVERHEAD. */
#define ISTI_NPY_HEADER_OVERHEAD 192
size_t isti_npy_header_print(const char *descr, uint64_t count, char *header);

#endif
