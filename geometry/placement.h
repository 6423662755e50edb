/* A mesh made ready for queries on one device. */
#ifndef ISTI_GEOMETRY_PLACEMENT_H
#define ISTI_GEOMETRY_PLACEMENT_H

#include "passes.h"
#include "tree/wide.h"

#include <isthmus/resource.h>

/* It never changes, and lives as long as its mesh. */
typedef struct isti_placement {
    struct isti_placement *next;
    ist_device *device;
    ist_resource *resource; /* the device's default */
    ist_quad *quads;        /* the binary nodes, if there are any, then the triangles */
    size_t bytes;
    isti_triangle_view triangles;
    bool is_wide; /* the AVX2 walk answers with `wide`; otherwise `passes` do */
    isti_wide_tree wide;
    isti_passes passes;
} isti_placement;

/* "auto", except that a GPU that cannot run the kernels gives way to the CPU, unless the user named it. */
ist_status isti_default_device(ist_device **out);

/* The device that the mesh's preference led to, or null if it has none. */
ist_device *isti_mesh_home(ist_mesh *mesh);

/* Finds the placement, or makes it with at most `threads` host threads. */
ist_status isti_mesh_place(ist_mesh *mesh, ist_device *device, uint32_t threads, const isti_placement **out);

/* Releases the mesh's tree and all its placements. */
void isti_mesh_unplace(ist_mesh *mesh);

#endif
