/* The header of NumPy's .npy format. */
#ifndef ISTI_IO_NPY_HEADER_H
#define ISTI_IO_NPY_HEADER_H

#include <isthmus/scalar.h>

#include "base/text.h"
#include "io/input.h"

#define ISTI_NPY_MAGIC "\x93NUMPY"
#define ISTI_NPY_MAX_DIMENSIONS 64
#define ISTI_NPY_START_BYTES 12 /* tell the length of a header, and no header is shorter */
#define ISTI_NPY_MAX_HEADER_BYTES (1 << 20)

typedef struct isti_npy_header {
    isti_span descr; /* the items' type as a Python literal, within the bytes that were parsed */
    bool is_utf8;    /* or else that is Latin-1 */
    ist_scalar type; /* 0 unless the items are plain numbers; io/npy_item.h reads the others */
    bool is_big_endian;
    bool is_fortran_order;
    size_t dimensions;
    uint64_t shape[ISTI_NPY_MAX_DIMENSIONS];
} isti_npy_header;

/* Reading, in any version of the format. The first two name no file in their messages. */

/* Gives the bytes before the data, from the first ISTI_NPY_START_BYTES of a file, or all of a shorter one. */
ist_status isti_npy_header_measure(isti_span start, size_t *header_bytes);

/* `bytes` begin with the magic, and hold the whole header at least. */
ist_status isti_npy_header_parse(isti_span bytes, isti_npy_header *header);

/* Stops at the data. `descr` lasts until the input's next call. */
ist_status isti_npy_header_read(isti_input *input, isti_npy_header *header);

/* The product of the shape. False if it passes 64 bits. */
bool isti_npy_header_count(const isti_npy_header *header, uint64_t *count);

/* Adds the shape as a tuple, whose first length is padded to `first_width`. */
void isti_npy_shape_write(const isti_npy_header *header, int first_width, isti_text *text);

/* An array in C order and in the machine's byte order. */
typedef struct isti_npy_array {
    const ist_type *item; /* storable; it need not be interned */
    size_t dimensions;    /* with those of `item_shape`, at most ISTI_NPY_MAX_DIMENSIONS */
    const uint64_t *shape;
    /* Null, or the `shape` of the field whose column this is. Its lengths follow the array's, but the last
     * of an array of char is the length of a string. */
    const uint32_t *item_shape;
} isti_npy_array;

/* Adds a header to `text`, in the oldest version that can hold it. Its length is a multiple of 64 that does
 * not depend on shape[0]. An id is its integer, and a range has the fields `begin` and `end`. A record whose
 * fields would pass ISTI_NPY_MAX_HEADER_BYTES is described as raw bytes. numpy.load reads a header of over
 * 10,000 bytes, which some 500 fields make, only if it is given a larger `max_header_size`. */
ist_status isti_npy_header_write(const isti_npy_array *array, isti_text *text);

/* The same from a terminated `descr` and a shape. */
ist_status isti_npy_header_print(const isti_npy_header *header, isti_text *text);

/* Fails with IST_BAD_DATA unless the header means what isti_npy_header_write would, or has raw bytes for a
 * record. It interns nothing. */
ist_status isti_npy_header_check(const isti_npy_header *header, const isti_npy_array *array);

#endif
