/* Chooses which binary nodes become wide ones, so that their boxes have the least total area, which is the
 * least expected number of visits. The method is the dynamic programme of Ylitie, Karras and Laine (2017). */
#ifndef ISTI_TREE_COLLAPSE_H
#define ISTI_TREE_COLLAPSE_H

#include "tree/tree.h"

/* What is chosen for one binary node. */
typedef struct isti_collapse {
    uint32_t left_slots; /* a hex digit for each number of slots, from the right */
    uint32_t wide_nodes; /* if it is itself a wide node: that one and those below */
} isti_collapse;

/* If the node may fill `slots` children of a wide one, from 1 to 8, this many go to its left child. With 0 it
 * fills just one, and is itself a wide node. */
static inline uint32_t isti_left_slots(isti_collapse choice, uint32_t slots) {
    return choice.left_slots >> 4 * (slots - 1) & 15;
}

/* Gives a choice for each node, to be released with free(). It adds nothing to the progress. */
ist_status isti_collapse_choose(const isti_tree *tree, uint32_t threads, isti_progress *progress,
                                isti_collapse **out);

#endif
