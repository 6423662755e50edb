/* One segment's work on an image. Both directions take the same steps, which makes them adjoint. */
#ifndef ISTI_VOXELS_TALLY_H
#define ISTI_VOXELS_TALLY_H

#include "arguments.h"
#include "run.h"
#include "warp.h"

/* Each is a constant where it is passed, so that its branches go away. */
typedef enum isti_tally_mode {
    ISTI_GATHER,            /* adds voxel times length to the tally's value */
    ISTI_SCATTER,           /* adds the value times length to voxels that no other thread touches */
    ISTI_SCATTER_ATOMICALLY /* the same to any voxels */
} isti_tally_mode;

typedef struct isti_tally {
    isti_tally_mode mode;
    isti_numbers image;
    double value;
    IST_GLOBAL float *turned; /* see isti_voxel_batch */
} isti_tally;

IST_FN void isti_tally_step(isti_tally *tally, const ist_voxel_grid *grid, isti_walk *walk) {
    int64_t index = isti_walk_voxel(walk, grid);
    IST_GLOBAL char *voxel = isti_entry(tally->image, index);
    double length = isti_walk_step(walk, grid);
    if (tally->mode == ISTI_GATHER)
        tally->value += isti_number(tally->image, index, 0) * length;
    else if (!tally->image.is_double && tally->mode == ISTI_SCATTER)
        *(IST_GLOBAL float *)voxel += (float)(tally->value * length);
    else if (!tally->image.is_double)
        ist_atomic_add_f32((IST_GLOBAL float *)voxel, (float)(tally->value * length));
    else if (tally->mode == ISTI_SCATTER)
        *(IST_GLOBAL double *)voxel += tally->value * length;
    else
        ist_atomic_add_f64((IST_GLOBAL double *)voxel, tally->value * length);
}

/* With no more than 2^25 floats in a slice, the offsets within a leg fit in 32 bits. */
IST_FN bool isti_has_runs(const ist_voxel_grid *grid, isti_numbers image) {
    uint64_t slice = grid->size[0] * grid->size[1];
    return !image.is_double && slice <= 1 << 25 && slice * (uint64_t)image.stride <= sizeof(float) << 25;
}

/* What a leg adds to, or adds up. Each piece of a slab has a sum of its own, so that they do not wait for
 * each other. */
typedef struct isti_leg_tally {
    isti_tally_mode mode;
    IST_GLOBAL float *base;
    float weight, sums[3];
    bool is_crowded; /* a warp's lanes mostly begin in their partners' voxels */
} isti_leg_tally;

IST_FN float isti_keep_if(bool counts, float number) {
    return ist_float_from_bits(ist_float_bits(number) & (0 - (uint32_t)counts));
}

/* A GPU skips a sliver's access. A CPU would mispredict that, so it makes the access and clears the number.
 */
IST_FN float isti_load_if(bool counts, IST_GLOBAL const float *voxel) {
#ifdef ISTI_ON_GPU
    return counts ? ISTI_LOAD(*voxel) : 0;
#else
    return isti_keep_if(counts, *voxel);
#endif
}

/* The sum is fused on every device, even one that has to do that in software. */
IST_FN void isti_tally_piece(isti_leg_tally *tally, const isti_slab *slab, int32_t piece) {
    IST_GLOBAL float *voxel = tally->base + slab->offsets[piece];
    float length = slab->lengths[piece];
    bool counts = slab->counts[piece];
    if (tally->mode == ISTI_GATHER)
        tally->sums[piece] = ISTI_TARGET_FLOAT(fma)(isti_load_if(counts, voxel), length, tally->sums[piece]);
    else if (tally->mode == ISTI_SCATTER)
        *voxel += isti_keep_if(counts, tally->weight * length);
    else if (tally->is_crowded && piece < 2)
        isti_add_in_pairs(counts, voxel, tally->weight * length);
    else if (counts)
        isti_add_to_voxel(voxel, tally->weight * length);
}

IST_FN void isti_tally_slabs(isti_leg_tally *tally, const isti_slab_run *run, isti_leg *leg, int32_t count,
                             isti_slab_kind kind) {
    for (int32_t k = 0; k < count; k++) {
        isti_slab slab = isti_leg_step(leg, run, kind);
        isti_tally_piece(tally, &slab, 0);
        isti_tally_piece(tally, &slab, 1);
        if (kind != ISTI_FLAT_SLAB)
            isti_tally_piece(tally, &slab, 2);
    }
    if (kind == ISTI_FLAT_SLAB)
        leg->ahead[1] -= (float)count;
}

/* Most slabs are taken this many at a time. */
#define ISTI_STRIDE_SLABS 4

