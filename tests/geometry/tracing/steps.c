/* The walks stay within their boxes. */
#include "voxels/run.h" /* first, since its parameters have the names of the rig's variables */

#include "rig.h"

static void check_in_box(int64_t offset, isti_voxel_box box) {
    for (int axis = 0; axis < 3; axis++, offset >>= 8)
        CHECK((offset & 255) >= box.first[axis] && (offset & 255) < box.end[axis]);
}

/* A plane, or a point that misses it by anything from a voxel down to nothing. */
static double near_a_plane(const ist_voxel_grid *in, int32_t axis, uint64_t *seed) {
    uint64_t bits = isti_random(seed);
    int32_t last = (int32_t)in->size[axis],
            plane = bits & 1 ? (bits & 2 ? last : 0) : (int32_t)(bits >> 32 & 127) - 9;
    return isti_plane(in, axis, plane) + ldexp(bits & 4 ? 1 : -1, -(int)(bits >> 8 & 63)) * in->spacing[axis];
}

/* The CPU touches even the voxels of slivers, which no result shows. */
void no_step_leaves_its_box(void) {
    uint64_t seed = 2;
    for (int round = 0; round < 200000; round++) {
        double start[3], end[3];
        ist_voxel_grid in;
        isti_voxel_box box;
        for (int32_t axis = 0; axis < 3; axis++) {
            in.size[axis] = round % 2 ? 96 : 1 + isti_random(&seed) % 100;
            in.spacing[axis] = round % 3 ? 0.1 : 0.01 * (double)(1 + isti_random(&seed) % 999);
            in.origin[axis] = -ldexp(in.spacing[axis] / 3, round % 42);
            box.end[axis] = (int32_t)in.size[axis];
            box.first[axis] = round % 5 ? 0 : box.end[axis] / 2;
            start[axis] = near_a_plane(&in, axis, &seed);
            end[axis] = near_a_plane(&in, axis, &seed);
        }
        isti_walk walk;
        if (!isti_walk_begin(&in, box, start, end, &walk))
            continue;
        int32_t major = isti_major_axis(&walk, &in);
        if (major >= 0) {
            isti_slab_run run = isti_run_along(&walk, &in, box, major, (int32_t[]){1, 1 << 8, 1 << 16});
            isti_leg leg = isti_leg_begin(&run, 0);
            for (int32_t k = 0; k < run.slabs; k++) {
                if ((k + run.phase) % ISTI_LEG_SLABS == 0)
                    leg = isti_leg_begin(&run, k);
                isti_slab slab =
                    isti_leg_step(&leg, &run, k == run.slabs - 1 ? ISTI_LAST_SLAB : ISTI_PLAIN_SLAB);
                for (int piece = 0; piece < 3; piece++)
                    check_in_box(leg.base + slab.offsets[piece], box);
            }
        }
        while (isti_walk_goes_on(&walk)) {
            check_in_box(walk.voxel[0] + walk.voxel[1] * 256 + walk.voxel[2] * 65536, box);
            CHECK(isti_walk_step(&walk, &in) > 0);
        }
    }
}
