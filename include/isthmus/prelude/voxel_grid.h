/* A box of voxels along the axes. Kernels take it by value. */
#ifndef ISTHMUS_PRELUDE_VOXEL_GRID_H
#define ISTHMUS_PRELUDE_VOXEL_GRID_H

#include <isthmus/prelude/record.h>

#define IST_IMAGE_MAX_SIZE (1 << 24) /* the voxels along one axis */

/* Each member is in the order x, y, z. The origin is the first voxel's corner, and voxels are half-open:
 * along an axis, voxel i reaches from origin + i * spacing up to where the next begins. */
IST_RECORD(ist_voxel_grid, (uint64_t, size, 3), (double, spacing, 3), (double, origin, 3));

/* A voxel's flat index, in which x changes fastest. */
IST_FN uint64_t ist_voxel_index(ist_voxel_grid grid, uint64_t x, uint64_t y, uint64_t z) {
    return (z * grid.size[1] + y) * grid.size[0] + x;
}

#endif
