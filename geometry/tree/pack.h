/* Lays out a tree and its triangles as search/layout.h describes, on up to isti_thread_count(threads)
 * threads. */
#ifndef ISTI_TREE_PACK_H
#define ISTI_TREE_PACK_H

#include "tree/tree.h"

/* Chooses the kind of node and its frame. The view has no nodes yet. */
isti_tree_view isti_nodes_plan(const isti_tree *tree, uint32_t threads);
size_t isti_nodes_quads(uint32_t node_count, const isti_tree_view *plan);
void isti_nodes_pack(const isti_tree *tree, const isti_tree_view *plan, uint32_t threads, ist_quad *quads);

/* Chooses floats if they hold every corner exactly. The view has no quads yet. */
isti_triangle_view isti_triangles_plan(const ist_mesh *mesh, uint32_t threads);
size_t isti_triangles_quads(uint32_t triangle_count, isti_triangle_view plan);
void isti_triangles_pack(const ist_mesh *mesh, isti_triangle_view plan, uint32_t threads, ist_quad *quads);

/* The header's block, and those that the nodes and the triangles fill. */
size_t isti_count_blocks(uint32_t triangle_count, const isti_mesh_header *header);

#endif
