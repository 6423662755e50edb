/* Builds the tree from the top down. All threads share the cuts of large parts, a level at a time and a piece
 * each. They then take the small parts whole, the largest first. A cut comes out the same either way, so any
 * number of threads build the same tree. */
#include "tree/tree.h"

#include "base/checked.h"
#include "base/large.h"
#include "base/threads.h"
#include "tree/frame.h"
#include "tree/part.h"

#include <stdlib.h>

enum {
    PARTS_PER_THREAD = 3, /* at least, so that all threads end at about the same time */
    PIECES_PER_THREAD = 4,
    LEAST_PIECE_LEAVES = 2048,   /* fewer do not repay waking a thread */
    MOST_PIECE_LEAVES = 1 << 14, /* they and their copies fit in a core's cache */
    LEAST_SHARED_LEAVES = 2 * LEAST_PIECE_LEAVES,
    MOST_UNSHARED_LEAVES = 1 << 20 /* a cut of more would keep a cancellation waiting */
};

typedef struct piece {
    isti_bin bins[ISTI_MOST_BINS];
    isti_binning by;
    isti_child *sides[2]; /* where its leaves go */
    isti_box centres[2];
    isti_cut at;
    uint32_t part, first, count;
    uint32_t first_half; /* among the parts */
} piece;

typedef struct building {
    const ist_mesh *mesh;
    isti_tree *tree;
    uint32_t threads;
    isti_progress *progress;
    uint32_t most_unshared, piece_leaves;
    isti_child *spare;
    isti_part *parts; /* each after its parent */
    size_t part_count, part_capacity;
    piece *pieces; /* of one level, in the order of their parts */
    size_t piece_count;
} building;

static bool is_shared(const building *job, const isti_part *part) {
    return part->count > job->most_unshared;
}

static void add_pieces(building *job, size_t part) {
    uint32_t count = job->parts[part].count;
    uint64_t pieces = isti_divide_up(count, job->piece_leaves);
    for (uint64_t k = 0; k < pieces; k++) {
        piece *one = &job->pieces[job->piece_count++];
        one->part = (uint32_t)part;
        one->first = (uint32_t)(k * count / pieces);
        one->count = (uint32_t)((k + 1) * count / pieces) - one->first;
    }
}

static ist_status run(building *job, size_t tasks, isti_range_function *work) {
    return isti_cancellable_for(tasks, 1, job->threads, work, job, job->progress);
}

static void box_pieces(void *context, uint64_t begin, uint64_t end) {
    const building *job = context;
    for (piece *one = job->pieces + begin; one < job->pieces + end; one++) {
        for (uint32_t i = one->first; i < one->first + one->count; i++) {
            isti_prefetch_corners(job->mesh, i);
            job->spare[i] = isti_frame_leaf(&job->tree->frame, job->mesh, i);
        }
        one->centres[0] = isti_leaves_centres(job->spare + one->first, one->count);
        isti_progress_add(job->progress, one->count);
    }
}

static ist_status box_triangles(building *job) {
    isti_part *whole = &job->parts[job->part_count++];
    *whole = (isti_part){isti_box_empty(),          job->spare,    job->spare, &job->tree->root,
                         job->mesh->triangle_count, ISTI_MAX_DEPTH};
    add_pieces(job, 0);
    IST_TRY(run(job, job->piece_count, box_pieces));
    for (size_t k = 0; k < job->piece_count; k++)
        whole->centres = isti_box_join(whole->centres, job->pieces[k].centres[0]);
    return IST_OK;
}

static void bin_pieces(void *context, uint64_t begin, uint64_t end) {
    const building *job = context;
    for (piece *one = job->pieces + begin; one < job->pieces + end; one++) {
        const isti_part *part = &job->parts[one->part];
        one->by = isti_binning_of(&part->centres, part->count);
        isti_bins_fill(&one->by, part->leaves + one->first, one->count, one->bins);
    }
}

/* Adds the halves of the part whose pieces begin at `first`, and returns the next part's first piece. */
static piece *plan_cut(building *job, piece *first) {
    const isti_part *part = &job->parts[first->part];
    piece *end = first + isti_divide_up(part->count, job->piece_leaves);
    isti_bin sum[ISTI_MOST_BINS];
    memcpy(sum, first->bins, sizeof sum);
    for (const piece *one = first + 1; one < end; one++)
        isti_bins_add(&first->by, one->bins, sum);
    isti_cut at = isti_cut_choose(&first->by, sum, part->count, isti_part_most(part));
    isti_part *halves = &job->parts[job->part_count];
    isti_part_divide(part, at.left_count, job->tree->nodes, halves);
    halves[0].centres = halves[1].centres = isti_box_empty();
    uint32_t lefts = 0;
    for (piece *one = first; one < end; one++) {
        one->at = isti_cut_piece(at, one->bins, one->first, one->count);
        one->first_half = (uint32_t)job->part_count;
        one->sides[0] = halves[0].leaves + lefts;
        one->sides[1] = halves[1].leaves + (one->first - lefts);
        lefts += one->at.left_count;
    }
    job->part_count += 2;
    return end;
}

