/* Makes coincident vertices count as one. */
#ifndef ISTI_GEOMETRY_TOPOLOGY_WELD_H
#define ISTI_GEOMETRY_TOPOLOGY_WELD_H

#include <isthmus/mesh.h>

/* Coincident points have the same one. */
uint64_t isti_hash_point(const double point[3]);

/* For each vertex, the index of the first one at its position; release it with free(). Null, with a message,
 * if there is no memory. */
uint32_t *isti_weld(const ist_mesh *mesh);

#endif
