/* Divides a tree for work from the leaves up: first its branches, on many threads, then the few nodes above
 * them. A branch is a largest subtree of at most ISTI_BRANCH_NODES nodes, and may be a single leaf. */
#ifndef ISTI_TREE_BRANCHES_H
#define ISTI_TREE_BRANCHES_H

#include "tree/tree.h"

enum {
    ISTI_BRANCH_NODES = 2048
};

/* Its nodes follow each other from `link` on. */
typedef struct isti_subtree {
    int32_t link;
    uint32_t node_count;
} isti_subtree;

static inline isti_subtree isti_whole_tree(const isti_tree *tree) {
    return (isti_subtree){tree->root.link, tree->node_count};
}

static inline bool isti_is_branch(isti_subtree part) {
    return part.node_count <= ISTI_BRANCH_NODES;
}

/* `side` is 0 or 1, and the parent has a node. */
isti_subtree isti_subtree_child(const isti_tree *tree, isti_subtree parent, int side);

/* The branches from left to right, to be released with free(). It fails as isti_new does. */
isti_subtree *isti_tree_branches(const isti_tree *tree, uint32_t *count);

#endif
