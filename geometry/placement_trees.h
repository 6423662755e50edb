/* Gives a placement its tree: the host's, packed and uploaded, or one that the device makes. */
#ifndef ISTI_GEOMETRY_PLACEMENT_TREES_H
#define ISTI_GEOMETRY_PLACEMENT_TREES_H

#include "placement.h"

/* The placement has its `device` and `is_wide`, and must be released even after a failure. `source` is the
 * inherited one to refit, or null. The caller holds the mesh's `making`. */
ist_status isti_placement_fill(ist_mesh *mesh, const isti_placement *source,
                               const ist_mesh_prepare_options *options, isti_progress *progress,
                               isti_placement *placement);

/* Makes the blocks of one of the mesh's placements again, in host memory, to be released with free(). */
ist_status isti_placement_remake(const ist_mesh *mesh, const isti_placement *placement,
                                 isti_mesh_block **out);

#endif
