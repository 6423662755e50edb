/* A mesh made ready for queries on one device. */
#ifndef ISTI_GEOMETRY_PLACEMENT_H
#define ISTI_GEOMETRY_PLACEMENT_H

#include "passes.h"
#include "tree/wide.h"

#include <isthmus/vector.h>

/* It lives as long as its mesh and those that inherit it, and but for `solids` it never changes. */
typedef struct isti_placement {
    struct isti_placement *next; /* of its own mesh */
    atomic_size_t extra_owners;
    ist_device *device;
    ist_resource *resource; /* the device's default */
    ist_vector *blocks;     /* the header, the binary nodes if there are any, and the triangles */
    ist_vector *solids;     /* made on first use, under the mesh's lock */
    isti_triangle_view triangles;
    bool is_wide; /* the AVX2 walk answers with `wide`; otherwise `passes` do */
    isti_wide_tree wide;
    isti_passes passes;
    ist_tree_builder builder; /* of the links */
    bool is_refitted;
    bool is_made_on_device;              /* otherwise it is derived from the mesh's `tree` */
    const struct isti_placement *source; /* the inherited one that the device refitted, or null */
} isti_placement;

/* The host's copy, with the device's addresses. */
static inline isti_mesh_header isti_placement_header(const isti_placement *placement) {
    return (isti_mesh_header){placement->passes.tree, placement->triangles,
                              (uint64_t)(placement->triangles.quads - placement->passes.tree.nodes)};
}

/* "auto", except that a GPU that cannot run the kernels gives way to the CPU, unless the user named it. */
ist_status isti_default_device(ist_device **out);

/* The device that the mesh's preference led to, else its holder, else null. */
ist_device *isti_mesh_home(ist_mesh *mesh);

/* Finds the placement, or makes it. */
ist_status isti_mesh_place(ist_mesh *mesh, ist_device *device, const ist_mesh_prepare_options *options,
                           const isti_placement **out);

/* The same with default options, where a null device chooses as ist_mesh_prepare does. */
ist_status isti_mesh_prepare(ist_mesh *mesh, ist_device *device, const isti_placement **out);

/* The same for the placement that ist_mesh_ref gives, which is never wide. */
ist_status isti_mesh_prepare_for_kernels(ist_mesh *mesh, ist_device *device, const isti_placement **out);

/* Gives the device's copy of what isti_mesh_solids gave, or null for a mesh of one surface. */
ist_status isti_placement_solids(ist_mesh *mesh, const isti_placement *placement, const uint32_t *solid_of,
                                 const uint32_t **out);

/* Gives a new mesh the preference of one with the same faces and, if it `takes_trees`, the links of its
 * trees. */
ist_status isti_mesh_inherit(ist_mesh *source, bool takes_trees, ist_mesh *mesh);

/* Releases the mesh's tree and all its placements. */
void isti_mesh_unplace(ist_mesh *mesh);

#endif
