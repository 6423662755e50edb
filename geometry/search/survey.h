/* Decides whether a batch is the relay's. That pays where neighbouring segments' walks differ in length, and
 * costs a third more where they do not. So a sample of pairs of neighbours walks through its boxes. */
#ifndef ISTI_SEARCH_SURVEY_H
#define ISTI_SEARCH_SURVEY_H

#include "batch.h"
#include <isthmus/internal/search/walk.h>

enum {
    MOST_SURVEYED_STEPS = 48, /* more than the shortest walks take in the largest trees */
    STEPS_OF_OTHER_WORK = 28  /* what the relay pays to start a segment and to write its answer */
};

typedef struct sampled_walk {
    int32_t steps;
    int32_t link; /* where it was stopped, or ISTI_NO_LINK if it ended */
} sampled_walk;

typedef struct sample {
    sampled_walk walks[ISTI_SURVEY_THREADS];
    uint32_t steps, gaps;
} sample;

IST_FN sampled_walk walk_through_boxes(const isti_pass *pass, uint32_t item) {
    const isti_batch *batch = &pass->batch;
    const isti_tree_view *tree = &pass->tree;
    isti_segment line =
        batch->columns[ISTI_ENDS].data ? load_segment(batch, item) : load_sounding_ray(batch, item);
    isti_course way = isti_course_of(&tree->frame, &line);
    int32_t stack[ISTI_STACK_HEIGHT], *top = stack;
    *top++ = ISTI_NO_LINK;
    sampled_walk walk = {0, isti_is_finite_segment(&line) ? tree->root : ISTI_NO_LINK};
    for (; walk.steps < MOST_SURVEYED_STEPS && walk.link != ISTI_NO_LINK; walk.steps++)
        walk.link = walk.link < 0
                        ? *--top
                        : isti_visit_node(tree->nodes, tree->is_compact, &way, 0, 1, walk.link, &top);
    return walk;
}

/* Two long walks that have gone apart are taken to differ by half. */
IST_FN int32_t gap_between(sampled_walk one, sampled_walk two) {
    if (one.link != ISTI_NO_LINK && two.link != ISTI_NO_LINK)
        return one.link == two.link ? 0 : MOST_SURVEYED_STEPS / 2;
    return isti_later(one.steps - two.steps, two.steps - one.steps);
}

/* The pairs' places are multiples of the golden ratio, which fall in with no period. */
IST_BLOCK_KERNEL(survey, isti_pass, pass, block, sample, shared) {
    IST_PHASE (block, thread) {
        uint32_t last = pass.batch.count - 1;
        uint32_t item = ist_high_product_u32(thread.rank / 2 * 0x9e3779b9u, last) + thread.rank % 2;
        shared->walks[thread.rank] = walk_through_boxes(&pass, item < last ? item : last);
        if (thread.rank == 0)
            shared->steps = shared->gaps = 0;
    }
    IST_PHASE (block, thread) {
        sampled_walk own = shared->walks[thread.rank];
        ist_shared_atomic_add_u32(&shared->steps, (uint32_t)own.steps + STEPS_OF_OTHER_WORK);
        ist_shared_atomic_add_u32(&shared->gaps, (uint32_t)gap_between(own, shared->walks[thread.rank ^ 1]));
    }
    IST_PHASE (block, thread) {
        isti_counters fresh = {{0, 0}, 100 * shared->gaps >= pass.least_unevenness * shared->steps, 0};
        if (thread.rank == 0)
            *pass.counters = fresh;
    }
}

#endif
