/* Writes a finished search's answer. */
#ifndef ISTI_SEARCH_REPORT_H
#define ISTI_SEARCH_REPORT_H

#include "position.h"
#include "search.h"

IST_FN void store_double(isti_column column, uint32_t item, double value) {
    if (column.data)
        *(IST_GLOBAL double *)cell_of(column, item) = value;
}

/* Returns false, and writes nothing, if the position is for a later stage. */
IST_FN bool report_position(const isti_batch *batch, uint32_t item, const search *state) {
    const double nothing = ist_double_from_bits((uint64_t)0x7ff8 << 48);
    const isti_column *columns = batch->columns;
    fractions where = {nothing, nothing, nothing};
    double way = nothing;
    double point[3] = {nothing, nothing, nothing};
    if (state->kept_count) {
        real_points given = load_points(state->query.triangles, &state->query.line, state->kept[0].triangle);
        points_double points;
        for (int32_t k = 0; k < POINTS; k++)
            for (int32_t axis = 0; axis < 3; axis++)
                points.at[k][axis] = given.at[k][axis];
        if (!find_fractions(&points, STAGE == FLOAT_STAGE ? 0 : state->kept[0].zeros, state->query.scratch,
                            &where))
            return false;
        if (columns[ISTI_DISTANCE].data)
            way = contact_distance(&points, where.t);
        if (columns[ISTI_POINT].data)
            for (int32_t axis = 0; axis < 3; axis++)
                point[axis] = contact_coordinate(&points, where, axis);
    }
    store_double(columns[ISTI_T], item, where.t);
    store_double(columns[ISTI_U], item, where.u);
    store_double(columns[ISTI_V], item, where.v);
    store_double(columns[ISTI_DISTANCE], item, way);
    if (columns[ISTI_POINT].data)
        for (int32_t axis = 0; axis < 3; axis++)
            ((IST_GLOBAL double *)cell_of(columns[ISTI_POINT], item))[axis] = point[axis];
    return true;
}

/* Returns false, and writes nothing, if the answer is for a later stage. */
IST_FN bool report_answer(const isti_batch *batch, int32_t mode, uint32_t item, const search *state) {
    const isti_column *columns = batch->columns;
    if (state->is_undecided)
        return false;
    if (mode == ISTI_MODE_FIRST && batch->wants_position && !report_position(batch, item, state))
        return false;
    if (mode == ISTI_MODE_FIRST && columns[ISTI_TRIANGLE].data)
        *(IST_GLOBAL int32_t *)cell_of(columns[ISTI_TRIANGLE], item) =
            state->kept_count ? state->kept[0].triangle : -1;
    if (mode == ISTI_MODE_COUNT && columns[ISTI_COUNT].data)
        *(IST_GLOBAL int64_t *)cell_of(columns[ISTI_COUNT], item) = contacts_found(state);
    if (columns[ISTI_HIT].data)
        *(IST_GLOBAL uint8_t *)cell_of(columns[ISTI_HIT], item) = contacts_found(state) != 0;
    return true;
}

/* A segment that is not finite is counted, and its search must be left empty. */
IST_FN bool admit_segment(const isti_batch *batch, const segment *line) {
    if (is_finite_segment(line))
        return true;
    if (batch->non_finite)
        ist_atomic_add_u64(batch->non_finite, 1);
    return false;
}

#endif
