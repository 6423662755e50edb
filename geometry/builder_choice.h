/* Chooses who builds a mesh's tree for a device. */
#ifndef ISTI_GEOMETRY_BUILDER_CHOICE_H
#define ISTI_GEOMETRY_BUILDER_CHOICE_H

#include "mesh.h"

/* Never gives IST_TREE_BUILDER_AUTO. `queries` are those expected; 0 if that is unknown. The caller holds the
 * mesh's `making`. */
ist_tree_builder isti_choose_builder(const ist_mesh *mesh, const ist_device *device, uint64_t queries);

#endif
