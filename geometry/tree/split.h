/* Divides a run of leaves in two. */
#ifndef ISTI_TREE_SPLIT_H
#define ISTI_TREE_SPLIT_H

#include "tree/tree.h"

/* The box around `count` leaves, with no link. */
isti_child isti_leaves_box(const isti_child *leaves, uint32_t count);

/* Reorders two or more leaves, and returns how many belong to the first part. Neither part is empty or has
 * more than `most` leaves, which must be at least half of them. */
uint32_t isti_leaves_split(isti_child *leaves, uint32_t count, uint32_t most);

#endif
