/* Tests a lane against the eight children of a node at once, with no branch. */
#ifndef ISTI_WIDE_NODES_H
#define ISTI_WIDE_NODES_H

#include "base/checked.h"
#include "wide/lane.h"

#include <immintrin.h>

enum {
    CACHE_LINE = 64,
    LOOK_AHEAD = 12 /* lanes between a prefetch and its use */
};

/* For each set of children, their positions packed to the front, a byte each. */
static uint64_t packed_positions[1 << ISTI_WIDTH];

static void fill_packed_positions(void) {
    for (uint32_t set = 0; set < ISTI_LENGTH(packed_positions); set++)
        for (int position = ISTI_WIDTH - 1; position >= 0; position--)
            if (set >> position & 1)
                packed_positions[set] = packed_positions[set] << 8 | (uint64_t)position;
}

IST_FN __m256 reach_planes(const float *planes, uint32_t side, float inverse, float offset) {
    return _mm256_fmadd_ps(_mm256_load_ps((const float *)((const char *)planes + side)),
                           _mm256_set1_ps(inverse), _mm256_set1_ps(offset));
}

/* An unused child's planes are NaNs. Given one, these instructions return their second argument. */
IST_FN __m256 children_met(const isti_wide_node *node, int mode, const lane *one) {
    bool has_one_round = mode == ISTI_MODE_FIRST || mode == ISTI_MODE_ANY;
    __m256 entry = _mm256_set1_ps(has_one_round ? 0 : one->state.from);
    __m256 exit = _mm256_set1_ps(mode == ISTI_MODE_ANY ? 1 : one->state.to);
    for (int axis = 0; axis < 3; axis++) {
        const float *planes = node->planes[axis][0];
        entry = _mm256_max_ps(
            entry, reach_planes(planes, one->near_side[axis], one->inverse[axis], one->near_offset[axis]));
        exit = _mm256_min_ps(
            exit, reach_planes(planes, one->far_side[axis], one->inverse[axis], one->far_offset[axis]));
    }
    return _mm256_cmp_ps(entry, exit, _CMP_LE_OQ);
}

/* Pushes the children that are met, from far to near. */
IST_FN void visit_node(const isti_wide_node *node, int mode, lane *one) {
    __m256i order = _mm256_srlv_epi32(_mm256_set1_epi32((int)node->orders[one->octant]),
                                      _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    __m256i links = _mm256_permutevar8x32_epi32(_mm256_load_si256((const __m256i *)node->links), order);
    uint32_t met =
        (uint32_t)_mm256_movemask_ps(_mm256_permutevar8x32_ps(children_met(node, mode, one), order));
    __m256i positions = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&packed_positions[met]));
    int32_t *top = one->top;
    _mm256_storeu_si256((__m256i *)(top + 1), _mm256_permutevar8x32_epi32(links, positions));
    one->top = top + __builtin_popcount(met);
}

IST_FN void prefetch_node(const isti_wide_node *node) {
    for (size_t line = 0; line < sizeof *node; line += CACHE_LINE)
        __builtin_prefetch((const char *)node + line);
}

/* The lanes move on in a loop of their own, since each place in a queue depends on the one before. */
IST_FN void visit_nodes(const isti_wide_node *nodes, int mode, queues *next) {
    lane_list list = take_all(&next->nodes);
    if (list.first == list.end)
        return;
    pad_list(list, LOOK_AHEAD);
    for (int k = 0; k < LOOK_AHEAD; k++)
        prefetch_node(&nodes[list.first[k]->link]);
    for (lane **at = list.first; at < list.end; at++) {
        prefetch_node(&nodes[at[LOOK_AHEAD]->link]);
        visit_node(&nodes[(*at)->link], mode, *at);
    }
    for (lane **at = list.first; at < list.end; at++)
        send(*at, *(*at)->top--, next);
}

#endif
