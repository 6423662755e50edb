/* A walk in float32, for an image of that type, a slab of voxels at a time.
 *
 * The major axis is the one whose planes come most often, and a slab lies between two of them. In a slab the
 * line crosses at most one plane of each other axis, so a step has no branch, and neighbouring lines keep
 * abreast. Positions are in slabs from the near side of the first. Each leg begins afresh from doubles. */
#ifndef ISTI_VOXELS_RUN_H
#define ISTI_VOXELS_RUN_H

#include <isthmus/internal/voxels/walk.h>

#define ISTI_LEG_SLABS 32

/* Within a leg, a position gathers the roundings of its start, of the gaps and of their sums. Each is at most
 * 2^-24 of a distance that it then covers, so the error is 2^-18 at most. A piece lies between two positions,
 * and one of at most this length is no piece. */
#define ISTI_SLIVER 0x1p-17f

typedef struct isti_minor_axis {
    double first, gap; /* it crosses planes at first + j * gap; the gap is at least 1 */
    double frequency;  /* 1 / gap */
    int32_t stride;
} isti_minor_axis;

typedef struct isti_slab_run {
    int32_t slabs;
    int32_t phase;      /* the first slab's place in its leg; legs end at the same planes for every line */
    int32_t stride;     /* between offsets, in the direction of travel */
    int64_t offset;     /* the first voxel's */
    float from, to;     /* where it begins in the first slab, and ends in the last */
    double slab_length; /* along the line */
    isti_minor_axis minor[2]; /* the second has the wider gap */
} isti_slab_run;

typedef struct isti_leg {
    int64_t base;    /* the offset from which the others count */
    int32_t offset;  /* the next voxel's */
    float from;      /* where it begins in the next slab */
    float ahead[2];  /* from that slab's near side to each minor axis's next plane */
    float excess[2]; /* the gaps, less one */
} isti_leg;

/* A slab's pieces, in order. Each offset is a voxel of the box, even if its piece is a sliver. */
typedef struct isti_slab {
    int32_t offsets[3];
    float lengths[3];
    bool counts[3]; /* it is no sliver */
} isti_slab;

/* These two give the plain results. Their forms take a GPU fewer instructions. */

IST_FN int32_t isti_move(int32_t offset, int32_t stride) {
    return (int32_t)((uint32_t)offset + (uint32_t)stride);
}

IST_FN int64_t isti_move_far(int64_t offset, int32_t count, int32_t stride) {
#ifdef __CUDA_ARCH__
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(offset) : "r"(count), "r"(stride));
    return offset;
#else
    return offset + (int64_t)count * stride;
#endif
}

/* An index that varies would move the array from registers to memory. */
IST_FN double isti_pick(const double *values, int32_t axis) {
    double x = values[0], y = values[1], z = values[2];
    return axis == 0 ? x : axis == 1 ? y : z;
}

IST_FN int32_t isti_pick_integer(const int32_t *values, int32_t axis) {
    int32_t x = values[0], y = values[1], z = values[2];
    return axis == 0 ? x : axis == 1 ? y : z;
}

/* Gives -1 if the walk is shorter than a slab, since a run's errors are fractions of that. So it does if two
 * planes of an axis, which a run takes as evenly spaced, may have been rounded apart by 2^-19 of a slab. */
IST_FN int32_t isti_major_axis(const isti_walk *walk, const ist_voxel_grid *grid) {
    double gaps[3], duration = walk->end - walk->now, drift = 0;
    for (int32_t axis = 0; axis < 3; axis++) {
        double reach = ist_abs(grid->origin[axis]) + (int32_t)grid->size[axis] * grid->spacing[axis];
        gaps[axis] = isti_line_gap(&walk->line, grid, axis);
        if (gaps[axis] < 1.01 * duration)
            drift = ist_max(drift, 0x1p-51 * reach * ist_abs(walk->line.pace[axis]));
    }
    int32_t major = gaps[2] <= gaps[0] && gaps[2] <= gaps[1] ? 2 : gaps[1] <= gaps[0];
    double slab = isti_pick(gaps, major);
    return duration < slab || drift > 0x1p-19 * slab ? -1 : major;
}

/* The run that covers what is left of a walk. `strides` lead from a voxel's offset to its neighbours'.
 *
 * It stays in the box because it ends no later than its own position of any face. The last slab crosses
 * nothing within a sliver of that end, and the others end further from it. */
