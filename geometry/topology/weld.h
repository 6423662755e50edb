/* Makes coincident vertices count as one. */
#ifndef ISTI_GEOMETRY_TOPOLOGY_WELD_H
#define ISTI_GEOMETRY_TOPOLOGY_WELD_H

#include <isthmus/mesh.h>

/* For each vertex, the index of the first one at its position; release it with free(). Null, with a message,
 * if there is no memory. */
uint32_t *isti_weld(const ist_mesh *mesh);

#endif