/* Either answer gives the same bits. It is yes only where that saves time: if a GPU's whole warp agrees, or
 * if a CPU will mostly foresee it. */
IST_FN bool isti_is_flat_ahead(const isti_leg *leg) {
    bool is_flat = leg->ahead[1] >= ISTI_STRIDE_SLABS;
#ifdef __CUDA_ARCH__
    return isti_holds_in_warp(is_flat);
#else
    return is_flat && leg->excess[1] >= 4 * ISTI_STRIDE_SLABS;
#endif
}

/* Takes the slabs from `done` up to `end`. Atomics pay most for scattered lanes, so with them a line that
 * begins within the leg idles until its neighbours come abreast. */
IST_FN void isti_tally_leg(isti_leg_tally *tally, const isti_slab_run *run, isti_leg *leg, int32_t done,
                           int32_t end) {
    int32_t plain_end = end - (end == run->slabs);
    ISTI_KEEP_LOOP
    for (; done < plain_end && (done + run->phase) % ISTI_STRIDE_SLABS != 0; done++)
        isti_tally_slabs(tally, run, leg, 1, ISTI_PLAIN_SLAB);
    int32_t slab = done - (tally->mode == ISTI_SCATTER_ATOMICALLY ? (done + run->phase) % ISTI_LEG_SLABS : 0);
    ISTI_KEEP_LOOP
    for (; slab <= plain_end - ISTI_STRIDE_SLABS; slab += ISTI_STRIDE_SLABS) {
        if (tally->mode == ISTI_SCATTER_ATOMICALLY && slab != done)
            continue;
        if (isti_is_flat_ahead(leg))
            isti_tally_slabs(tally, run, leg, ISTI_STRIDE_SLABS, ISTI_FLAT_SLAB);
        else
            isti_tally_slabs(tally, run, leg, ISTI_STRIDE_SLABS, ISTI_PLAIN_SLAB);
        done += ISTI_STRIDE_SLABS;
    }
    ISTI_KEEP_LOOP
    for (; done < end; done++)
        isti_tally_slabs(tally, run, leg, 1, done == plain_end ? ISTI_LAST_SLAB : ISTI_PLAIN_SLAB);
}

IST_FN void isti_tally_run(isti_tally *tally, const isti_slab_run *run, IST_GLOBAL float *floats) {
    float weight = (float)(tally->value * run->slab_length);
    for (int32_t done = 0, end = ISTI_LEG_SLABS - run->phase; done < run->slabs;
         done = end, end += ISTI_LEG_SLABS) {
        isti_leg leg = isti_leg_begin(run, done);
        isti_leg_tally part = {tally->mode, floats + leg.base, weight, {0, 0, 0}, false};
        part.is_crowded = tally->mode == ISTI_SCATTER_ATOMICALLY && isti_is_crowded(part.base);
        isti_tally_leg(&part, run, &leg, done, end < run->slabs ? end : run->slabs);
        if (tally->mode == ISTI_GATHER)
            tally->value += (part.sums[0] + part.sums[1] + part.sums[2]) * run->slab_length;
    }
}

/* Gives the floats that `run` covers. If no run will serve, it covers the segment itself and gives null. */
IST_FN IST_GLOBAL float *isti_tally_begin(isti_tally *tally, const ist_voxel_grid *grid, isti_voxel_box box,
                                          const double *start, const double *end, isti_slab_run *run) {
    isti_walk walk;
    if (!isti_walk_begin(grid, box, start, end, &walk))
        return NULL;
    int32_t major = isti_has_runs(grid, tally->image) ? isti_major_axis(&walk, grid) : -1;
    if (major < 0) {
        while (isti_walk_goes_on(&walk))
            isti_tally_step(tally, grid, &walk);
        return NULL;
    }
    bool is_turned = major == 0 && tally->turned;
    int32_t pitch = is_turned ? 1 : (int32_t)tally->image.stride / (int32_t)sizeof(float);
    int32_t width = (int32_t)grid->size[0], height = (int32_t)grid->size[1];
    int32_t strides[3] = {is_turned ? height : pitch, is_turned ? 1 : width * pitch, width * height * pitch};
    *run = isti_run_along(&walk, grid, box, major, strides);
    return is_turned ? tally->turned : (IST_GLOBAL float *)tally->image.data;
}

/* Covers the part of a finite segment that is in the box. */
IST_FN void isti_tally_segment(isti_tally *tally, const ist_voxel_grid *grid, isti_voxel_box box,
                               const double *start, const double *end) {
    isti_slab_run run;
    IST_GLOBAL float *floats = isti_tally_begin(tally, grid, box, start, end, &run);
    if (floats)
        isti_tally_run(tally, &run, floats);
}

#endif
