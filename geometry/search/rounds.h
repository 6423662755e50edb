/* The rounds that each mode takes. Whatever walks the tree does this, with the line that the search has then:
 *
 *     for (bool goes_on = begin_search(...); goes_on; goes_on = end_round(...))
 *         offer the triangles;
 *     report_answer(...);
 */
#ifndef ISTI_SEARCH_ROUNDS_H
#define ISTI_SEARCH_ROUNDS_H

#include "intervals.h"

IST_FN void look_from_start(search *state) {
    state->from = 0;
    state->to = 1;
    state->kept_count = 0;
    state->passed_count = 0;
}

IST_FN void look_beyond_kept(search *state) {
    state->passed = state->kept[MOST_KEPT - 1];
    state->passed_count += MOST_KEPT;
    state->kept_count = 0;
    state->from = isti_float_below(state->passed.low);
    state->to = 1;
}

IST_FN void begin_sounding(const isti_batch *batch, uint32_t item, int32_t first_solid, search *state) {
    state->query.line = load_sounding_ray(batch, item);
    state->is_sounding = true;
    state->solids = window_at(first_solid);
    look_from_start(state);
}

/* Returns whether a round is needed. A segment that is not finite is counted, and has no contact. */
IST_FN bool begin_search(const isti_batch *batch, int32_t mode, uint32_t item, IST_GLOBAL uint32_t *scratch,
                         isti_contact *kept, search *state) {
    const isti_contact none = {0, 0, -1, 0};
    const trail unbegun = {0, 0, 0};
    state->query.line = mode == ISTI_MODE_LOCATE ? load_sounding_ray(batch, item) : load_segment(batch, item);
    state->query.triangles = batch->triangles;
    state->query.scratch = scratch;
    state->query.open_ends = !is_about_solids(mode) && batch->has_open_ends ? ISTI_END_BITS : 0;
    state->is_undecided = false;
    state->passed = none;
    state->kept = kept;
    if (mode == ISTI_MODE_FIRST)
        kept[0] = none;
    look_from_start(state);
    if (is_about_solids(mode)) {
        state->solid_of = batch->solid_of;
        state->solids = window_at(0);
        state->intervals = unbegun;
    }
    if (!isti_is_finite_segment(&state->query.line)) {
        if (batch->non_finite)
            ist_atomic_add_u64(batch->non_finite, 1);
        return false;
    }
    if ((mode == ISTI_MODE_ALL || mode == ISTI_MODE_INTERVALS) && batch->offsets &&
        batch->offsets[item] == batch->offsets[item + 1])
        return false;
    if (mode != ISTI_MODE_INTERVALS)
        return true;
    bool has_length = isti_real_max_norm(state->query.line.along) > 0;
    begin_sounding(batch, item, 0, state);
    return has_length;
}

IST_FN bool begin_next_window(const isti_batch *batch, uint32_t item, search *state) {
    if (state->solids.next == NO_SOLID)
        return false;
    begin_sounding(batch, item, state->solids.next, state);
    return true;
}

IST_FN bool end_sounding(const isti_batch *batch, int32_t mode, uint32_t item, search *state) {
    if (mode == ISTI_MODE_LOCATE)
        return !(state->solids.inside | state->solids.touched) && begin_next_window(batch, item, state);
    state->query.line = load_segment(batch, item);
    state->is_sounding = false;
    state->intervals.pending = state->solids.inside;
    state->intervals.latest = 0;
    return true;
}

/* Returns whether another round is needed. */
IST_FN bool end_round(const isti_batch *batch, int32_t mode, uint32_t item, search *state) {
    if (mode == ISTI_MODE_FIRST || mode == ISTI_MODE_ANY || state->is_undecided)
        return false;
    if (is_sounding(state, mode))
        return end_sounding(batch, mode, item, state);
    if (mode == ISTI_MODE_ALL && !report_round(batch, item, state))
        return give_up(state);
    if (mode == ISTI_MODE_INTERVALS && !pass_round(batch, item, state))
        return give_up(state);
    if (state->kept_count < MOST_KEPT)
        return mode == ISTI_MODE_INTERVALS && begin_next_window(batch, item, state);
    look_beyond_kept(state);
    return true;
}

#endif
