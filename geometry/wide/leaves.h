/* Tests four lanes against a triangle each at once, with the estimate that every device uses. It settles
 * clear misses and clear contacts, and leaves the rest to the search's own test. */
#ifndef ISTI_WIDE_LEAVES_H
#define ISTI_WIDE_LEAVES_H

#include "base/checked.h"
#include "wide/lane.h"

#include <immintrin.h>

enum {
    GROUP = 4,
    LEAVES_AT_ONCE = 64 /* a set of them is one word */
};

#define ISTI_REAL __m256d
#define ISTI_REAL_NAME(name) name##_group
#define ISTI_REAL_ABS(x) _mm256_andnot_pd(_mm256_set1_pd(-0.0), x)
#define ISTI_REAL_MAX _mm256_max_pd
#define ISTI_REAL_INFINITE_UNLESS_BELOW(size, limit, value)                                                  \
    _mm256_blendv_pd(_mm256_set1_pd(INFINITY), value, _mm256_cmp_pd(size, _mm256_set1_pd(limit), _CMP_LT_OQ))
#define ISTI_REAL_ROUNDING ISTI_DOUBLE_ROUNDING
#define ISTI_REAL_LEAST_NORM ISTI_DOUBLE_LEAST_NORM
#define ISTI_REAL_MOST_NORM ISTI_DOUBLE_MOST_NORM
#include <isthmus/internal/search/estimate_template.h>

/* Takes numbers `first` and `first + 1` from each of four rows. */
IST_FN void gather_doubles(const double *const rows[GROUP], int first, __m256d *one, __m256d *two) {
    __m256d even = _mm256_loadu2_m128d(rows[2] + first, rows[0] + first);
    __m256d odd = _mm256_loadu2_m128d(rows[3] + first, rows[1] + first);
    *one = _mm256_unpacklo_pd(even, odd);
    *two = _mm256_unpackhi_pd(even, odd);
}

/* Takes the first nine numbers from each of four rows. */
IST_FN void gather_floats(const float *const rows[GROUP], __m256d *numbers) {
    __m256 low[2], high[2];
    for (int pair = 0; pair < 2; pair++) {
        __m256 one = _mm256_loadu_ps(rows[2 * pair]);
        __m256 two = _mm256_loadu_ps(rows[2 * pair + 1]);
        low[pair] = _mm256_unpacklo_ps(one, two);
        high[pair] = _mm256_unpackhi_ps(one, two);
    }
    __m256 columns[4] = {_mm256_shuffle_ps(low[0], low[1], 0x44), _mm256_shuffle_ps(low[0], low[1], 0xee),
                         _mm256_shuffle_ps(high[0], high[1], 0x44),
                         _mm256_shuffle_ps(high[0], high[1], 0xee)};
    for (int k = 0; k < 4; k++) {
        numbers[k] = _mm256_cvtps_pd(_mm256_castps256_ps128(columns[k]));
        numbers[4 + k] = _mm256_cvtps_pd(_mm256_extractf128_ps(columns[k], 1));
    }
    numbers[8] = _mm256_cvtps_pd(_mm_setr_ps(rows[0][8], rows[1][8], rows[2][8], rows[3][8]));
}

/* Q is left out, since the estimate reads only `along`. */
IST_FN isti_points_group gather_points(isti_triangle_view triangles, lane *const *members, __m256d *along) {
    const double *lines[GROUP];
    const double *double_corners[GROUP];
    const float *float_corners[GROUP];
    for (int k = 0; k < GROUP; k++) {
        const void *corners = isti_triangle_address(triangles, ~members[k]->link);
        lines[k] = (const double *)&members[k]->state.query.line;
        double_corners[k] = corners;
        float_corners[k] = corners;
    }
    __m256d numbers[3 * ISTI_POINTS + 1];
    for (int k = 0; k < 6; k += 2)
        gather_doubles(lines, k, &numbers[k], &numbers[k + 1]);
    if (triangles.is_double)
        for (int k = 0; k < 9; k += 2)
            gather_doubles(double_corners, k, &numbers[6 + k], &numbers[7 + k]);
    else
        gather_floats(float_corners, &numbers[6]);
    isti_points_group points;
    for (int point = 0; point < ISTI_POINTS; point++)
        for (int axis = 0; axis < 3; axis++)
            *(point == ISTI_POINT_Q ? &along[axis] : &points.at[point][axis]) = numbers[3 * point + axis];
    return points;
}

IST_FN void prefetch_triangle(isti_triangle_view triangles, int32_t triangle) {
    __builtin_prefetch(isti_triangle_address(triangles, triangle));
    __builtin_prefetch(isti_triangle_address(triangles, triangle + 1) - 1);
}

