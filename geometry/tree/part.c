#include "tree/part.h"

#include "tree/twigs.h"

enum {
    LEAST_WATCHED_LEAVES = 4096
};

static void cut_part(const isti_part *part, isti_node *nodes, isti_bin *bins, isti_part *halves) {
    isti_box centres = isti_leaves_centres(part->leaves, part->count);
    isti_binning by = isti_binning_of(&centres, part->count);
    isti_bins_fill(&by, part->leaves, part->count, bins);
    isti_cut at = isti_cut_choose(&by, bins, part->count, isti_part_most(part));
    isti_part_divide(part, at.left_count, nodes, halves);
    isti_cut_apply(&by, at, part->leaves, part->count, halves[0].leaves, halves[1].leaves);
}

/* The progress is null within a part that is counted as a whole. Returns whether to go on. */
static bool build(const isti_part *part, isti_node *nodes, isti_bin *bins, isti_progress *progress) {
    if (progress && part->count < LEAST_WATCHED_LEAVES) {
        build(part, nodes, bins, NULL);
        return isti_progress_add(progress, part->count);
    }
    if (part->count <= ISTI_TWIG_LEAVES) {
        isti_twig_build(part->leaves, part->count, part->levels, nodes, part->first_node, part->top);
        return true;
    }
    isti_part halves[2];
    cut_part(part, nodes, bins, halves);
    if (!build(&halves[0], nodes, bins, progress) || !build(&halves[1], nodes, bins, progress))
        return false;
    isti_enclose_node(nodes, part->first_node, part->top);
    return true;
}

void isti_part_build(const isti_part *part, isti_node *nodes, isti_progress *progress) {
    isti_bin bins[ISTI_MOST_BINS];
    build(part, nodes, bins, progress);
}
