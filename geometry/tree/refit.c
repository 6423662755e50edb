/* Gives a tree's links new boxes. */
#include "base/checked.h"
#include "base/large.h"
#include "base/threads.h"
#include "tree/branches.h"
#include "tree/frame.h"
#include "tree/vectors.h"

#include <stdlib.h>

typedef struct refitting {
    const isti_tree *source;
    const ist_mesh *mesh;
    isti_tree *tree;
    const isti_subtree *branches;
    isti_progress *progress;
} refitting;

/* A node must have been refitted before its box is asked for. */
static void refit_child(const refitting *job, int32_t link, isti_child *child) {
    if (link < 0)
        *child = isti_frame_leaf(&job->tree->frame, job->mesh, (uint32_t)~link);
    else
        isti_enclose_node(job->tree->nodes, link, child);
}

static void refit_node(const refitting *job, int32_t node) {
    for (int side = 0; side < 2; side++)
        refit_child(job, job->source->nodes[node].children[side].link,
                    &job->tree->nodes[node].children[side]);
}

static void refit_branches(void *context, uint64_t begin, uint64_t end) {
    const refitting *job = context;
    for (const isti_subtree *branch = job->branches + begin; branch < job->branches + end; branch++) {
        for (uint32_t k = branch->node_count; k-- > 0;)
            refit_node(job, branch->link + (int32_t)k);
        isti_progress_add(job->progress, ISTI_TREE_PASSES * ((uint64_t)branch->node_count + 1));
    }
}

static void refit_above_branches(const refitting *job, isti_subtree part) {
    if (isti_is_branch(part))
        return;
    for (int side = 0; side < 2; side++)
        refit_above_branches(job, isti_subtree_child(job->source, part, side));
    refit_node(job, part.link);
}

static ist_status refit_nodes(refitting job, uint32_t threads) {
    isti_tree *tree = job.tree;
    tree->node_count = job.source->node_count;
    tree->nodes =
        isti_new_large(tree->node_count, sizeof *tree->nodes, "a mesh's tree", threads, job.progress);
    uint32_t count = 0;
    isti_subtree *branches = tree->nodes ? isti_tree_branches(job.source, &count) : NULL;
    if (!branches)
        return IST_OUT_OF_MEMORY;
    job.branches = branches;
    ist_status status = isti_cancellable_for(count, 1, threads, refit_branches, &job, job.progress);
    free(branches);
    IST_TRY(status);
    refit_above_branches(&job, isti_whole_tree(job.source));
    refit_child(&job, job.source->root.link, &tree->root);
    return IST_OK;
}

ist_status isti_tree_refit(const isti_tree *source, const ist_mesh *mesh, uint32_t threads,
                           isti_progress *progress, isti_tree **out) {
    isti_tree *tree = isti_tree_new(mesh);
    if (!tree)
        return IST_OUT_OF_MEMORY;
    refitting job = {source, mesh, tree, NULL, progress};
    ist_status status = mesh->triangle_count ? refit_nodes(job, threads) : IST_OK;
    if (status == IST_OK)
        *out = tree;
    else
        isti_tree_release(tree);
    return status;
}
