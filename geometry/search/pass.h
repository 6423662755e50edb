/* The kernels of one stage. A pass answers the segments that it can, and lists the rest for the next. */
#ifndef ISTI_SEARCH_PASS_H
#define ISTI_SEARCH_PASS_H

#include "rounds.h"

IST_FN void walk_tree(const isti_tree_view *tree, bool is_compact, int32_t mode, const isti_course *way,
                      search *state) {
    int32_t stack[ISTI_STACK_HEIGHT];
    int32_t height = 0;
    stack[height++] = ISTI_NO_LINK;
    for (int32_t link = tree->root;; link = stack[--height]) {
        link = isti_descend(tree->nodes, is_compact, way, state->from, state->to, link, stack, &height);
        if (link == ISTI_NO_LINK || !offer_triangle(state, mode, ~link))
            return;
    }
}

IST_FN void answer_segment(const isti_pass *pass, int32_t mode, uint32_t item, IST_GLOBAL uint32_t *scratch) {
    isti_contact kept[MOST_KEPT];
    search state;
    for (bool goes_on = begin_search(&pass->batch, mode, item, scratch, kept, &state); goes_on;
         goes_on = end_round(&pass->batch, mode, item, &state)) {
        isti_course way = isti_course_of(&pass->tree.frame, &state.query.line);
        /* The exact stage is not worth a loop for each kind of node. */
        if (ISTI_STAGE == ISTI_EXACT_STAGE)
            walk_tree(&pass->tree, pass->tree.is_compact, mode, &way, &state);
        else if (pass->tree.is_compact)
            walk_tree(&pass->tree, true, mode, &way, &state);
        else
            walk_tree(&pass->tree, false, mode, &way, &state);
    }
    if (!report_answer(&pass->batch, mode, item, &state))
        pass->undecided.items[ist_atomic_add_u32(pass->undecided.length, 1)] = item;
}

/* Only the device knows how long a list is, so a fixed number of workers share it. The float stage always
 * comes first, with a worker for each segment. */
IST_FN void run_pass(const isti_pass *pass, int32_t mode, uint32_t worker) {
    IST_GLOBAL uint32_t *scratch =
        ISTI_STAGE == ISTI_EXACT_STAGE ? pass->scratch + (uint64_t)worker * pass->scratch_words : 0;
    if (ISTI_STAGE == ISTI_FLOAT_STAGE) {
        answer_segment(pass, mode, worker, scratch);
        return;
    }
    isti_segment_list to_do = pass->to_do;
    uint32_t count = to_do.items ? *to_do.length : pass->batch.count;
    for (uint32_t k = worker; k < count; k += pass->workers)
        answer_segment(pass, mode, to_do.items ? to_do.items[k] : k, scratch);
}

/* The float stage is bound by its walk, but its reports work in doubles and would take the registers. */
#if ISTI_STAGE == ISTI_FLOAT_STAGE
#define PASS_KERNEL IST_LEAN_KERNEL
#else
#define PASS_KERNEL IST_KERNEL
#endif

PASS_KERNEL(find_first, isti_pass, pass, worker) {
    run_pass(&pass, ISTI_MODE_FIRST, (uint32_t)worker);
}

PASS_KERNEL(find_any, isti_pass, pass, worker) {
    run_pass(&pass, ISTI_MODE_ANY, (uint32_t)worker);
}

PASS_KERNEL(find_count, isti_pass, pass, worker) {
    run_pass(&pass, ISTI_MODE_COUNT, (uint32_t)worker);
}

PASS_KERNEL(find_all, isti_pass, pass, worker) {
    run_pass(&pass, ISTI_MODE_ALL, (uint32_t)worker);
}

PASS_KERNEL(locate, isti_pass, pass, worker) {
    run_pass(&pass, ISTI_MODE_LOCATE, (uint32_t)worker);
}

PASS_KERNEL(find_intervals, isti_pass, pass, worker) {
    run_pass(&pass, ISTI_MODE_INTERVALS, (uint32_t)worker);
}

#endif
