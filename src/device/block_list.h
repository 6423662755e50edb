/* Disjoint ranges of addresses, kept in order. It has no lock of its own. */
#ifndef ISTI_DEVICE_BLOCK_LIST_H
#define ISTI_DEVICE_BLOCK_LIST_H

#include <isthmus/device.h>

typedef struct isti_block {
    char *start;
    size_t bytes;
    ist_space space;
    bool is_registered; /* the memory is the user's */
    void *handle;       /* a driver's own name for it, where the list's owner needs one */
} isti_block;

/* All zeros is the empty list. */
typedef struct isti_block_list {
    isti_block *blocks;
    size_t count, capacity;
} isti_block_list;

ist_status isti_block_list_add(isti_block_list *list, isti_block block);

/* The block that holds `pointer`, or null. It is valid until the list changes. */
isti_block *isti_block_list_find(const isti_block_list *list, const void *pointer);

/* The same for some block that shares an address with a range, which is not empty. */
isti_block *isti_block_list_find_overlap(const isti_block_list *list, const char *start, size_t bytes);

/* `block` is a result of isti_block_list_find. */
void isti_block_list_remove(isti_block_list *list, isti_block *block);

#endif
