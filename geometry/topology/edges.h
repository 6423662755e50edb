/* A mesh's edges, with coincident vertices counting as one. Use it in the default floating-point mode.
 *
 * Surfaces that each use some edge an odd number of times are patches of one shell; a closed surface is thus
 * a shell by itself. Uses are counted shell by shell, so that solids may share faces. An edge is odd in at
 * most one shell, and then it is odd in the mesh. A triangle with two coincident corners changes no parity,
 * and is left out. */
#ifndef ISTI_GEOMETRY_TOPOLOGY_EDGES_H
#define ISTI_GEOMETRY_TOPOLOGY_EDGES_H

#include <isthmus/mesh.h>

typedef struct isti_edge {
    uint32_t ends[2];  /* welded vertices, in the order in which `triangle` has them */
    uint32_t triangle; /* the lowest of the shell that has the edge */
    uint32_t shell;    /* the lowest of its surfaces */
    uint32_t uses;
    uint32_t opposed; /* the uses that run from ends[1] to ends[0] */
} isti_edge;

typedef struct isti_edges isti_edges;

/* The mesh must outlive its edges. */
ist_status isti_edges_create(const ist_mesh *mesh, isti_edges **out);

/* Null is ignored. */
void isti_edges_release(isti_edges *edges);

/* Whether the surface by itself uses some edge an odd number of times. */
bool isti_edges_leave_open(const isti_edges *edges, uint32_t surface);

/* The lowest surface of the same shell. */
uint32_t isti_edges_shell_of(const isti_edges *edges, uint32_t surface);

typedef void isti_edge_function(void *context, const isti_edge *edge);

/* Gives each edge once for each shell that has it, in the order of their lower and then their higher ends. */
void isti_edges_visit(isti_edges *edges, isti_edge_function *visit, void *context);

static inline bool isti_edge_is_open(const isti_edge *edge) {
    return edge->uses % 2 == 1;
}

static inline bool isti_edge_is_non_manifold(const isti_edge *edge) {
    return edge->uses > 2;
}

static inline bool isti_edge_is_wrongly_wound(const isti_edge *edge) {
    return edge->uses == 2 && edge->opposed == 0;
}

#endif
