/* The tree with up to eight children a node, which a CPU tests at once. */
#ifndef ISTI_TREE_WIDE_H
#define ISTI_TREE_WIDE_H

#include "tree/tree.h"

enum {
    ISTI_WIDTH = 8
};

/* An unused child has a box that nothing meets. */
typedef struct isti_wide_node {
    _Alignas(64) float planes[3][2][ISTI_WIDTH]; /* by axis, then low or high */
    int32_t links[ISTI_WIDTH];
    /* The children from far to near, a hex digit each from the right, for each octant of directions. An
     * octant has a bit for each axis along which it falls. */
    uint32_t orders[8];
} isti_wide_node;

/* It is no deeper than the binary tree, and has the same frame. */
typedef struct isti_wide_tree {
    isti_wide_node *nodes; /* to be released with free() */
    isti_frame frame;
    int32_t root;
    uint32_t node_count;
} isti_wide_tree;

/* It adds nothing to the progress, but can be cancelled. */
ist_status isti_wide_tree_build(const isti_tree *tree, uint32_t threads, isti_progress *progress,
                                isti_wide_tree *out);

#endif