IST_FN isti_slab_run isti_run_along(const isti_walk *walk, const ist_voxel_grid *grid, isti_voxel_box box,
                                    int32_t major, const int32_t *strides) {
    const double beyond_any_grid = 0x1p26;
    double gaps[3];
    int32_t steps[3], room[3];
    isti_slab_run run;
    run.offset = 0;
    for (int32_t axis = 0; axis < 3; axis++) {
        int32_t direction = isti_walk_direction(walk, axis), voxel = walk->voxel[axis];
        gaps[axis] = isti_line_gap(&walk->line, grid, axis);
        steps[axis] = direction * strides[axis];
        room[axis] = direction > 0 ? box.end[axis] - 1 - voxel : voxel - box.first[axis];
        run.offset += (int64_t)voxel * strides[axis];
    }
    double slab = isti_pick(gaps, major), per_slab = 1 / slab, zero = isti_pick(walk->next, major) - slab;
    double end = ist_min((walk->end - zero) * per_slab, isti_pick_integer(room, major) + 1);
    int32_t lower = major == 0, upper = 2 - (major == 2);
    int32_t rarer = isti_pick(gaps, lower) > isti_pick(gaps, upper) ? lower : upper;
    for (int32_t k = 0; k < 2; k++) {
        int32_t axis = k == 1 ? rarer : 3 - major - rarer;
        isti_minor_axis *minor = &run.minor[k];
        minor->first = ist_min((isti_pick(walk->next, axis) - zero) * per_slab, beyond_any_grid);
        minor->gap = ist_min(ist_max(isti_pick(gaps, axis) * per_slab, 1), beyond_any_grid);
        minor->frequency = 1 / minor->gap;
        minor->stride = isti_pick_integer(steps, axis);
        end = ist_min(end, minor->first + isti_pick_integer(room, axis) * minor->gap);
    }
    run.slabs = (int32_t)(end + (1 - ISTI_SLIVER));
    run.phase = (ISTI_LEG_SLABS - 1) & ~isti_pick_integer(room, major);
    run.stride = isti_pick_integer(steps, major);
    run.from = (float)((walk->now - zero) * per_slab);
    run.to = (float)(end - (run.slabs - 1));
    run.slab_length = slab * walk->line.speed;
    return run;
}

IST_FN isti_leg isti_leg_begin(const isti_slab_run *run, int32_t slab) {
    isti_leg leg;
    leg.base = isti_move_far(run->offset, slab, run->stride);
    leg.offset = 0;
    leg.from = slab == 0 ? run->from : 0;
    for (int32_t k = 0; k < 2; k++) {
        const isti_minor_axis *minor = &run->minor[k];
        double behind = slab - minor->first;
        int32_t crossed = slab == 0 || behind < 0 ? 0 : (int32_t)(behind * minor->frequency) + 1;
        leg.base = isti_move_far(leg.base, crossed, minor->stride);
        leg.ahead[k] = (float)(crossed * minor->gap - behind);
        leg.excess[k] = (float)(minor->gap - 1);
    }
    return leg;
}

/* A flat slab is one in which the second minor axis is known not to cross, so that it has two pieces.
 * Its step leaves `ahead[1]` to the caller. */
typedef enum isti_slab_kind {
    ISTI_PLAIN_SLAB,
    ISTI_FLAT_SLAB,
    ISTI_LAST_SLAB
} isti_slab_kind;

/* A plane within a sliver of a slab's far side is left for the next slab, where it lies just below 0. */
IST_FN isti_slab isti_leg_step(isti_leg *leg, const isti_slab_run *run, isti_slab_kind kind) {
    bool is_last = kind == ISTI_LAST_SLAB, is_flat = kind == ISTI_FLAT_SLAB, crosses[2];
    float at[2], to = is_last ? run->to : 1, limit = ist_minf(to, 1) - ISTI_SLIVER;
    int32_t moves[2] = {0, 0};
    for (int32_t k = 0; k < (is_flat ? 1 : 2); k++) {
        crosses[k] = leg->ahead[k] < limit;
        at[k] = crosses[k] ? leg->ahead[k] : to;
        moves[k] = crosses[k] ? run->minor[k].stride : 0;
        leg->ahead[k] += crosses[k] ? leg->excess[k] : -1;
    }
    float sooner = is_flat ? at[0] : ist_minf(at[0], at[1]), later = is_flat ? 1 : ist_maxf(at[0], at[1]);
    isti_slab slab;
    slab.offsets[0] = leg->offset;
    slab.offsets[1] = isti_move(leg->offset, is_flat || at[0] < at[1] ? moves[0] : moves[1]);
    slab.offsets[2] = isti_move(leg->offset, moves[0] + moves[1]);
    slab.lengths[0] = sooner - leg->from;
    slab.lengths[1] = later - sooner;
    slab.lengths[2] = to - later;
    for (int32_t piece = 0; piece < 3; piece++)
        slab.counts[piece] = is_flat && piece == 1 ? crosses[0] : slab.lengths[piece] > ISTI_SLIVER;
    leg->offset = isti_move(slab.offsets[2], run->stride);
    leg->from = 0;
    return slab;
}

#endif
