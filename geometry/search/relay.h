/* The walk for long segments on a GPU. Their walks differ so much that a warp which waits for its slowest
 * lane leaves three quarters of them idle. Here a warp has many more segments than lanes. It stops descending
 * once some lanes wait at a leaf, and gives new segments to those that have finished. */
#ifndef ISTI_SEARCH_RELAY_H
#define ISTI_SEARCH_RELAY_H

#include "lanes.h"
#include "rounds.h"

enum {
    LANES_FOR_LEAVES = 9,  /* a descent ends when so many have left it */
    LANES_FOR_RESTART = 8, /* fewer wait for more to finish */
    STEPS_FOR_EACH_VOTE = 2
};

enum {
    NO_ITEM_YET = -1,
    NO_ITEM_LEFT = -2,
    NOT_ANSWERED = -2 /* in place of a segment's first triangle */
};

typedef struct runner {
    search state;
    isti_course way;
    int32_t item;
    bool is_searching; /* else its segment needs no round */
    int32_t link;
    int32_t *top;
} runner;

IST_FN void descend_together(const isti_pass *pass, bool is_compact, runner *own) {
    int32_t least = isti_later((int32_t)count_lanes(lanes_where(own->link >= 0)) - LANES_FOR_LEAVES, 0);
    do {
        for (int32_t step = 0; step < STEPS_FOR_EACH_VOTE; step++)
            if (own->link >= 0)
                own->link = isti_visit_node(pass->tree.nodes, is_compact, &own->way, own->state.from,
                                            own->state.to, own->link, &own->top);
    } while ((int32_t)count_lanes(lanes_where(own->link >= 0)) > least);
}

/* Positions are left until all lanes can work on them at once. */
IST_FN void finish_segment(const isti_pass *pass, int32_t mode, const runner *own) {
    const search *state = &own->state;
    if (mode == ISTI_MODE_FIRST)
        pass->nearest[own->item] = state->is_undecided ? NOT_ANSWERED : state->kept->triangle;
    else if (!report_answer(&pass->batch, mode, (uint32_t)own->item, state))
        pass_on(pass, (uint32_t)own->item);
}

IST_FN bool report_nearest(const isti_batch *batch, uint32_t item, int32_t triangle) {
    isti_probe query = {load_segment(batch, item), batch->triangles, 0, 0};
    isti_contact found = {0, 0, triangle, 0};
    store_byte(batch->columns[ISTI_HIT], item, triangle >= 0);
    return report_contact(batch, item, &query, found);
}

/* A warp's segments are those that its lanes would have, if each took every `workers`-th. */
IST_FN int32_t item_in_turn(const isti_pass *pass, uint32_t worker, uint32_t turn) {
    uint32_t item = turn / WARP_LANES * pass->workers + worker / WARP_LANES * WARP_LANES + turn % WARP_LANES;
    return item < pass->batch.count ? (int32_t)item : NO_ITEM_LEFT;
}

/* Starts the next round, or the next segment, of each lane that waits. Returns the turns that are then taken.
 */
IST_FN uint32_t restart_lanes(const isti_pass *pass, int32_t mode, uint32_t worker, uint32_t turns,
                              bool waits, isti_contact *kept, int32_t *stack, runner *own) {
    bool goes_on =
        waits && own->is_searching && end_round(&pass->batch, mode, (uint32_t)own->item, &own->state);
    uint32_t free_lanes = lanes_where(waits && !goes_on);
    if (waits && !goes_on) {
        if (own->item != NO_ITEM_YET)
            finish_segment(pass, mode, own);
        own->item = item_in_turn(pass, worker, turns + count_lower_lanes(free_lanes));
        goes_on = own->is_searching =
            own->item >= 0 && begin_search(&pass->batch, mode, (uint32_t)own->item, 0, kept, &own->state);
    }
    if (goes_on) {
        own->way = isti_course_of(&pass->tree.frame, &own->state.query.line);
        own->link = pass->tree.root;
        own->top = stack + 1; /* above ISTI_NO_LINK */
    }
    return turns + count_lanes(free_lanes);
}

IST_FN void walk_in_relay(const isti_pass *pass, int32_t mode, uint32_t worker) {
    isti_contact kept[MOST_KEPT] = ISTI_ZEROS;
    int32_t stack[ISTI_STACK_HEIGHT];
    stack[0] = ISTI_NO_LINK;
    runner own = ISTI_ZEROS;
    own.state.kept = kept;
    own.state.query.triangles = pass->batch.triangles;
    own.state.to = 1;
    own.item = NO_ITEM_YET;
    own.link = ISTI_NO_LINK;
    own.top = stack;
    for (uint32_t turns = 0;;) {
        bool waits = own.link == ISTI_NO_LINK && own.item != NO_ITEM_LEFT;
        uint32_t waiting = lanes_where(waits);
        if (count_lanes(waiting) >= LANES_FOR_RESTART || !lanes_where(own.link != ISTI_NO_LINK)) {
            if (!waiting)
                return;
            turns = restart_lanes(pass, mode, worker, turns, waits, kept, stack, &own);
        }
        if (pass->tree.is_compact)
            descend_together(pass, true, &own);
        else
            descend_together(pass, false, &own);
        if (own.link < 0 && own.link != ISTI_NO_LINK)
            own.link = offer_triangle(&own.state, mode, ~own.link) ? *--own.top : ISTI_NO_LINK;
    }
}

IST_FN void run_relay(const isti_pass *pass, int32_t mode, uint32_t worker) {
    if (!pass->counters->is_for_relay)
        return;
    walk_in_relay(pass, mode, worker);
    if (mode != ISTI_MODE_FIRST)
        return;
    await_lanes();
    for (uint32_t item = worker; item < pass->batch.count; item += pass->workers) {
        int32_t triangle = pass->nearest[item];
        if (triangle == NOT_ANSWERED || !report_nearest(&pass->batch, item, triangle))
            pass_on(pass, item);
    }
}

#endif
