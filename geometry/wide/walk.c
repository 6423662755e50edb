/* A walk for one segment at a time spends most of its life on wrong guesses of branches and on loads that
 * depend on each other. So many segments are under way at once, each in a lane with its own stack, and the
 * lanes are sorted by what they need next: a node, a triangle, or a new segment. Each sort of step then runs
 * as a loop whose turns are independent, and that for nodes has no branch at all. */
#include "wide/walk.h"

#define ISTI_STAGE ISTI_EXACT_STAGE
#include "search/rounds.h"
#include "wide/leaves.h"
#include "wide/nodes.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    SEGMENTS_AHEAD = 64 /* between a prefetch and its use */
};

typedef struct workspace {
    lane lanes[LANES];
    lane *lists[sizeof(queues) / sizeof(lane_list)][LANES + GROUP + LOOK_AHEAD];
    int32_t stacks[LANES][STACK_LINKS];
    isti_contact kept[LANES * MOST_KEPT];
    uint32_t scratch[ISTI_DOUBLE_SCRATCH_WORDS];
} workspace;

IST_FN void begin_rounds(const isti_wide_tree *tree, queues *next) {
    lane_list list = take_all(&next->starting);
    const isti_frame frame = tree->frame;
    for (lane **at = list.first; at < list.end; at++) {
        aim_lane(&frame, *at);
        send(*at, (*at)->is_searching ? tree->root : ISTI_NO_LINK, next);
    }
}

IST_FN void begin_segment(int mode, const isti_batch *batch, uint32_t item, uint32_t *scratch, lane *one,
                          queues *next) {
    const double none = ist_double_from_bits((uint64_t)0x7ff8 << 48);
    if (batch->count - item > SEGMENTS_AHEAD)
        for (int column = ISTI_STARTS; column <= (mode == ISTI_MODE_LOCATE ? ISTI_STARTS : ISTI_ENDS);
             column++)
            __builtin_prefetch(cell_of(batch->columns[column], item + SEGMENTS_AHEAD));
    one->item = item;
    one->placed = -1;
    one->where = (isti_fractions){none, none, none};
    one->is_searching = begin_search(batch, mode, item, scratch, one->kept, &one->state);
    append_if(true, one, &next->starting);
}

/* Most nearest contacts have been placed already. They are then written just as misses are, with no branch.
 */
IST_FN void report_lane(const isti_batch *batch, int mode, const lane *one) {
    const isti_column *columns = batch->columns;
    if (mode != ISTI_MODE_FIRST || one->placed != one->kept[0].triangle) {
        report_answer(batch, mode, one->item, &one->state);
        return;
    }
    store_byte(columns[ISTI_HIT], one->item, one->placed >= 0);
    report_triangle(batch, one->item, one->placed);
    store_doubles(columns[ISTI_T], one->item, 1, &one->where.t);
    store_doubles(columns[ISTI_U], one->item, 1, &one->where.u);
    store_doubles(columns[ISTI_V], one->item, 1, &one->where.v);
    if (columns[ISTI_DISTANCE].data || columns[ISTI_POINT].data || columns[ISTI_NORMAL].data)
        report_point_and_normal(columns, one->item, &one->state.query, one->placed, one->where);
}

/* The triangles then have time to arrive while finished lanes are served. */
IST_FN void sort_others(isti_triangle_view triangles, queues *next) {
    lane_list list = take_all(&next->others);
    for (lane **at = list.first; at < list.end; at++) {
        lane *one = *at;
        append_if(one->link != ISTI_NO_LINK, one, &next->leaves);
        append_if(one->link == ISTI_NO_LINK, one, &next->finished);
    }
    for (lane **at = next->leaves.first; at < next->leaves.end; at++)
        prefetch_triangle(triangles, ~(*at)->link);
}

IST_FN lane_list empty_list(workspace *space, int which) {
    return (lane_list){space->lists[which], space->lists[which]};
}

/* Nodes are visited until half of the lanes wait for something else, so that the other loops are long too. */
IST_FN void walk_batch(const isti_wide_tree *tree, int mode, const isti_batch *batch, workspace *space) {
    queues next = {empty_list(space, 0), empty_list(space, 1), empty_list(space, 2), empty_list(space, 3),
                   empty_list(space, 4)};
    uint32_t begun = 0;
    for (; begun < LANES && begun < batch->count; begun++) {
        lane *one = &space->lanes[begun];
        one->stack = space->stacks[begun];
        one->kept = &space->kept[mode == ISTI_MODE_FIRST ? begun : begun * MOST_KEPT];
        begin_segment(mode, batch, begun, space->scratch, one, &next);
    }
    for (uint32_t answered = 0; answered < batch->count;) {
        begin_rounds(tree, &next);
        do
            visit_nodes(tree->nodes, mode, &next);
        while (next.nodes.end - next.nodes.first > LANES / 2);
        sort_others(batch->triangles, &next);
        lane_list list = take_all(&next.finished);
        for (lane **at = list.first; at < list.end; at++) {
            lane *one = *at;
            if (one->is_searching && end_round(batch, mode, one->item, &one->state)) {
                append_if(true, one, &next.starting);
                continue;
            }
            report_lane(batch, mode, one);
            answered++;
            if (begun < batch->count)
                begin_segment(mode, batch, begun++, space->scratch, one, &next);
        }
        visit_leaves(batch->triangles, mode, &next);
    }
}

static void prepare_tables(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_packed_positions);
}

/* The copy's links are its slots' numbers, which the lane's stack then holds. */
uint32_t isti_wide_visit(const isti_wide_node *node, const isti_frame *frame, const isti_segment *line,
                         float from, float to, uint8_t *order) {
    prepare_tables();
    isti_wide_node numbered = *node;
    for (int slot = 0; slot < ISTI_WIDTH; slot++)
        numbered.links[slot] = slot;
    int32_t stack[1 + ISTI_WIDTH];
    lane one = {.stack = stack, .state = {.query = {*line}, from, to}};
    aim_lane(frame, &one);
    visit_node(&numbered, ISTI_MODE_ALL, &one);
    uint32_t count = 0;
    for (const int32_t *link = one.top; *link != ISTI_NO_LINK; link--)
        order[count++] = (uint8_t)*link;
    return count;
}

ist_status isti_wide_walk(const isti_wide_tree *tree, int mode, const isti_batch *batch) {
    prepare_tables();
    workspace *space = aligned_alloc(_Alignof(workspace), sizeof *space);
    if (!space)
        return ist_fail(IST_OUT_OF_MEMORY, "no host memory for a query's %zu bytes of stacks", sizeof *space);
    if (mode == ISTI_MODE_FIRST)
        walk_batch(tree, ISTI_MODE_FIRST, batch, space);
    else if (mode == ISTI_MODE_ANY)
        walk_batch(tree, ISTI_MODE_ANY, batch, space);
    else if (mode == ISTI_MODE_COUNT)
        walk_batch(tree, ISTI_MODE_COUNT, batch, space);
    else
        walk_batch(tree, mode, batch, space);
    free(space);
    return IST_OK;
}
