#include "holes/path.h"

#include "base/checked.h"
#include "base/failure.h"
#include "base/float_mode.h"
#include "holes/arc.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One arc, or a straight stretch through any number of stations. */
typedef struct leg {
    isti_arc arc;
    double top, bottom; /* its depths; the last one has no bottom */
    double offset[3];   /* of its start from the collar, so that map coordinates round only once */
    uint32_t stations_passed;
} leg;

/* Gives the leg its shape, from the direction at its top. */
static void shape_leg(const ist_holes *holes, const isti_hole *hole, const double from[3], leg *part) {
    part->arc = isti_arc_between(from, from);
    for (part->bottom = part->top; part->stations_passed < hole->station_count;) {
        const isti_station *station = &holes->stations[hole->first_station + part->stations_passed];
        double to[3];
        isti_direction_of(station->azimuth, station->dip, to);
        isti_arc arc = isti_arc_between(from, to);
        if (arc.dogleg > 0 && part->bottom > part->top)
            return;
        part->bottom = station->depth;
        part->stations_passed++;
        if (arc.dogleg > 0) {
            part->arc = arc;
            return;
        }
    }
    part->bottom = INFINITY;
}

static leg first_leg(const ist_holes *holes, const isti_hole *hole) {
    double direction[3];
    isti_direction_of(hole->azimuth, hole->dip, direction);
    leg first = {0};
    shape_leg(holes, hole, direction, &first);
    return first;
}

static void find_offset(const leg *part, double depth, double offset[3]) {
    isti_arc_advance(&part->arc, part->bottom - part->top, depth - part->top, offset);
    for (int axis = 0; axis < 3; axis++)
        offset[axis] += part->offset[axis];
}

static leg next_leg(const ist_holes *holes, const isti_hole *hole, const leg *above) {
    leg next = {.top = above->bottom, .stations_passed = above->stations_passed};
    find_offset(above, above->bottom, next.offset);
    shape_leg(holes, hole, above->arc.to, &next);
    return next;
}

static void find_point(const isti_hole *hole, const leg *part, double depth, double point[3]) {
    find_offset(part, depth, point);
    for (int axis = 0; axis < 3; axis++)
        point[axis] += hole->position[axis];
}

static const leg *leg_at(const leg *legs, size_t count, double depth) {
    size_t low = 0, high = count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (legs[middle].bottom < depth)
            low = middle + 1;
        else
            high = middle;
    }
    return &legs[low];
}

ist_status ist_holes_positions(const ist_holes *holes, uint64_t index, const double *depths, uint64_t count,
                               double *points) {
    ISTI_REQUIRE(holes);
    if (index >= holes->info.holes)
        return ist_fail(IST_INVALID_ARGUMENT, "there is no hole %" PRIu64 " among %" PRIu64, index,
                        holes->info.holes);
    if (count == 0)
        return IST_OK;
    ISTI_REQUIRE(depths);
    ISTI_REQUIRE(points);
    const isti_hole *hole = &holes->list[index];
    leg *legs = isti_new((size_t)hole->station_count + 1, sizeof *legs, "a hole's arcs");
    if (!legs)
        return IST_OUT_OF_MEMORY;
    isti_float_mode previous = isti_float_mode_reset();
    size_t leg_count = 1;
    for (legs[0] = first_leg(holes, hole); legs[leg_count - 1].bottom < hole->length; leg_count++)
        legs[leg_count] = next_leg(holes, hole, &legs[leg_count - 1]);
    for (uint64_t i = 0; i < count; i++, points += 3)
        if (depths[i] >= 0 && depths[i] <= hole->length && isfinite(depths[i]))
            find_point(hole, leg_at(legs, leg_count, depths[i]), depths[i], points);
        else
            points[0] = points[1] = points[2] = NAN;
    isti_float_mode_restore(previous);
    free(legs);
    return IST_OK;
}

/* A depth at which a straight leg is past every corner of the box, with room for rounding. */
static double depth_beyond(const isti_hole *hole, const leg *part, const double bounds[6]) {
    double start[3], reach = 0;
    find_point(hole, part, part->top, start);
    for (int axis = 0; axis < 3; axis++) {
        double along = part->arc.from[axis];
        reach += along == 0 ? 0 : along * (bounds[along > 0 ? 3 + axis : axis] - start[axis]);
    }
    return part->top + fmin(ceil(2 * fmax(reach, 0)) + 1, IST_HOLE_MAX_EXTENT);
}

/* `chord` has its start, and is left with that of the next. A step too short to move the point joins the
 * next.
 */
static void add_chord(isti_chord *chord, isti_chords *chords) {
    const double *start = chord->point[0], *end = chord->point[1];
    if (start[0] == end[0] && start[1] == end[1] && start[2] == end[2])
        return;
    chords->list[chords->count++] = *chord;
    memcpy(chord->point[0], chord->point[1], sizeof chord->point[0]);
    chord->depth[0] = chord->depth[1];
}

static ist_status cut(const ist_holes *holes, const isti_hole *hole, double tolerance, const double bounds[6],
                      isti_chords *chords) {
    isti_chord chord = {.point = {{hole->position[0], hole->position[1], hole->position[2]}}};
    double total = 0;
    for (leg part = first_leg(holes, hole);; part = next_leg(holes, hole, &part)) {
        double end = fmin(part.bottom, hole->length);
        end = isinf(end) ? depth_beyond(hole, &part, bounds) : end;
        double count = isti_arc_chord_count(&part.arc, part.bottom - part.top, end - part.top, tolerance);
        total += count;
        if (total > IST_HOLE_MAX_CHORDS)
            return ist_fail(
                IST_OVER_LIMIT,
                "hole '%s' needs more than %d chords, which is the limit; give a larger tolerance", hole->id,
                IST_HOLE_MAX_CHORDS);
        size_t steps = (size_t)count;
        isti_chord *list =
            isti_grow(chords->list, chords->count + steps, sizeof chord, "chords", &chords->capacity);
        if (!list)
            return IST_OUT_OF_MEMORY;
        chords->list = list;
        for (size_t step = 1; step <= steps; step++) {
            chord.depth[1] = step == steps ? end : part.top + (end - part.top) * ((double)step / count);
            find_point(hole, &part, chord.depth[1], chord.point[1]);
            add_chord(&chord, chords);
        }
        if (part.bottom >= hole->length)
            return IST_OK;
    }
}

ist_status isti_hole_cut(const ist_holes *holes, uint64_t hole, double tolerance, const double bounds[6],
                         isti_chords *chords) {
    isti_float_mode previous = isti_float_mode_reset();
    ist_status status = cut(holes, &holes->list[hole], tolerance, bounds, chords);
    isti_float_mode_restore(previous);
    return status;
}

static double between(double from, double to, double t) {
    return t == 1 ? to : from + t * (to - from);
}

double isti_chord_at(const isti_chord *chord, double t, double point[3]) {
    for (int axis = 0; axis < 3; axis++)
        point[axis] = between(chord->point[0][axis], chord->point[1][axis], t);
    return fmin(between(chord->depth[0], chord->depth[1], t), chord->depth[1]);
}
