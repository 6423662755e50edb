#include "tree/collapse.h"

#include "base/checked.h"
#include "base/large.h"
#include "base/threads.h"
#include "tree/branches.h"
#include "tree/vectors.h"
#include "tree/wide.h"

#include <stdlib.h>

_Static_assert(ISTI_WIDTH == 8, "a number for each count of slots fills two vectors");

/* For a subtree that may fill from 1 to 8 slots: the least area of its wide nodes, and how many they then
 * are. Areas are scaled down so that their sums stay finite. */
typedef struct prices {
    isti_floats areas[2];
    uint32_t wide_nodes[ISTI_WIDTH];
} prices;

static const prices leaf_prices;

typedef struct choosing {
    const isti_tree *tree;
    isti_collapse *choices;
    const isti_subtree *branches;
    prices *of_branches;
} choosing;

/* An area carries its number of left slots in its lowest bits, so the least area brings its choice along. An
 * infinite one becomes a NaN, and is ignored. */
#define SLOT_BITS 7

static inline isti_floats improve(isti_floats best, isti_floats areas, int32_t left_slots) {
    return isti_floats_min((isti_floats)(((isti_ints)areas & ~SLOT_BITS) | left_slots), best);
}

/* The last `steps` lanes of `before`, and then the first ones of `after`. */
static inline isti_floats slide(isti_floats before, isti_floats after, int steps) {
    isti_floats middle = ISTI_SHUFFLE(before, after, 2, 3, 4, 5);
    return steps == 0   ? after
           : steps == 1 ? ISTI_SHUFFLE(middle, after, 1, 2, 5, 6)
           : steps == 2 ? middle
                        : ISTI_SHUFFLE(before, middle, 1, 2, 5, 6);
}

static inline void share_slots(const prices *left, const prices *right, isti_floats *best) {
    const isti_floats never = isti_floats_of(INFINITY);
    best[0] = best[1] = never;
#pragma GCC unroll 7
    for (int slots = 1; slots < ISTI_WIDTH; slots++) {
        isti_floats of_left = isti_floats_of(left->areas[(slots - 1) / 4][(slots - 1) % 4]);
        isti_floats front = slide(never, right->areas[0], slots % 4);
        if (slots < 4)
            best[0] = improve(best[0], of_left + front, slots);
        best[1] = improve(
            best[1], of_left + (slots < 4 ? slide(right->areas[0], right->areas[1], slots) : front), slots);
    }
}

static inline float scaled_area(const isti_node *node) {
    isti_floats sides =
        isti_box_sides(isti_box_join(isti_box_of(&node->children[0]), isti_box_of(&node->children[1])));
    return (sides[0] * sides[1] + sides[1] * sides[2] + sides[2] * sides[0]) * 0x1p-32f;
}

/* What `choose` gives for two leaves, as over a third of all nodes have. */
static inline void choose_for_leaves(const choosing *job, int32_t node, prices *own) {
    job->choices[node] = (isti_collapse){0x11111110, 1};
    *own = (prices){{{scaled_area(&job->tree->nodes[node])}}, {1}};
}

/* `own` may be one of the children's prices. */
static inline void choose(const choosing *job, int32_t node, const prices *left, const prices *right,
                          prices *own) {
    isti_floats best[2];
    share_slots(left, right, best);
    isti_floats whole = isti_floats_of(best[1][3] + scaled_area(&job->tree->nodes[node]));
    best[0] = improve(best[0], whole, 0);
    best[1] = improve(best[1], whole + (isti_floats){0, 0, 0, INFINITY}, 0);
    isti_ints shares[2] = {(isti_ints)best[0] & SLOT_BITS, (isti_ints)best[1] & SLOT_BITS};
    isti_ints pairs = shares[0] | shares[1] << 16;
    isti_collapse choice = {(uint32_t)(pairs[1] << 4 | pairs[2] << 8 | pairs[3] << 12 | pairs[0])};
    uint32_t counts[ISTI_WIDTH];
#pragma GCC unroll 8
    for (uint32_t slots = ISTI_WIDTH; slots > 0; slots--) {
        uint32_t share = isti_left_slots(choice, slots);
        uint32_t opened = left->wide_nodes[(share - 1) % ISTI_WIDTH] + right->wide_nodes[slots - share - 1];
        if (slots == ISTI_WIDTH)
            choice.wide_nodes = opened + 1;
        uint32_t if_opened = share ? ~0u : 0;
        counts[slots - 1] = (opened & if_opened) | (choice.wide_nodes & ~if_opened);
    }
    job->choices[node] = choice;
    for (int half = 0; half < 2; half++)
        own->areas[half] = (isti_floats)((isti_ints)best[half] & ~SLOT_BITS);
    for (int k = 0; k < ISTI_WIDTH; k++)
        own->wide_nodes[k] = counts[k];
}

/* Going backwards through the nodes, a left child's prices are the latest, and a right child's those before.
 * The bottom of the stack has a leaf's. */
static prices choose_in_branch(const choosing *job, isti_subtree branch) {
    prices stack[1 + ISTI_MAX_DEPTH];
    stack[0] = leaf_prices;
    size_t height = 0;
    for (uint32_t k = branch.node_count; k-- > 0;) {
        int32_t node = branch.link + (int32_t)k;
        const prices *below[2];
        for (int side = 0; side < 2; side++) {
            size_t is_node = job->tree->nodes[node].children[side].link >= 0;
            below[side] = &stack[height * is_node];
            height -= is_node;
        }
        height++;
        if (below[0] == below[1])
            choose_for_leaves(job, node, &stack[height]);
        else
            choose(job, node, below[0], below[1], &stack[height]);
    }
    return stack[height];
}

static void choose_in_branches(void *context, uint64_t begin, uint64_t end) {
    const choosing *job = context;
    for (uint64_t k = begin; k < end; k++)
        job->of_branches[k] = choose_in_branch(job, job->branches[k]);
}

static prices choose_above_branches(const choosing *job, isti_subtree part, size_t *next_branch) {
    if (isti_is_branch(part))
        return job->of_branches[(*next_branch)++];
    prices below[2], own;
    for (int side = 0; side < 2; side++)
        below[side] = choose_above_branches(job, isti_subtree_child(job->tree, part, side), next_branch);
    choose(job, part.link, &below[0], &below[1], &own);
    return own;
}

ist_status isti_collapse_choose(const isti_tree *tree, uint32_t threads, isti_progress *progress,
                                isti_collapse **out) {
    const char *what = "collapsing a mesh's tree";
    uint32_t count = 0;
    isti_subtree *branches = isti_tree_branches(tree, &count);
    choosing job = {tree, NULL, branches, branches ? isti_new(count, sizeof(prices), what) : NULL};
    if (job.of_branches)
        job.choices = isti_new_large(tree->node_count, sizeof *job.choices, what, threads, progress);
    ist_status status = job.choices
                            ? isti_cancellable_for(count, 1, threads, choose_in_branches, &job, progress)
                            : IST_OUT_OF_MEMORY;
    if (status == IST_OK) {
        choose_above_branches(&job, isti_whole_tree(tree), &(size_t){0});
        *out = job.choices;
    } else {
        free(job.choices);
    }
    free(job.of_branches);
    free(branches);
    return status;
}
