#include "tree/split.h"

#include "base/checked.h"

enum {
    LEAST_LONG_RUN = 256
};

static isti_box around_centre(const isti_child *leaf) {
    isti_floats centre = isti_box_centre(isti_box_of(leaf));
    return (isti_box){centre, centre};
}

/* Two at a time, so that fewer steps wait for each other. */
isti_box isti_leaves_centres(const isti_child *leaves, uint32_t count) {
    isti_box centres = count ? around_centre(leaves) : isti_box_empty();
    for (const isti_child *pair = leaves + count % 2; pair < leaves + count; pair += 2)
        centres = isti_box_join(centres, isti_box_join(around_centre(pair), around_centre(pair + 1)));
    return centres;
}

/* On an axis along which the centres all but coincide, they share the first bin. So it is in the fourth lane.
 */
isti_binning isti_binning_of(const isti_box *centres, uint32_t count) {
    const isti_floats least_length = isti_floats_of(0x1p-100f);
    uint32_t bins = (uint32_t)isti_min(count, ISTI_MOST_BINS);
    isti_floats length = isti_box_sides(*centres);
    isti_floats density = (float)bins / isti_floats_max(length, least_length);
    return (isti_binning){
        centres->low,
        isti_floats_where((length > least_length) & (isti_ints){-1, -1, -1, 0}, density, isti_floats_of(0)),
        bins};
}

static void clear_bins(uint32_t count, isti_bin *bins) {
    for (isti_bin *bin = bins; bin < bins + count; bin++) {
        for (int axis = 0; axis < 3; axis++)
            bin->boxes[axis] = isti_box_empty();
        bin->counts = (isti_ints){0};
    }
}

static inline void add_leaf(const isti_binning *by, const isti_child *leaf, isti_bin *bins) {
    isti_box box = isti_box_of(leaf);
    isti_floats place = isti_floats_min((isti_box_centre(box) - by->start) * by->bins_per_length,
                                        isti_floats_of((float)(by->bins - 1)));
    isti_ints offsets = __builtin_convertvector(place, isti_ints) * (int32_t)sizeof *bins;
    for (int axis = 0; axis < 3; axis++) {
        isti_bin *bin = (isti_bin *)((char *)bins + (uint32_t)offsets[axis]);
        bin->boxes[axis] = isti_box_join(bin->boxes[axis], box);
        bin->counts[axis]++;
    }
}

/* Neighbours often share a bin, and would each wait for the one before. So a long run has two sets of bins.
 */
void isti_bins_fill(const isti_binning *by, const isti_child *leaves, uint32_t count, isti_bin *bins) {
    const isti_binning copy = *by; /* which no store to a bin can change */
    const isti_child *leaf = leaves, *end = leaves + count;
    clear_bins(copy.bins, bins);
    if (count >= LEAST_LONG_RUN) {
        isti_bin others[ISTI_MOST_BINS];
        clear_bins(copy.bins, others);
        for (; end - leaf >= 2; leaf += 2) {
            add_leaf(&copy, leaf, bins);
            add_leaf(&copy, leaf + 1, others);
        }
        isti_bins_add(by, others, bins);
    }
    for (; leaf < end; leaf++)
        add_leaf(&copy, leaf, bins);
}

void isti_bins_add(const isti_binning *by, const isti_bin *piece, isti_bin *sum) {
    for (uint32_t bin = 0; bin < by->bins; bin++) {
        for (int axis = 0; axis < 3; axis++)
            sum[bin].boxes[axis] = isti_box_join(sum[bin].boxes[axis], piece[bin].boxes[axis]);
        sum[bin].counts += piece[bin].counts;
    }
}

/* The bins on one side of a cut, for each axis. */
typedef struct sweep {
    isti_box boxes[3];
    isti_ints counts;
} sweep;

static sweep begin_sweep(void) {
    return (sweep){{isti_box_empty(), isti_box_empty(), isti_box_empty()}};
}

/* Returns the side's cost on each axis, scaled down to stay finite. That of an empty side is a NaN. */
static inline isti_floats sweep_over(const isti_bin *bins, uint32_t bin, sweep *side) {
    isti_floats sides[3];
    for (int axis = 0; axis < 3; axis++) {
        side->boxes[axis] = isti_box_join(side->boxes[axis], bins[bin].boxes[axis]);
        sides[axis] = isti_box_sides(side->boxes[axis]);
    }
    side->counts += bins[bin].counts;
    isti_floats weights = __builtin_convertvector(side->counts, isti_floats) * 0x1p-32f;
    return isti_areas_of(sides[0], sides[1], sides[2], sides[2]) * weights;
}

/* Where no cut is allowed, the centres coincide or the tree is nearly as deep as it may be. Halving is then
 * always possible, and in any order correct. */
isti_cut isti_cut_choose(const isti_binning *by, const isti_bin *bins, uint32_t count, uint32_t most) {
    isti_floats costs[ISTI_MOST_BINS];
    isti_ints left_counts[ISTI_MOST_BINS];
    sweep side = begin_sweep();
    for (uint32_t bin = 1; bin < by->bins; bin++) {
        costs[bin] = sweep_over(bins, bin - 1, &side);
        left_counts[bin] = side.counts;
    }
    for (uint32_t bin = 1; most < count && bin < by->bins; bin++) {
        isti_ints fits = (left_counts[bin] <= (int32_t)most) & (left_counts[bin] >= (int32_t)(count - most));
        costs[bin] = isti_floats_where(fits, costs[bin], isti_floats_of(INFINITY));
    }
    side = begin_sweep();
    isti_floats least = isti_floats_of(INFINITY), best_bins = {0};
    for (uint32_t bin = by->bins - 1; bin > 0; bin--) {
        isti_floats cost = costs[bin] + sweep_over(bins, bin, &side);
        best_bins = isti_floats_where(cost < least, isti_floats_of((float)bin), best_bins);
        least = isti_floats_min(cost, least);
    }
    int axis = isti_least_of_three(least);
    uint32_t bin = (uint32_t)best_bins[axis];
    return (isti_cut){axis, bin, bin ? (uint32_t)left_counts[bin][axis] : count / 2};
}

isti_cut isti_cut_piece(isti_cut whole, const isti_bin *bins, uint32_t first, uint32_t count) {
    isti_cut own = {whole.axis, whole.first_right_bin, 0};
    if (whole.first_right_bin == 0 && first < whole.left_count)
        own.left_count = (uint32_t)isti_min(whole.left_count - first, count);
    for (uint32_t bin = 0; bin < whole.first_right_bin; bin++)
        own.left_count += (uint32_t)bins[bin].counts[whole.axis];
    return own;
}

/* No branch depends on a leaf's side. */
void isti_cut_apply(const isti_binning *by, isti_cut at, const isti_child *leaves, uint32_t count,
                    isti_child *left, isti_child *right) {
    if (at.first_right_bin == 0) {
        memcpy(left, leaves, at.left_count * sizeof *leaves);
        memcpy(right, leaves + at.left_count, (count - at.left_count) * sizeof *leaves);
        return;
    }
    float start = by->start[at.axis], density = by->bins_per_length[at.axis],
          border = (float)at.first_right_bin;
    for (const isti_child *leaf = leaves; leaf < leaves + count; leaf++) {
        size_t goes_right = (leaf->low[at.axis] + leaf->high[at.axis] - start) * density >= border;
        isti_child *places[2] = {left, right};
        *places[goes_right] = *leaf;
        right += goes_right;
        left += 1 - goes_right;
    }
}