static void cut_pieces(void *context, uint64_t begin, uint64_t end) {
    const building *job = context;
    for (piece *one = job->pieces + begin; one < job->pieces + end; one++) {
        isti_cut_apply(&one->by, one->at, job->parts[one->part].leaves + one->first, one->count,
                       one->sides[0], one->sides[1]);
        one->centres[0] = isti_leaves_centres(one->sides[0], one->at.left_count);
        one->centres[1] = isti_leaves_centres(one->sides[1], one->count - one->at.left_count);
    }
}

/* Cuts the shared parts from `first_part` on. */
static ist_status cut_level(building *job, size_t first_part) {
    job->piece_count = 0;
    for (size_t part = first_part; part < job->part_count; part++)
        if (is_shared(job, &job->parts[part]))
            add_pieces(job, part);
    isti_part *parts = isti_grow(job->parts, job->part_count + 2 * (job->part_count - first_part),
                                 sizeof *parts, "the parts of a mesh's tree", &job->part_capacity);
    if (!parts)
        return IST_OUT_OF_MEMORY;
    job->parts = parts;
    IST_TRY(run(job, job->piece_count, bin_pieces));
    for (piece *first = job->pieces; first < job->pieces + job->piece_count;)
        first = plan_cut(job, first);
    IST_TRY(run(job, job->piece_count, cut_pieces));
    for (const piece *one = job->pieces; one < job->pieces + job->piece_count; one++)
        for (uint32_t side = 0; side < 2; side++) {
            isti_box *centres = &parts[one->first_half + side].centres;
            *centres = isti_box_join(*centres, one->centres[side]);
        }
    return IST_OK;
}

static int compare_larger_first(const void *a, const void *b) {
    uint32_t x = ((const isti_part *)a)->count, y = ((const isti_part *)b)->count;
    return (x < y) - (x > y);
}

static void build_unshared_parts(void *context, uint64_t begin, uint64_t end) {
    const building *job = context;
    for (const isti_part *part = job->parts + begin; part < job->parts + end; part++)
        if (!is_shared(job, part))
            isti_part_build(part, job->tree->nodes, job->progress);
}

static ist_status build_parts(building *job) {
    IST_TRY(box_triangles(job));
    for (size_t first = 0, end = 1; first < end; first = end, end = job->part_count)
        IST_TRY(cut_level(job, first));
    /* A parent is larger than its halves, so it still comes before them. */
    qsort(job->parts, job->part_count, sizeof *job->parts, compare_larger_first);
    IST_TRY(run(job, job->part_count, build_unshared_parts));
    for (size_t k = job->part_count; k-- > 0;)
        if (is_shared(job, &job->parts[k]))
            isti_enclose_node(job->tree->nodes, job->parts[k].first_node, job->parts[k].top);
    return IST_OK;
}

static ist_status allocate_room(building *job) {
    const char *what = "building a mesh's tree";
    uint32_t count = job->mesh->triangle_count;
    size_t most_pieces = count / job->piece_leaves + count / job->most_unshared + 1;
    isti_tree *tree = job->tree;
    tree->node_count = count - 1;
    tree->nodes =
        isti_new_large(tree->node_count, sizeof *tree->nodes, "a mesh's tree", job->threads, job->progress);
    if (tree->nodes)
        job->spare = isti_new_large(count, sizeof *job->spare, what, job->threads, job->progress);
    if (job->spare)
        job->pieces = isti_new_large(most_pieces, sizeof *job->pieces, what, job->threads, job->progress);
    if (job->pieces)
        job->parts = isti_grow(NULL, 1, sizeof *job->parts, what, &job->part_capacity);
    return job->parts ? IST_OK : IST_OUT_OF_MEMORY;
}

static ist_status fill_tree(const ist_mesh *mesh, uint32_t threads, isti_progress *progress,
                            isti_tree *tree) {
    building job = {mesh, tree, isti_thread_count(threads), progress};
    uint32_t share = mesh->triangle_count / job.threads;
    job.most_unshared =
        (uint32_t)isti_min(isti_max(share / PARTS_PER_THREAD, LEAST_SHARED_LEAVES), MOST_UNSHARED_LEAVES);
    job.piece_leaves =
        (uint32_t)isti_min(isti_max(share / PIECES_PER_THREAD, LEAST_PIECE_LEAVES), MOST_PIECE_LEAVES);
    ist_status status = allocate_room(&job);
    if (status == IST_OK)
        status = build_parts(&job);
    free(job.spare);
    free(job.pieces);
    free(job.parts);
    return status;
}

isti_tree *isti_tree_new(const ist_mesh *mesh) {
    isti_tree *tree = isti_new(1, sizeof *tree, "a mesh's tree");
    if (tree) {
        tree->frame = isti_frame_choose(mesh);
        tree->root.link = ISTI_NO_LINK;
    }
    return tree;
}

ist_status isti_tree_build(const ist_mesh *mesh, uint32_t threads, isti_progress *progress, isti_tree **out) {
    isti_tree *tree = isti_tree_new(mesh);
    if (!tree)
        return IST_OUT_OF_MEMORY;
    ist_status status = mesh->triangle_count ? fill_tree(mesh, threads, progress, tree) : IST_OK;
    if (status == IST_OK)
        *out = tree;
    else
        isti_tree_release(tree);
    return status;
}

void isti_tree_release(isti_tree *tree) {
    if (tree)
        free(tree->nodes);
    free(tree);
}
