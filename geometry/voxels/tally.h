/* One segment's work on an image. Both directions take the same walk, which makes them adjoint. */
#ifndef ISTI_VOXELS_TALLY_H
#define ISTI_VOXELS_TALLY_H

#include "arguments.h"
#include "walk.h"

/* Each is a constant where it is passed, so that its branches go away. */
typedef enum isti_tally_mode {
    ISTI_GATHER,         /* adds voxel times length to the tally's value */
    ISTI_SCATTER,        /* adds the value times length to voxels that no other thread touches */
    ISTI_SCATTER_AT_ONCE /* the same with atomics */
} isti_tally_mode;

typedef struct isti_tally {
    isti_tally_mode mode;
    isti_numbers image;
    double value;
} isti_tally;

IST_FN void isti_add_float(isti_tally_mode mode, IST_GLOBAL float *voxel, float term) {
    if (mode == ISTI_SCATTER)
        *voxel += term;
    else
        ist_atomic_add_f32(voxel, term);
}

IST_FN void isti_tally_step(isti_tally *tally, const ist_voxel_grid *grid, isti_walk *walk) {
    int64_t index = isti_walk_voxel(walk, grid);
    IST_GLOBAL char *voxel = isti_entry(tally->image, index);
    double length = isti_walk_step(walk, grid);
    if (tally->mode == ISTI_GATHER)
        tally->value += isti_number(tally->image, index, 0) * length;
    else if (!tally->image.is_double)
        isti_add_float(tally->mode, (IST_GLOBAL float *)voxel, (float)(tally->value * length));
    else if (tally->mode == ISTI_SCATTER)
        *(IST_GLOBAL double *)voxel += tally->value * length;
    else
        ist_atomic_add_f64((IST_GLOBAL double *)voxel, tally->value * length);
}

/* Covers the part of a finite segment that is in the box. */
IST_FN void isti_tally_segment(isti_tally *tally, const ist_voxel_grid *grid, isti_voxel_box box,
                               const double *start, const double *end) {
    isti_walk walk;
    if (!isti_walk_begin(grid, box, start, end, &walk))
        return;
    while (isti_walk_goes_on(&walk))
        isti_tally_step(tally, grid, &walk);
}

#endif
