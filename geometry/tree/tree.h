/* A mesh's binary tree of boxes, on the host. The trees that devices walk are derived from it. */
#ifndef ISTI_TREE_TREE_H
#define ISTI_TREE_TREE_H

#include "base/progress.h"
#include "mesh.h"
#include "tree/planes.h"

#include <math.h>

typedef struct isti_node {
    isti_child children[2];
} isti_node;

/* Each leaf is one triangle. A node is followed by the nodes below its left child, and then by those below
 * its right. So the root, if it is a node, is the first. */
typedef struct isti_tree {
    isti_frame frame; /* it has no bias, and its scale is a power of two */
    isti_child root;
    isti_node *nodes;
    uint32_t node_count;
} isti_tree;

/* Adds each triangle to the progress ISTI_TREE_PASSES times. */
#define ISTI_TREE_PASSES 2
ist_status isti_tree_build(const ist_mesh *mesh, uint32_t threads, isti_progress *progress, isti_tree **out);

/* A new tree with the links of `source`, for a mesh with the same triangles and other vertices. It adds to
 * the progress as a build does. */
ist_status isti_tree_refit(const isti_tree *source, const ist_mesh *mesh, uint32_t threads,
                           isti_progress *progress, isti_tree **out);

/* Null is ignored. */
void isti_tree_release(isti_tree *tree);

/* The box around a node's children, linked to the node. */
static inline isti_child isti_node_box(const isti_node *nodes, int32_t node) {
    const isti_child *children = nodes[node].children;
    isti_child box = {.link = node};
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] = ist_minf(children[0].low[axis], children[1].low[axis]);
        box.high[axis] = ist_maxf(children[0].high[axis], children[1].high[axis]);
    }
    return box;
}

#endif
