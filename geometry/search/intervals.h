/* Turns a segment's contacts with a window of solids into its stretches inside them. A sounding round has
 * found the solids that the nudged start is in, and each contact that crosses changes one of those. */
#ifndef ISTI_SEARCH_INTERVALS_H
#define ISTI_SEARCH_INTERVALS_H

#include "report.h"

/* Where an interval begins or ends. */
typedef struct bound {
    double t, distance;
    int32_t triangle;
} bound;

/* A segment's row. It has no room while rows are only measured. */
typedef struct interval_row {
    IST_GLOBAL isti_interval *items;
    int32_t room;
} interval_row;

IST_FN interval_row interval_row_of(const isti_batch *batch, uint32_t item) {
    interval_row row = {batch->intervals, 0};
    if (batch->offsets) {
        row.items += batch->offsets[item];
        row.room = (int32_t)(batch->offsets[item + 1] - batch->offsets[item]);
    }
    return row;
}

IST_FN void set_bound(IST_GLOBAL isti_interval *interval, int32_t side, bound at) {
    interval->t[side] = at.t;
    interval->distance[side] = at.distance;
    interval->triangle[side] = at.triangle;
}

/* It reaches to the segment's end until it is closed. Those of earlier windows may have to make way. */
IST_FN void open_interval(interval_row row, int32_t solid, bound at, search *state) {
    int32_t place = state->intervals.count++;
    if (place >= row.room)
        return;
    for (; place > 0 && row.items[place - 1].t[0] > at.t; place--)
        row.items[place] = row.items[place - 1];
    isti_points_double ends;
    ends.doublings = state->query.line.doublings;
    for (int32_t axis = 0; axis < 3; axis++) {
        ends.at[ISTI_POINT_P][axis] = state->query.line.start[axis];
        ends.at[ISTI_POINT_Q][axis] = state->query.line.end[axis];
    }
    bound end = {1, isti_contact_distance(&ends, 1), -1};
    set_bound(row.items + place, 0, at);
    set_bound(row.items + place, 1, end);
    row.items[place].solid = solid;
}

IST_FN void close_interval(interval_row row, int32_t solid, bound at, const search *state) {
    int32_t place = state->intervals.count <= row.room ? state->intervals.count - 1 : -1;
    while (place >= 0 && row.items[place].solid != solid)
        place--;
    if (place >= 0)
        set_bound(row.items + place, 1, at);
}

/* This waits until the contacts at the start are past, since those may leave a solid at once. */
IST_FN void open_pending_intervals(interval_row row, search *state) {
    const bound start = {0, 0, -1};
    for (; state->intervals.pending; state->intervals.pending &= state->intervals.pending - 1)
        open_interval(row, state->solids.first + ist_trailing_zeros(state->intervals.pending), start, state);
}

IST_FN bool find_bound(isti_contact found, search *state, bound *at) {
    isti_points_double points;
    isti_fractions where;
    if (!place_contact(&state->query, found, &points, &where))
        return false;
    state->intervals.latest = ist_max(state->intervals.latest, where.t);
    at->t = isti_given_fraction(&points, state->intervals.latest);
    at->distance = isti_contact_distance(&points, state->intervals.latest);
    return true;
}

/* Nothing lies before the start or after the end, so a contact there bounds whatever lies on its other side.
 * Returns false if its position is for a later stage. */
IST_FN bool pass_contact(interval_row row, isti_contact found, search *state) {
    int32_t solid = group_of(state, ISTI_MODE_INTERVALS, found.triangle);
    uint64_t bit = (uint64_t)1 << (solid - state->solids.first);
    bool is_at_start = found.traits >> ISTI_DET_T & 1;
    bool is_at_end = found.traits >> ISTI_DET_R & 1;
    if (is_at_start)
        state->intervals.pending &= ~bit;
    else
        open_pending_intervals(row, state);
    bool was_inside = !is_at_start && state->solids.inside & bit;
    state->solids.inside ^= found.traits & ISTI_CROSSES ? bit : 0;
    bool is_inside = !is_at_end && state->solids.inside & bit;
    bound at = {0, 0, found.triangle};
    if (is_inside != was_inside && row.room && !find_bound(found, state, &at))
        return false;
    if (is_inside && !was_inside)
        open_interval(row, solid, at, state);
    if (was_inside && !is_inside)
        close_interval(row, solid, at, state);
    return true;
}

IST_FN bool pass_round(const isti_batch *batch, uint32_t item, search *state) {
    interval_row row = interval_row_of(batch, item);
    for (int32_t k = 0; k < state->kept_count; k++)
        if (!pass_contact(row, state->kept[k], state))
            return false;
    if (state->kept_count < MOST_KEPT)
        open_pending_intervals(row, state);
    return true;
}

#endif
