/* What keeps a mesh from being a clean solid, and closing its gaps. Coincident vertices count as one. */
#ifndef ISTHMUS_DEFECTS_H
#define ISTHMUS_DEFECTS_H

#include <isthmus/mesh.h>

/* What was capped; all zeros for a mesh that was closed. */
typedef struct ist_gaps {
    uint64_t loops;
    uint64_t edges;     /* of all loops: the mesh's open edges */
    uint64_t triangles; /* of all caps */
    double area;        /* of all caps */
    /* The loop whose cap has the greatest area; of several, the widest. */
    uint64_t largest_edges;
    double largest_area;
    double largest_width; /* the diagonal of its bounding box */
    double largest_at[3]; /* one of its vertices */
    uint64_t reserved[14];
} ist_gaps;

/* Gives a new mesh, which is closed unless it has no triangles. It has the vertices, surfaces and triangles
 * of `mesh`, and after those a cap on each loop of open edges. A cap is wound like most of the triangles
 * around it, and is of the surface that has most of them. `gaps` may be null. */
IST_API ist_status ist_mesh_close_gaps(const ist_mesh *mesh, ist_mesh **out, ist_gaps *gaps);

#endif
