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

/* One with the mesh's frame and no triangles yet. Null, with a message, if there is no memory. */
isti_tree *isti_tree_new(const ist_mesh *mesh);

/* Adds each triangle to the progress ISTI_TREE_PASSES times. */
#define ISTI_TREE_PASSES 2
ist_status isti_tree_build(const ist_mesh *mesh, uint32_t threads, isti_progress *progress, isti_tree **out);

/* A new tree with the links of `source`, for a mesh with the same triangles and other vertices. It adds to
 * the progress as a build does. */
ist_status isti_tree_refit(const isti_tree *source, const ist_mesh *mesh, uint32_t threads,
                           isti_progress *progress, isti_tree **out);

/* Null is ignored. */
void isti_tree_release(isti_tree *tree);

/* For a loop over the triangles, whose vertices may lie anywhere: it asks for those of a later one. */
IST_FN void isti_prefetch_corners(const ist_mesh *mesh, uint32_t triangle) {
    const uint32_t look_ahead = 16;
    if (mesh->triangle_count - triangle > look_ahead)
        for (int corner = 0; corner < 3; corner++)
            __builtin_prefetch(mesh->vertices[mesh->triangles[triangle + look_ahead][corner]]);
}

#endif
