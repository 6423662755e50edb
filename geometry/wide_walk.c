/* A walk for one segment at a time spends most of its life on wrong guesses of branches and on loads that
 * depend on each other. So many segments are under way at once, each in a lane with its own stack, and the
 * lanes are sorted by what they need next: a node, a triangle, or a new segment. Each sort of step then runs
 * as a loop whose turns are independent, and that for nodes has no branch at all. */
#include "wide_walk.h"

#include "base/checked.h"

#define STAGE EXACT_STAGE
#include "search/report.h"
#include "search/slab.h"

#include <immintrin.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    LANES = 64,
    PREFETCH_LANES = 3,
    /* A visit replaces one link by at most eight, and writes all eight. The first link is ISTI_NO_LINK. */
    STACK_LINKS = 1 + (ISTI_WIDTH - 1) * ISTI_MAX_DEPTH + ISTI_WIDTH
};

typedef struct lane {
    slab slabs[3];
    uint32_t near_side[3]; /* byte offsets from an axis's planes to the near and the far ones */
    uint32_t far_side[3];
    uint32_t octant;
    uint32_t item;
    int32_t link; /* the next step */
    int32_t *top; /* of the stack: the link to take after that */
    search state;
    int32_t stack[STACK_LINKS];
    contact kept[MOST_KEPT];
} lane;

typedef struct lane_list {
    lane **first;
    lane **end;
} lane_list;

/* Lanes by their next step. */
typedef struct queues {
    lane_list nodes, leaves, finished;
} queues;

typedef struct workspace {
    lane lanes[LANES];
    lane *lists[3][LANES + PREFETCH_LANES + 1];
    uint32_t scratch[ISTI_DOUBLE_SCRATCH_WORDS];
} workspace;

/* For each set of children, their positions packed to the front, a byte each. */
static uint64_t packed_positions[1 << ISTI_WIDTH];

static void fill_packed_positions(void) {
    for (uint32_t set = 0; set < ISTI_LENGTH(packed_positions); set++)
        for (int position = ISTI_WIDTH - 1; position >= 0; position--)
            if (set >> position & 1)
                packed_positions[set] = packed_positions[set] << 8 | (uint64_t)position;
}

IST_FN void append_if(bool condition, lane *one, lane_list *list) {
    *list->end = one;
    list->end += condition;
}

/* Empties the list, and returns what it held. A step adds at most one lane for each that it has taken, so it
 * may refill the list while it reads the old one. */
IST_FN lane_list take_all(lane_list *list) {
    lane_list held = *list;
    list->end = list->first;
    return held;
}

IST_FN void send(lane *one, int32_t link, queues *next) {
    one->link = link;
    append_if(link >= 0, one, &next->nodes);
    append_if((uint32_t)link > (uint32_t)ISTI_NO_LINK, one, &next->leaves);
    append_if(link == ISTI_NO_LINK, one, &next->finished);
}

IST_FN void begin_round(lane *one, int32_t root, queues *next) {
    one->stack[0] = ISTI_NO_LINK;
    one->top = one->stack;
    send(one, root, next);
}

IST_FN void begin_segment(const isti_wide_tree *tree, const isti_batch *batch, uint32_t item,
                          uint32_t *scratch, lane *one, queues *next) {
    probe query = {load_segment(batch, item), batch->triangles, scratch};
    one->item = item;
    one->state = begin_search(query, one->kept);
    uint32_t octant = 0;
    for (int axis = 0; axis < 3; axis++) {
        one->slabs[axis] = slab_of(&tree->frame, &query.line, axis);
        uint32_t falls = ist_float_bits(one->slabs[axis].inverse) >> 31;
        one->near_side[axis] = falls * sizeof(__m256);
        one->far_side[axis] = (1 - falls) * sizeof(__m256);
        octant |= falls << axis;
    }
    one->octant = octant;
    begin_round(one, admit_segment(batch, &query.line) ? tree->root : ISTI_NO_LINK, next);
}

