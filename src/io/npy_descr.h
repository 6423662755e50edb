/* NumPy's descriptions of types: a code such as '<f8', or a list of fields. */
#ifndef ISTI_IO_NPY_DESCR_H
#define ISTI_IO_NPY_DESCR_H

#include <isthmus/descriptor.h>

#include "base/text.h"
#include "io/npy_header.h"

typedef struct isti_npy_code {
    char kind; /* such as 'f', 'b' or 'S' */
    uint64_t bytes;
    bool is_big_endian;
    ist_scalar scalar; /* 0 unless it is one of our numbers */
} isti_npy_code;

/* Reads a byte order, a letter and a size. All zeros if the text is anything else. */
isti_npy_code isti_npy_code_parse(isti_span text);

/* Pieces of a field's tuple, which is a name, a description and perhaps a shape. The first takes the name,
 * any title before it, and the comma; the second takes all that follows the description. False if it is
 * damaged. */
bool isti_npy_take_field_name(isti_span *text, isti_span *name);
bool isti_npy_take_field_end(isti_span *text, uint64_t shape[ISTI_NPY_MAX_DIMENSIONS], size_t *dimensions);

ist_status isti_npy_refuse_damaged_type(void);
ist_status isti_npy_refuse_field_name(isti_span name);

/* Adds the description of a storable type, which need not be interned. `shape` is a field's or null, and
 * `*rank` becomes the number of its lengths that the description leaves to the caller. A record whose fields
 * would take more than `most_bytes` is described as raw bytes. */
ist_status isti_npy_descr_write(const ist_type *type, const uint32_t *shape, size_t most_bytes,
                                isti_text *text, size_t *rank);

/* Whether a description means what one of the above does. */
bool isti_npy_descr_matches(isti_span given, bool is_utf8, isti_span written);

#endif
