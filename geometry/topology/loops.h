/* Joins a mesh's open edges into loops. Use it in the default floating-point mode. */
#ifndef ISTI_GEOMETRY_TOPOLOGY_LOOPS_H
#define ISTI_GEOMETRY_TOPOLOGY_LOOPS_H

#include <isthmus/mesh.h>

typedef struct isti_loop {
    uint32_t corners; /* at least 3, and all distinct */
    uint32_t surface; /* the one that borders most of its edges */
} isti_loop;

/* Each open edge is in one loop, and a loop keeps to one shell. It runs as a cap must that is wound like most
 * of the triangles around it. */
typedef struct isti_loops {
    isti_loop *loops;
    uint64_t count;
    uint32_t *vertices; /* the loops' corners, one loop after another */
    uint64_t edges;     /* as many as those */
} isti_loops;

/* Release the loops even if it fails. */
ist_status isti_loops_find(const ist_mesh *mesh, isti_loops *out);
void isti_loops_release(isti_loops *loops);

#endif
