/* Tests a lane against the eight children of a node at once, with no branch. */
#ifndef ISTI_WIDE_NODES_H
#define ISTI_WIDE_NODES_H

#include "base/checked.h"
#include "wide/lane.h"

#include <immintrin.h>

enum {
    CACHE_LINE = 64,
    LOOK_AHEAD = 6 /* lanes between a prefetch and its use */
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
IST_FN __m256 children_met(const isti_wide_node *node, const lane *one) {
    __m256 entry = _mm256_set1_ps(one->state.from);
    __m256 exit = _mm256_set1_ps(one->state.to);
    for (int axis = 0; axis < 3; axis++) {
        const isti_box_slab *across = &one->slabs[axis];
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
    for (lane **at = list.first; at < list.end; at++) {
        const char *later = (const char *)&nodes[at[list.end - at > LOOK_AHEAD ? LOOK_AHEAD : 0]->link];
        for (size_t line = 0; line < sizeof *nodes; line += CACHE_LINE)
            __builtin_prefetch(later + line);
        visit_node(&nodes[(*at)->link], *at, next);
    }
}

#endif
