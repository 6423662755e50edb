/* Writes what a search has found. A function that returns false has met something for a later stage, which
 * then writes the segment's whole answer afresh. */
#ifndef ISTI_SEARCH_REPORT_H
#define ISTI_SEARCH_REPORT_H

#include "batch.h"
#include "search.h"
#include <isthmus/internal/search/position.h>

IST_FN void store_doubles(isti_column column, int64_t item, int32_t count, const double *values) {
    for (int32_t k = 0; column.data && k < count; k++)
        ((IST_GLOBAL double *)cell_of(column, item))[k] = values[k];
}

IST_FN void store_index(isti_column column, int64_t item, int32_t value) {
    if (column.data)
        *(IST_GLOBAL int32_t *)cell_of(column, item) = value;
}

IST_FN void store_integer(isti_column column, int64_t item, int64_t value) {
    if (column.data)
        *(IST_GLOBAL int64_t *)cell_of(column, item) = value;
}

IST_FN void store_byte(isti_column column, int64_t item, int32_t value) {
    if (column.data)
        *(IST_GLOBAL uint8_t *)cell_of(column, item) = (uint8_t)value;
}

IST_FN bool place_contact(const isti_probe *query, isti_contact found, isti_points_double *points,
                          isti_fractions *where) {
    *points = isti_load_wide_points(query->triangles, &query->line, found.triangle);
    return isti_find_fractions(points, ISTI_IS_FIRST_STAGE ? 0 : found.traits, query->scratch, where);
}

/* Those of a contact that is placed, or of none. */
IST_FN bool report_point_and_normal(const isti_column *columns, int64_t item, const isti_probe *query,
                                    int32_t triangle, isti_fractions where) {
    double values[3] = {where.t, where.t, where.t};
    if (triangle < 0) {
        store_doubles(columns[ISTI_DISTANCE], item, 1, values);
        store_doubles(columns[ISTI_POINT], item, 3, values);
        store_doubles(columns[ISTI_NORMAL], item, 3, values);
        return true;
    }
    isti_points_double points = isti_load_wide_points(query->triangles, &query->line, triangle);
    if (columns[ISTI_DISTANCE].data) {
        values[0] = isti_contact_distance(&points, where.t);
        store_doubles(columns[ISTI_DISTANCE], item, 1, values);
    }
    if (columns[ISTI_POINT].data) {
        for (int32_t axis = 0; axis < 3; axis++)
            values[axis] = isti_contact_coordinate(&points, where, axis);
        store_doubles(columns[ISTI_POINT], item, 3, values);
    }
    if (columns[ISTI_NORMAL].data && !isti_find_normal(&points, query->scratch, values))
        return false;
    store_doubles(columns[ISTI_NORMAL], item, 3, values);
    return true;
}

/* Hits and misses store their fractions together, so that a GPU's warp writes each line of memory once. */
IST_FN bool report_fractions(const isti_column *columns, int64_t item, const isti_probe *query,
                             isti_contact found, isti_fractions *out) {
    const double none = ist_double_from_bits((uint64_t)0x7ff8 << 48);
    isti_fractions where = {none, none, none};
    double given_t = none;
    if (found.triangle >= 0) {
        isti_points_double points;
        if (!place_contact(query, found, &points, &where))
            return false;
        given_t = isti_given_fraction(&points, where.t);
    }
    store_doubles(columns[ISTI_T], item, 1, &given_t);
    store_doubles(columns[ISTI_U], item, 1, &where.u);
    store_doubles(columns[ISTI_V], item, 1, &where.v);
    *out = where;
    return true;
}

/* The short way is apart, so that it need not keep the points in a GPU's registers. */
IST_FN bool report_position(const isti_column *columns, int64_t item, const isti_probe *query,
                            isti_contact found) {
    isti_fractions where;
    if (!columns[ISTI_DISTANCE].data && !columns[ISTI_POINT].data && !columns[ISTI_NORMAL].data)
        return report_fractions(columns, item, query, found, &where);
    return report_fractions(columns, item, query, found, &where) &&
           report_point_and_normal(columns, item, query, found.triangle, where);
}

/* A triangle of -1 stands for no contact. */
IST_FN void report_triangle(const isti_batch *batch, int64_t item, int32_t triangle) {
    store_index(batch->columns[ISTI_TRIANGLE], item, triangle);
    if (batch->columns[ISTI_SURFACE].data)
        store_index(batch->columns[ISTI_SURFACE], item,
                    triangle < 0 ? -1 : isti_surface_of(batch->triangles, triangle));
}

IST_FN bool report_contact(const isti_batch *batch, int64_t item, const isti_probe *query,
                           isti_contact found) {
    report_triangle(batch, item, found.triangle);
    return !batch->wants_position || report_position(batch->columns, item, query, found);
}

/* Adds a round's contacts to the segment's row. That has room, unless the segment has changed meanwhile. */
IST_FN bool report_round(const isti_batch *batch, uint32_t item, const search *state) {
    int64_t place = batch->offsets[item] + state->passed_count;
    for (int32_t k = 0; k < state->kept_count && place < batch->offsets[item + 1]; k++, place++) {
        isti_contact found = state->kept[k];
        if (!report_contact(batch, place, &state->query, found))
            return false;
        store_integer(batch->columns[ISTI_SIDE], place,
                      (found.traits & ISTI_RUNS_ALONG ? 1 : 0) - (found.traits & ISTI_RUNS_AGAINST ? 1 : 0));
    }
    return true;
}

IST_FN void report_place(const isti_column *columns, uint32_t item, window solids) {
    uint64_t holders = solids.inside | solids.touched;
    int32_t place = holders ? ist_trailing_zeros(holders) : 0;
    store_byte(columns[ISTI_HIT], item, holders != 0);
    store_byte(columns[ISTI_WHERE], item,
               !holders                      ? ISTI_OUTSIDE
               : solids.touched >> place & 1 ? ISTI_ON_SURFACE
                                             : ISTI_INSIDE);
    store_index(columns[ISTI_SURFACE], item, holders ? solids.first + place : -1);
}

/* What is left to write once the last round is over. */
IST_FN bool report_answer(const isti_batch *batch, int32_t mode, uint32_t item, const search *state) {
    if (state->is_undecided)
        return false;
    if (mode == ISTI_MODE_FIRST && !report_contact(batch, item, &state->query, state->kept[0]))
        return false;
    if (mode == ISTI_MODE_COUNT)
        store_integer(batch->columns[ISTI_COUNT], item, contacts_found(state));
    if (mode <= ISTI_MODE_COUNT)
        store_byte(batch->columns[ISTI_HIT], item, contacts_found(state) != 0);
    if (mode == ISTI_MODE_LOCATE)
        report_place(batch->columns, item, state->solids);
    if (mode == ISTI_MODE_INTERVALS)
        store_integer(batch->columns[ISTI_COUNT], item, state->intervals.count);
    return true;
}

/* Leaves a segment to the next stage. */
IST_FN void pass_on(const isti_pass *pass, uint32_t item) {
    pass->undecided.items[ist_atomic_add_u32(pass->undecided.length, 1)] = item;
}

#endif
