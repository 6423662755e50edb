/* Gets a mesh its tree, on the host or on a device: built afresh, or refitted from an earlier mesh's. */
#ifndef ISTI_GEOMETRY_MESH_TREES_H
#define ISTI_GEOMETRY_MESH_TREES_H

#include "radix/radix.h"
#include "tree/tree.h"

/* The host's tree as it was first built, which the meshes of a series of refits share. */
typedef struct isti_first_tree {
    atomic_size_t extra_owners;
    isti_tree *tree;
} isti_first_tree;

/* Sets the mesh's `tree`, unless it has one. The caller holds its `making`. */
ist_status isti_mesh_make_host_tree(ist_mesh *mesh, uint32_t threads, isti_progress *progress);

static inline bool isti_host_tree_is_refitted(const ist_mesh *mesh) {
    return mesh->tree != mesh->first_tree->tree;
}

/* Releases the mesh's `tree`, and its share of the first. */
void isti_mesh_release_host_tree(ist_mesh *mesh);

/* Builds a radix tree, or refits `source` unless that is null. The same arguments give the same bytes. */
ist_status isti_mesh_make_device_tree(const ist_mesh *mesh, ist_device *device,
                                      const isti_mesh_header *source, isti_device_tree *out);

#endif
