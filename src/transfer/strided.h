#ifndef ISTI_TRANSFER_STRIDED_H
#define ISTI_TRANSFER_STRIDED_H

#include <isthmus/pipeline.h>

/* The items from `first` on. Strides are true ones here: 0 does not stand for adjacent items. */
static inline ist_strided isti_strided_from(ist_strided items, uint64_t first) {
    if (items.data)
        items.data = (char *)items.data + (ptrdiff_t)first * items.stride;
    return items;
}

/* Copies items between arrays that the host can touch, of any alignment, and leaves the bytes between them.
 */
void isti_strided_copy(ist_strided source, size_t count, size_t item_bytes, ist_strided destination);

#endif
