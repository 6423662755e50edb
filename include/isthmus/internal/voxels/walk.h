/* Steps along a segment from voxel to voxel. It needs nothing but the prelude and a grid.
 *
 * Each time comes afresh from its plane, so errors do not accumulate. Planes that are met within a tolerance
 * are crossed together, so an edge or a corner leaves no sliver. */
#ifndef ISTI_VOXELS_WALK_H
#define ISTI_VOXELS_WALK_H

#include <isthmus/internal/voxels/line.h>

/* The voxels from `first` up to `end` along each axis. */
typedef struct isti_voxel_box {
    int32_t first[3], end[3];
} isti_voxel_box;

typedef struct isti_walk {
    isti_line line;
    double now, end, tolerance;
    double next[3];   /* when it meets each plane ahead */
    int32_t voxel[3]; /* where it is from `now` on */
} isti_walk;

IST_FN isti_voxel_box isti_whole_box(const ist_voxel_grid *grid) {
    isti_voxel_box box;
    for (int32_t axis = 0; axis < 3; axis++) {
        box.first[axis] = 0;
        box.end[axis] = (int32_t)grid->size[axis];
    }
    return box;
}

IST_FN int32_t isti_walk_direction(const isti_walk *walk, int32_t axis) {
    return walk->line.pace[axis] > 0 ? 1 : -1;
}

/* When the walk leaves the layer of voxels that has this index. */
IST_FN double isti_walk_leaves(const isti_walk *walk, const ist_voxel_grid *grid, int32_t axis,
                               int32_t voxel) {
    return isti_line_meets(&walk->line, grid, axis, voxel + (walk->line.pace[axis] > 0));
}

/* The first term covers the roundings in two times, 32 times over. The second is a few units in the last
 * place of the grid's coordinates, to which its planes and any point on them were rounded. The limits keep it
 * far below the time between two planes of one axis, and let the shortest segment cross a voxel. */
IST_FN double isti_walk_tolerance(const isti_walk *walk, const ist_voxel_grid *grid) {
    double coordinate = 0, limit = (walk->line.end - walk->line.begin) / 4;
    for (int32_t axis = 0; axis < 3; axis++) {
        double far_side = isti_plane(grid, axis, (int32_t)grid->size[axis]);
        if (isti_line_moves(&walk->line, axis))
            coordinate = ist_max(coordinate, ist_max(-grid->origin[axis], far_side));
        limit = ist_min(limit, 0x1p-10 * isti_line_gap(&walk->line, grid, axis));
    }
    return ist_min(0x1p-44 * ist_max(-walk->now, walk->end) + 0x1p-50 * coordinate, limit);
}

/* Finds the voxel at the time `now`. The estimate is wrong by one at most. Its correction stays in the box,
 * whose faces are met no later than `now` and no sooner than `end`. */
IST_FN void isti_walk_locate(isti_walk *walk, const ist_voxel_grid *grid, isti_voxel_box box) {
    double passed = walk->now + walk->tolerance;
    for (int32_t axis = 0; axis < 3; axis++) {
        double estimate = isti_line_place(&walk->line, grid, axis, walk->now);
        int32_t voxel = (int32_t)ist_min(ist_max(estimate, box.first[axis]), box.end[axis] - 1);
        int32_t direction = isti_walk_direction(walk, axis);
        if (isti_walk_leaves(walk, grid, axis, voxel) <= passed)
            voxel += direction;
        else if (isti_walk_leaves(walk, grid, axis, voxel - direction) > passed)
            voxel -= direction;
        walk->voxel[axis] = voxel;
        walk->next[axis] = isti_walk_leaves(walk, grid, axis, voxel);
    }
}

/* Sets the times at which the segment is in the box, and returns whether it crosses any voxel there. */
IST_FN bool isti_walk_clip(const ist_voxel_grid *grid, isti_voxel_box box, const double *start,
                           const double *end, isti_walk *walk) {
    if (!isti_line_through(grid, start, end, &walk->line))
        return false;
    walk->now = walk->line.begin;
    walk->end = walk->line.end;
    for (int32_t axis = 0; axis < 3; axis++) {
        double lower = isti_line_meets(&walk->line, grid, axis, box.first[axis]);
        double upper = isti_line_meets(&walk->line, grid, axis, box.end[axis]);
        walk->now = ist_max(walk->now, ist_min(lower, upper));
        walk->end = ist_min(walk->end, ist_max(lower, upper));
    }
    walk->tolerance = isti_walk_tolerance(walk, grid);
    return walk->now < walk->end && walk->now + walk->tolerance < walk->end;
}

/* Begins a walk over the part of a finite segment that is in the box. Returns false if there is none. */
IST_FN bool isti_walk_begin(const ist_voxel_grid *grid, isti_voxel_box box, const double *start,
                            const double *end, isti_walk *walk) {
    if (!isti_walk_clip(grid, box, start, end, walk))
        return false;
    isti_walk_locate(walk, grid, box);
    return true;
}

IST_FN bool isti_walk_goes_on(const isti_walk *walk) {
    return walk->now < walk->end;
}

/* The flat index of the voxel that the next step crosses. */
IST_FN int64_t isti_walk_voxel(const isti_walk *walk, const ist_voxel_grid *grid) {
    return (int64_t)ist_voxel_index(*grid, (uint32_t)walk->voxel[0], (uint32_t)walk->voxel[1],
                                    (uint32_t)walk->voxel[2]);
}

/* Crosses one voxel, and gives the length in it. Only planes before `end` are passed, and so no face. */
IST_FN double isti_walk_step(isti_walk *walk, const ist_voxel_grid *grid) {
    double before = walk->now, soonest = ist_min(ist_min(walk->next[0], walk->next[1]), walk->next[2]);
    double passed = soonest + walk->tolerance;
    bool is_last = passed >= walk->end;
    walk->now = is_last ? walk->end : soonest;
    for (int32_t axis = 0; axis < 3; axis++)
        if (!is_last && walk->next[axis] <= passed) {
            walk->voxel[axis] += isti_walk_direction(walk, axis);
            walk->next[axis] = isti_walk_leaves(walk, grid, axis, walk->voxel[axis]);
        }
    return (walk->now - before) * walk->line.speed;
}

#endif
