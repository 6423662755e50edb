/* An array that grows at its end. It grows in place where it can, and leaves its spare room untouched, so a
 * large one takes only the memory that it fills. */
#ifndef ISTI_GEOMETRY_FORMATS_LIST_H
#define ISTI_GEOMETRY_FORMATS_LIST_H

#include "base/internal.h"

/* All zeros is empty. free() releases the items. */
typedef struct isti_list {
    void *items;
    uint64_t count, capacity;
} isti_list;

/* Makes room for `count` more items, and returns the first; null, with a message, if there is no memory. */
void *isti_list_extend(isti_list *list, uint64_t count, size_t item_bytes);

ist_status isti_list_add(isti_list *list, const void *item, size_t item_bytes);

/* Gives the items away without the spare room, and leaves the list empty. */
void *isti_list_detach(isti_list *list, size_t item_bytes);

#endif
