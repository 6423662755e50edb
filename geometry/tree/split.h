/* Divides a run of leaves in two, by the surface area heuristic over bins of their centres on each axis. A
 * run may be taken in pieces, on several threads, with the same result. */
#ifndef ISTI_TREE_SPLIT_H
#define ISTI_TREE_SPLIT_H

#include "tree/vectors.h"

enum {
    ISTI_MOST_BINS = 32
};

/* Where a run's bins lie. */
typedef struct isti_binning {
    isti_floats start, bins_per_length;
    uint32_t bins;
} isti_binning;

/* One bin of each axis. Its size is a power of two, since a shift is cheaper than a product. */
typedef struct isti_bin {
    isti_box boxes[3];
    isti_ints counts;
    isti_ints padding;
} isti_bin;

/* A first right bin of 0 means that the run is halved by position. */
typedef struct isti_cut {
    int axis;
    uint32_t first_right_bin;
    uint32_t left_count;
} isti_cut;

/* The box around the centres. */
isti_box isti_leaves_centres(const isti_child *leaves, uint32_t count);

isti_binning isti_binning_of(const isti_box *centres, uint32_t count);
void isti_bins_fill(const isti_binning *by, const isti_child *leaves, uint32_t count, isti_bin *bins);
void isti_bins_add(const isti_binning *by, const isti_bin *piece, isti_bin *sum);

/* For two or more leaves. Neither side is empty or has more than `most`, which must be at least half. */
isti_cut isti_cut_choose(const isti_binning *by, const isti_bin *bins, uint32_t count, uint32_t most);

/* The same cut for a piece of `count` leaves with these bins, which begins at `first` in the run. */
isti_cut isti_cut_piece(isti_cut whole, const isti_bin *bins, uint32_t first, uint32_t count);

/* Copies the leaves to the two sides, and keeps their order. */
void isti_cut_apply(const isti_binning *by, isti_cut at, const isti_child *leaves, uint32_t count,
                    isti_child *left, isti_child *right);

#endif
