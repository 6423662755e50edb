/* A subtree that is yet to be built from the top down. One of n leaves has n - 1 nodes, so its place is known
 * as soon as its parent is cut, and threads need no lock.
 *
 * A cut copies the leaves. They go back and forth between the part's share of a spare array and its own
 * nodes, which are set only from the bottom up. */
#ifndef ISTI_TREE_PART_H
#define ISTI_TREE_PART_H

#include "tree/split.h"

typedef struct isti_part {
    isti_box centres; /* the box around those of its leaves; kept only while threads share the cuts */
    isti_child *leaves;
    isti_child *spare;
    isti_child *top; /* gets the part's box and link */
    uint32_t count;
    uint32_t levels; /* that its nodes may take */
    int32_t first_node;
} isti_part;

/* The most leaves that either half has levels for. */
static inline uint32_t isti_part_most(const isti_part *part) {
    return part->levels <= 32 ? 1u << (part->levels - 1) : UINT32_MAX;
}

/* Says where the halves' leaves must go. */
static inline void isti_part_divide(const isti_part *part, uint32_t left_count, isti_node *nodes,
                                    isti_part *halves) {
    for (int side = 0; side < 2; side++) {
        isti_part *half = &halves[side];
        half->count = side ? part->count - left_count : left_count;
        half->levels = part->levels - 1;
        half->first_node = part->first_node + (side ? (int32_t)left_count : 1);
        half->top = &nodes[part->first_node].children[side];
        half->spare = part->spare + (side ? left_count : 0);
        isti_child *among_nodes = half->count == 1 ? half->top : (isti_child *)(nodes + half->first_node);
        half->leaves = part->leaves == part->spare ? among_nodes : half->spare;
    }
}

/* Builds it on this thread, and adds its leaves to the progress. A cancellation leaves nodes unset. */
void isti_part_build(const isti_part *part, isti_node *nodes, isti_progress *progress);

#endif
