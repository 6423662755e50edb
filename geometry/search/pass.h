/* The kernels of one stage. A pass answers the segments that it can, and lists the rest for the next. */
#ifndef ISTI_SEARCH_PASS_H
#define ISTI_SEARCH_PASS_H

#include "rounds.h"

#if ISTI_IS_FIRST_STAGE
#include "relay.h"
#include "survey.h"
#endif

IST_FN void walk_tree(const isti_tree_view *tree, int32_t mode, search *state) {
    isti_course way = isti_course_of(&tree->frame, &state->query.line);
    int32_t stack[ISTI_STACK_HEIGHT], *top = stack;
    *top++ = ISTI_NO_LINK;
    for (int32_t link = tree->root;; link = *--top) {
        link = isti_descend(tree->nodes, tree->is_compact, &way, state->from, state->to, link, &top);
        if (link == ISTI_NO_LINK || !offer_triangle(state, mode, ~link))
            return;
    }
}

IST_FN void answer_segment(const isti_pass *pass, int32_t mode, uint32_t item, IST_GLOBAL uint32_t *scratch) {
    isti_contact kept[MOST_KEPT];
    search state;
    for (bool goes_on = begin_search(&pass->batch, mode, item, scratch, kept, &state); goes_on;
         goes_on = end_round(&pass->batch, mode, item, &state))
        walk_tree(&pass->tree, mode, &state);
    if (!report_answer(&pass->batch, mode, item, &state))
        pass_on(pass, item);
}

#if ISTI_IS_FIRST_STAGE

IST_FN void run_pass(const isti_pass *pass, int32_t mode, uint32_t worker) {
    if (pass->counters && pass->counters->is_for_relay)
        return;
    for (uint32_t item = worker; item < pass->batch.count; item += pass->workers)
        answer_segment(pass, mode, item, 0);
}

/* A first stage waits for memory, so it needs many warps, and its rare paths must not take the registers. The
 * numbers are the fastest on compute capability 9.0. A relay needs a few more. */
#define REGISTERS(for_floats, for_doubles) (ISTI_STAGE == ISTI_FLOAT_STAGE ? (for_floats) : (for_doubles))
#define DEFINE_PASS(name, mode, registers)                                                                   \
    ISTI_KERNEL_IN_REGISTERS(registers, name, isti_pass, pass, worker) {                                     \
        run_pass(&pass, mode, (uint32_t)worker);                                                             \
    }                                                                                                        \
    ISTI_KERNEL_IN_REGISTERS((registers) + 8, name##_in_relay, isti_pass, pass, worker) {                    \
        run_relay(&pass, mode, (uint32_t)worker);                                                            \
    }

#else

enum {
    SPREAD_WORKERS = 1 << 16 /* about as many as a large GPU runs at once */
};

/* Only the device knows how long a list is, so a fixed number of workers share it. The lanes of a warp wait
 * for each other, so a short list is spread over many warps. */
IST_FN void run_pass(const isti_pass *pass, int32_t mode, uint32_t worker) {
    const uint32_t count = *pass->to_do.length;
    const uint32_t room = pass->workers < SPREAD_WORKERS ? pass->workers : SPREAD_WORKERS;
    uint32_t shift = 0;
    while (1u << shift < ISTI_MOST_LANES && count <= room >> (shift + 1))
        shift++;
    if (worker >> shift << shift != worker)
        return;
    IST_GLOBAL uint32_t *scratch =
        ISTI_STAGE == ISTI_EXACT_STAGE ? pass->scratch + (uint64_t)worker * pass->scratch_words : 0;
    for (uint32_t k = worker >> shift; k < count; k += pass->workers)
        answer_segment(pass, mode, pass->to_do.items[k], scratch);
}

#define LIST_REGISTERS (ISTI_STAGE == ISTI_EXACT_STAGE ? 168 : 128)
#define DEFINE_PASS(name, mode, registers)                                                                   \
    ISTI_KERNEL_IN_REGISTERS(LIST_REGISTERS, name, isti_pass, pass, worker) {                                \
        run_pass(&pass, mode, (uint32_t)worker);                                                             \
    }

#endif

DEFINE_PASS(find_first, ISTI_MODE_FIRST, REGISTERS(48, 72))
DEFINE_PASS(find_any, ISTI_MODE_ANY, REGISTERS(40, 64))
DEFINE_PASS(find_count, ISTI_MODE_COUNT, REGISTERS(48, 72))
DEFINE_PASS(find_all, ISTI_MODE_ALL, REGISTERS(88, 120))
DEFINE_PASS(locate, ISTI_MODE_LOCATE, REGISTERS(48, 72))
DEFINE_PASS(find_intervals, ISTI_MODE_INTERVALS, REGISTERS(88, 120))

#endif