IST_FN __m256 reach_planes(const float *planes, uint32_t side, float inverse, float offset) {
    return _mm256_fmadd_ps(_mm256_load_ps((const float *)((const char *)planes + side)),
                           _mm256_set1_ps(inverse), _mm256_set1_ps(offset));
}

/* An unused child's planes are NaNs. Given one, these instructions return their second argument. */
IST_FN __m256 children_met(const isti_wide_node *node, const lane *one) {
    __m256 entry = _mm256_set1_ps(one->state.from);
    __m256 exit = _mm256_set1_ps(one->state.to);
    for (int axis = 0; axis < 3; axis++) {
        const slab *across = &one->slabs[axis];
        const float *planes = node->planes[axis][0];
        entry = _mm256_max_ps(
            entry, reach_planes(planes, one->near_side[axis], across->inverse, across->near_offset));
        exit = _mm256_min_ps(exit,
                             reach_planes(planes, one->far_side[axis], across->inverse, across->far_offset));
    }
    return _mm256_cmp_ps(entry, exit, _CMP_LE_OQ);
}

IST_FN void visit_node(const isti_wide_node *node, lane *one, queues *next) {
    __m256i order = _mm256_srlv_epi32(_mm256_set1_epi32((int)node->orders[one->octant]),
                                      _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    __m256i links = _mm256_permutevar8x32_epi32(_mm256_load_si256((const __m256i *)node->links), order);
    uint32_t met = (uint32_t)_mm256_movemask_ps(_mm256_permutevar8x32_ps(children_met(node, one), order));
    __m256i positions = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&packed_positions[met]));
    int32_t *top = one->top;
    _mm256_storeu_si256((__m256i *)(top + 1), _mm256_permutevar8x32_epi32(links, positions));
    top += __builtin_popcount(met);
    one->top = top - 1;
    send(one, *top, next);
}

IST_FN void visit_nodes(const isti_wide_node *nodes, queues *next) {
    lane_list list = take_all(&next->nodes);
    for (lane **at = list.first; at < list.end; at++)
        visit_node(&nodes[(*at)->link], *at, next);
}

IST_FN void visit_leaves(int mode, queues *next) {
    lane_list list = take_all(&next->leaves);
    for (lane **at = list.first; at < list.end; at++) {
        lane *one = *at;
        bool goes_on = offer_triangle(&one->state, mode, ~one->link);
        send(one, goes_on ? *one->top-- : ISTI_NO_LINK, next);
    }
}

IST_FN void walk_batch(const isti_wide_tree *tree, int mode, const isti_batch *batch, workspace *space) {
    queues next = {{space->lists[0], space->lists[0]},
                   {space->lists[1], space->lists[1]},
                   {space->lists[2], space->lists[2]}};
    uint32_t begun = 0;
    for (; begun < LANES && begun < batch->count; begun++)
        begin_segment(tree, batch, begun, space->scratch, &space->lanes[begun], &next);
    for (uint32_t answered = 0; answered < batch->count;) {
        visit_nodes(tree->nodes, &next);
        visit_leaves(mode, &next);
        lane_list list = take_all(&next.finished);
        for (lane **at = list.first; at < list.end; at++) {
            lane *one = *at;
            if (begin_next_round(&one->state, mode)) {
                begin_round(one, tree->root, &next);
                continue;
            }
            report_answer(batch, mode, one->item, &one->state);
            answered++;
            if (begun < batch->count)
                begin_segment(tree, batch, begun++, space->scratch, one, &next);
        }
    }
}

ist_status isti_wide_walk(const isti_wide_tree *tree, int mode, const isti_batch *batch) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_packed_positions);
    workspace *space = malloc(sizeof *space);
    if (!space)
        return ist_fail(IST_OUT_OF_MEMORY, "no host memory for a query's %zu bytes of stacks", sizeof *space);
    if (mode == ISTI_MODE_FIRST)
        walk_batch(tree, ISTI_MODE_FIRST, batch, space);
    else if (mode == ISTI_MODE_ANY)
        walk_batch(tree, ISTI_MODE_ANY, batch, space);
    else
        walk_batch(tree, ISTI_MODE_COUNT, batch, space);
    free(space);
    return IST_OK;
}
