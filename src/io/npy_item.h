/* The items of an .npy file that comes with no schema, as a type of ours. */
#ifndef ISTI_IO_NPY_ITEM_H
#define ISTI_IO_NPY_ITEM_H

#include "io/npy_header.h"
#include "record/moves.h"

typedef struct isti_npy_item {
    const ist_type *type; /* interned; one value for each item of the file */
    size_t stored_bytes;  /* of an item in the file */
    isti_moves moves;
} isti_npy_item;

/* Named fields give a record called `name`, which is laid out as a C struct; a nested one is called as its
 * field is. Strings of bytes give arrays of char, and named raw bytes arrays of uint8. An item that is such
 * an array gives a record of one field, `items`. What no type can hold is refused by its field's name, and
 * nothing is then interned. Release the item even after a failure. */
ist_status isti_npy_item_create(const isti_npy_header *header, const char *name, isti_npy_item *out);
void isti_npy_item_release(isti_npy_item *item);

/* Makes `count` adjacent values of the type from as many items of the file, whatever their byte order and
 * packing. Each bool becomes 0 or 1, and padding zero. Neither side need be aligned; they must not overlap.
 */
void isti_npy_item_unpack(const isti_npy_item *item, const void *stored, size_t count, void *values);

#endif
