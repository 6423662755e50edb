/* The kernels of one stage. A pass answers the segments that it can, and lists the rest for the next. */
#ifndef ISTI_SEARCH_PASS_H
#define ISTI_SEARCH_PASS_H

#include "report.h"
#include "walk.h"

IST_FN void answer_segment(const isti_pass *pass, int32_t mode, uint32_t item, IST_GLOBAL uint32_t *scratch) {
    probe query = {load_segment(&pass->batch, item), pass->batch.triangles, scratch};
    contact kept[MOST_KEPT];
    search state = begin_search(query, kept);
    if (admit_segment(&pass->batch, &query.line)) {
        course way = course_of(&pass->tree.frame, &query.line);
        do {
            if (pass->tree.is_compact)
                walk_tree(&pass->tree, true, mode, &way, &state);
            else
                walk_tree(&pass->tree, false, mode, &way, &state);
        } while (begin_next_round(&state, mode));
    }
    if (!report_answer(&pass->batch, mode, item, &state))
        pass->undecided.items[ist_atomic_add_u32(pass->undecided.length, 1)] = item;
}

/* Only the device knows how long a list is, so a fixed number of workers share it. The float stage always
 * comes first, with a worker for each segment. */
IST_FN void run_pass(const isti_pass *pass, int32_t mode, uint32_t worker) {
    IST_GLOBAL uint32_t *scratch =
        STAGE == EXACT_STAGE ? pass->scratch + (uint64_t)worker * pass->scratch_words : 0;
    if (STAGE == FLOAT_STAGE) {
        answer_segment(pass, mode, worker, scratch);
        return;
    }
    isti_segment_list to_do = pass->to_do;
    uint32_t count = to_do.items ? *to_do.length : pass->batch.count;
    for (uint32_t k = worker; k < count; k += pass->workers)
        answer_segment(pass, mode, to_do.items ? to_do.items[k] : k, scratch);
}

/* The float stage is bound by its walk, but its report works in doubles and would take the registers. */
#if STAGE == FLOAT_STAGE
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

#endif