/* A bit for each member. */
typedef struct verdicts {
    uint32_t misses;
    uint32_t contacts; /* with no determinant zero */
} verdicts;

IST_FN verdicts judge_group(const isti_estimate_group *estimate) {
    uint32_t some_positive = 0, some_negative = 0, all_certain = ~0u;
    for (int k = 0; k < ISTI_DETERMINANTS; k++) {
        uint32_t positive =
            (uint32_t)_mm256_movemask_pd(_mm256_cmp_pd(estimate->value[k], estimate->error[k], _CMP_GT_OQ));
        uint32_t negative =
            (uint32_t)_mm256_movemask_pd(_mm256_cmp_pd(estimate->value[k], -estimate->error[k], _CMP_LT_OQ));
        some_positive |= positive;
        some_negative |= negative;
        all_certain &= positive | negative;
    }
    uint32_t misses = some_positive & some_negative;
    return (verdicts){misses, all_certain & ~misses};
}

IST_FN isti_estimate_double estimate_of_member(const isti_estimate_group *groups, int place) {
    const isti_estimate_group *group = &groups[place / GROUP];
    int member = place % GROUP;
    isti_estimate_double own = {.denominator = group->denominator[member],
                                .denominator_error = group->denominator_error[member]};
    for (int k = 0; k < ISTI_DETERMINANTS; k++) {
        own.value[k] = group->value[k][member];
        own.error[k] = group->error[k][member];
    }
    return own;
}

/* The estimate is the one that isti_find_fractions would make again, and no determinant is zero. */
IST_FN void place_nearest(const isti_estimate_double *estimate, int32_t triangle, lane *one) {
    isti_fractions where;
    if (one->kept[0].triangle != triangle || one->state.query.line.doublings != ISTI_NOT_A_RAY ||
        !isti_divide_estimate(estimate, &where))
        return;
    double u = isti_clamped(where.u, 0, 1);
    one->where = (isti_fractions){isti_clamped(where.t, 0, 1), u, isti_clamped(where.v, 0, 1 - u)};
    one->placed = triangle;
}

IST_FN bool offer_clear_contact(const isti_estimate_double *estimate, int mode, lane *one) {
    isti_contact found = {.triangle = ~one->link,
                          .traits = estimate->value[ISTI_DET_T] < 0 ? ISTI_RUNS_ALONG : ISTI_RUNS_AGAINST};
    if (needs_order(&one->state, mode) && !isti_bound_fraction(estimate, &found))
        return offer_triangle(&one->state, mode, found.triangle);
    bool goes_on = offer_contact(&one->state, mode, found);
    if (mode == ISTI_MODE_FIRST)
        place_nearest(estimate, found.triangle, one);
    return goes_on;
}

IST_FN void leave_leaf(bool goes_on, lane *one, queues *next) {
    send(one, goes_on ? *one->top-- : ISTI_NO_LINK, next);
}

/* Each verdict has a loop of its own, so that no branch depends on one. */
IST_FN void visit_some_leaves(isti_triangle_view triangles, int mode, lane *const *members, int count,
                              queues *next) {
    isti_estimate_group estimates[LEAVES_AT_ONCE / GROUP];
    uint64_t misses = 0, contacts = 0;
    for (int first = 0; first < count; first += GROUP) {
        __m256d along[3];
        isti_points_group points = gather_points(triangles, members + first, along);
        isti_estimate_group estimate = isti_estimate_determinants_group(&points, along);
        verdicts found = judge_group(&estimate);
        misses |= (uint64_t)found.misses << first;
        contacts |= (uint64_t)found.contacts << first;
        estimates[first / GROUP] = estimate;
    }
    uint64_t all = count < LEAVES_AT_ONCE ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
    for (uint64_t set = all & misses; set; set &= set - 1)
        leave_leaf(true, members[__builtin_ctzll(set)], next);
    for (uint64_t set = all & contacts; set; set &= set - 1) {
        int place = __builtin_ctzll(set);
        isti_estimate_double estimate = estimate_of_member(estimates, place);
        leave_leaf(offer_clear_contact(&estimate, mode, members[place]), members[place], next);
    }
    for (uint64_t set = all & ~(misses | contacts); set; set &= set - 1) {
        lane *one = members[__builtin_ctzll(set)];
        leave_leaf(offer_triangle(&one->state, mode, ~one->link), one, next);
    }
}

IST_FN void visit_leaves(isti_triangle_view triangles, int mode, queues *next) {
    lane_list list = take_all(&next->leaves);
    if (list.first == list.end)
        return;
    pad_list(list, GROUP);
    for (lane **at = list.first; at < list.end; at += LEAVES_AT_ONCE)
        visit_some_leaves(triangles, mode, at, (int)isti_min((uint64_t)(list.end - at), LEAVES_AT_ONCE),
                          next);
}

#endif
