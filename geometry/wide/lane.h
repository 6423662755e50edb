/* The segments under way on one thread, and the queues in which they wait. */
#ifndef ISTI_WIDE_LANE_H
#define ISTI_WIDE_LANE_H

#include "search/search.h"
#include "tree/wide.h"
#include <isthmus/internal/search/position.h>

#include <immintrin.h>

enum {
    LANES = 128,
    /* A visit replaces one link by at most eight, and writes all eight. The first link is ISTI_NO_LINK. */
    STACK_LINKS = 1 + (ISTI_WIDTH - 1) * ISTI_MAX_DEPTH + ISTI_WIDTH
};

/* A visit to a node reads only the first two cache lines, and the search's `from` and `to`. The stack and the
 * kept contacts lie apart, or the lanes would compete for a few sets of the cache. */
typedef struct lane {
    _Alignas(64) float inverse[4]; /* these three hold an isti_box_slab for each axis */
    float near_offset[4];
    float far_offset[4];
    uint32_t near_side[4]; /* byte offsets from an axis's planes to the near and the far ones */
    uint32_t far_side[4];
    uint32_t octant;
    int32_t link; /* the next step */
    int32_t *top; /* of the stack: the link to take after that */
    int32_t *stack;
    uint32_t item;
    bool is_searching; /* else the segment needs no round */
    search state;
    isti_contact *kept;
    int32_t placed; /* in ISTI_MODE_FIRST, a triangle whose contact lies at `where`, or -1 with NaNs there */
    isti_fractions where;
} lane;

IST_FN __m256d three_doubles(const double *numbers) {
    return _mm256_setr_pd(numbers[0], numbers[1], numbers[2], 0);
}

/* isti_box_slab_of on all axes at once, for a frame with no bias. The limits are powers of two, so a float
 * below one comes from a double below it. */
IST_FN void aim_lane(const isti_frame *frame, lane *one) {
    const isti_segment *line = &one->state.query.line;
    const __m128 sign = _mm_set1_ps(-0.0f);
    __m128 p = _mm256_cvtpd_ps((three_doubles(line->start) - three_doubles(frame->origin)) * frame->scale);
    __m128 along = _mm256_cvtpd_ps(three_doubles(line->along) * frame->scale);
    __m128 distance = _mm_andnot_ps(sign, p), length = _mm_andnot_ps(sign, along);
    __m128 is_in_range = _mm_and_ps(_mm_cmplt_ps(distance, _mm_set1_ps(ISTI_MOST_START)),
                                    _mm_cmplt_ps(length, _mm_set1_ps(ISTI_MOST_STEP)));
    __m128 stride = _mm_max_ps(length, _mm_set1_ps(ISTI_LEAST_STEP));
    __m128 margin = (distance + _mm_min_ps(stride, distance)) * 0x1p-21f + ISTI_LEAST_MARGIN;
    __m128 falls = _mm_and_ps(_mm_and_ps(sign, along), is_in_range);
    __m128 ahead = _mm_or_ps(margin, falls), inverse = _mm_or_ps(1 / stride, falls);
    _mm_store_ps(one->inverse, _mm_blendv_ps(_mm_set1_ps(1), inverse, is_in_range));
    _mm_store_ps(one->near_offset,
                 _mm_blendv_ps(_mm_set1_ps(-INFINITY), -(p + ahead) * inverse, is_in_range));
    _mm_store_ps(one->far_offset, _mm_blendv_ps(_mm_set1_ps(INFINITY), -(p - ahead) * inverse, is_in_range));
    __m128i high_side = _mm_set1_epi32(sizeof(__m256));
    __m128i near_side = _mm_srai_epi32(_mm_castps_si128(falls), 31) & high_side;
    _mm_store_si128((__m128i *)one->near_side, near_side);
    _mm_store_si128((__m128i *)one->far_side, near_side ^ high_side);
    one->octant = (uint32_t)_mm_movemask_ps(falls);
    one->stack[0] = ISTI_NO_LINK;
    one->top = one->stack;
}

typedef struct lane_list {
    lane **first;
    lane **end;
} lane_list;

/* Lanes by their next step. */
typedef struct queues {
    lane_list starting, nodes;
    lane_list others; /* those of the next two, until they are told apart */
    lane_list leaves, finished;
} queues;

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

/* Repeats the last lane beyond the end, for a loop that reads ahead. There must be one. */
IST_FN void pad_list(lane_list list, int count) {
    lane *last = list.end[-1];
    for (int k = 0; k < count; k++)
        list.end[k] = last;
}

IST_FN void send(lane *one, int32_t link, queues *next) {
    one->link = link;
    append_if(link >= 0, one, &next->nodes);
    append_if(link < 0, one, &next->others);
}

#endif
