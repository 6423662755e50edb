/* Steps through a grid's voxels, from inside your own kernel or on the host:
 *
 *     ist_voxel_walk walk;
 *     ist_voxel_walk_begin(arguments.grid, start, end, &walk);
 *     for (ist_voxel_crossing crossing; ist_voxel_walk_next(&walk, &crossing);)
 *         depth += crossing.length * ist_item(arguments.density, crossing.voxel);
 *
 * The crossings are those of ist_voxels_traverse, bit for bit. voxels.h has the rules. Under fast math
 * they would not be, so the walk is then not declared. */
#ifndef ISTHMUS_VOXEL_WALK_H
#define ISTHMUS_VOXEL_WALK_H

#include <isthmus/internal/voxels/walk.h>
#include <isthmus/verdict.h>

/* A voxel's flat index, as ist_voxel_index gives it, and a segment's length in that voxel. */
IST_RECORD(ist_voxel_crossing, (int64_t, voxel), (double, length));

#ifndef __FAST_MATH__

/* Its members are the library's. */
typedef struct ist_voxel_walk {
    ist_voxel_grid grid;
    isti_walk steps;
} ist_voxel_walk;

/* Gives IST_HIT if the segment crosses any voxel. It is undecided only for a grid that ist_voxels_traverse
 * refuses, and the walk is then empty. */
IST_FN ist_verdict ist_voxel_walk_begin(ist_voxel_grid grid, const double start[3], const double end[3],
                                        ist_voxel_walk *walk) {
    const ist_voxel_walk empty = ISTI_ZEROS;
    *walk = empty;
    walk->grid = grid;
    if (!isti_can_trace(&grid))
        return IST_UNDECIDED;
    bool is_finite = true;
    for (int32_t axis = 0; axis < 3; axis++)
        is_finite = is_finite && ist_is_finite(start[axis]) && ist_is_finite(end[axis]);
    if (is_finite && isti_walk_begin(&grid, isti_whole_box(&grid), start, end, &walk->steps))
        return IST_HIT;
    walk->steps.now = walk->steps.end = 0;
    return IST_MISS;
}

/* Gives the next voxel, in order from the start, or returns false if there is none. */
IST_FN bool ist_voxel_walk_next(ist_voxel_walk *walk, ist_voxel_crossing *crossing) {
    if (!isti_walk_goes_on(&walk->steps))
        return false;
    crossing->voxel = isti_walk_voxel(&walk->steps, &walk->grid);
    crossing->length = isti_walk_step(&walk->steps, &walk->grid);
    return true;
}

#endif

#endif
