/* Settles each hole's stations, its length and its first direction, and then which way the dips point. */
#include "holes/builder.h"

#include "base/checked.h"
#include "base/float_mode.h"
#include "base/number.h"
#include "holes/arc.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Opposite directions lie in no one plane, and near them the last digit of a reading chooses it. */
#define SHARPEST_DOGLEG (179.9 * M_PI / 180)

/* Some tables fill in zeros for an unknown direction. */
#define DOUBTFUL_DOGLEG (30 * M_PI / 180)

/* For each unit of depth. A steered well may turn by 90 degrees between two sparse stations, but seldom by
 * over 15 in 30 metres, and more gently still where it turns out and straight back. */
#define DOUBTFUL_CURVATURE (0.5 * M_PI / 180)
#define DOUBTFUL_DETOUR_CURVATURE (0.15 * M_PI / 180)

typedef struct sighting {
    uint64_t count;
    const isti_hole_source *source; /* of the first, as are the rest */
    uint64_t row;
    const char *id;
} sighting;

/* The dips that are in use, by their sign. */
typedef struct dip_census {
    sighting positive, negative;
} dip_census;

static void count_dip(dip_census *census, double dip, const isti_hole_source *source, uint64_t row,
                      const char *id) {
    sighting *sign = dip > 0 ? &census->positive : &census->negative;
    if (dip != 0 && !source->is_from_vertical && sign->count++ == 0)
        *sign = (sighting){1, source, row, id};
}

static int compare_stations(const void *left, const void *right) {
    const isti_station *a = left, *b = right;
    if (a->hole != b->hole)
        return a->hole < b->hole ? -1 : 1;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

/* Most files are in order, and sorting may take as much memory again. */
static void group_stations(ist_holes *holes) {
    size_t count = holes->info.stations, sorted = 1;
    while (sorted < count && compare_stations(&holes->stations[sorted - 1], &holes->stations[sorted]) <= 0)
        sorted++;
    if (sorted < count)
        qsort(holes->stations, count, sizeof *holes->stations, compare_stations);
    for (size_t i = count; i-- > 0;) {
        isti_hole *hole = &holes->list[holes->stations[i].hole];
        hole->first_station = (uint32_t)i;
        hole->station_count++;
    }
}

/* Leaves one whole station for each depth. */
static void weed_stations(isti_holes_builder *builder, isti_hole *hole) {
    isti_station *all = builder->holes.stations;
    uint32_t end = hole->first_station;
    for (uint32_t i = hole->first_station; i < hole->first_station + hole->station_count; i++) {
        if (isnan(all[i].dip)) {
            isti_holes_doubt(builder, hole, ISTI_DOUBT_INCOMPLETE_STATION, all[i].depth);
            continue;
        }
        const isti_station *above = end > hole->first_station ? &all[end - 1] : NULL;
        if (above && above->depth == all[i].depth) {
            bool is_same = above->dip == all[i].dip && fmod(above->azimuth - all[i].azimuth, 360) == 0;
            isti_holes_doubt(builder, hole, is_same ? ISTI_DOUBT_REPEATED_STATION : ISTI_DOUBT_RIVAL_STATIONS,
                             all[i].depth);
            end--;
        } else if (above && above->row > all[i].row) {
            isti_holes_doubt(builder, hole, ISTI_DOUBT_DISORDER, NAN);
        }
        all[end++] = all[i];
    }
    hole->station_count = end - hole->first_station;
}

static void settle_length(isti_holes_builder *builder, isti_hole *hole, double deepest) {
    const ist_holes_options *options = &builder->options;
    if (!isnan(hole->length)) {
        if (deepest > hole->length)
            isti_holes_doubt(builder, hole, ISTI_DOUBT_STATION_PAST_END, deepest);
        return;
    }
    builder->holes.info.unknown_length++;
    if (options->ending == IST_HOLE_ENDS_NEVER || (options->ending == IST_HOLE_ENDS_AUTO && deepest == 0)) {
        hole->length = INFINITY;
        isti_holes_doubt(builder, hole, ISTI_DOUBT_ENDLESS, NAN);
        return;
    }
    hole->length = fmax(deepest, options->assumed_length);
    isti_doubt doubt = hole->length > deepest           ? ISTI_DOUBT_ENDS_AT_ASSUMED_LENGTH
                       : deepest >= ISTI_STAND_IN_DEPTH ? ISTI_DOUBT_STAND_IN_DEPTH
                                                        : ISTI_DOUBT_ENDS_AT_STATION;
    isti_holes_doubt(builder, hole, doubt, doubt == ISTI_DOUBT_STAND_IN_DEPTH ? deepest : NAN);
}

static void settle_hole(isti_holes_builder *builder, isti_hole *hole, dip_census *census) {
    const isti_station *all = builder->holes.stations;
    /* A station without angles still shows that the hole goes so deep. */
    double deepest = hole->station_count ? all[hole->first_station + hole->station_count - 1].depth : 0;
    weed_stations(builder, hole);
    settle_length(builder, hole, deepest);
    while (hole->station_count > 1 &&
           all[hole->first_station + hole->station_count - 2].depth >= hole->length)
        hole->station_count--;
    for (uint32_t i = hole->first_station; i < hole->first_station + hole->station_count; i++)
        count_dip(census, all[i].dip, &builder->surveys, all[i].row, hole->id);
    if (hole->station_count > 0 && all[hole->first_station].depth == 0)
        hole->dip = NAN;
    if (!isnan(hole->dip))
        count_dip(census, hole->dip, &builder->collars, hole->row, hole->id);
    if (hole->station_count == 0 && (isnan(hole->dip) || builder->expects_surveys))
        isti_holes_doubt(builder, hole, isnan(hole->dip) ? ISTI_DOUBT_NO_DIRECTION : ISTI_DOUBT_NO_SURVEYS,
                         NAN);
}

/* Half a direction matters unless a station at depth 0 overrides it. */
static ist_status check_half_direction(isti_holes_builder *builder, isti_hole *hole) {
    bool has_stations = hole->station_count > 0;
    if (!hole->has_half_direction ||
        (has_stations && builder->holes.stations[hole->first_station].depth == 0))
        return IST_OK;
    const char *absent = builder->absent_angle;
    if (absent && !has_stations)
        return isti_holes_refuse(builder, &builder->collars, hole->row, hole->id,
                                 "it has no surveys, and the collars have no column for '%s' to complete its "
                                 "direction; name it with --collar-columns %s=NAME",
                                 absent, absent);
    isti_holes_doubt(builder, hole, ISTI_DOUBT_HALF_DIRECTION, NAN);
    return IST_OK;
}

static ist_status settle_sign(isti_holes_builder *builder, const dip_census *census) {
    const sighting *positive = &census->positive, *negative = &census->negative;
    ist_dip_sign *down = &builder->holes.info.down;
    *down = builder->options.down;
    if (*down != IST_DIP_SIGN_UNSTATED || positive->count + negative->count == 0)
        return IST_OK;
    *down = positive->count ? IST_DIP_SIGN_POSITIVE : IST_DIP_SIGN_NEGATIVE;
    if (positive->count == 0 || negative->count == 0)
        return IST_OK;
    const sighting *rare = positive->count < negative->count ? positive : negative;
    const sighting *usual = rare == positive ? negative : positive;
    return isti_holes_refuse(builder, rare->source, rare->row, rare->id,
                             "the dips have mixed signs: %" PRIu64 " %s, as here, and %" PRIu64
                             " %s, as in hole '%s'; say which is down with --dip-down positive or --dip-down "
                             "negative",
                             rare->count, rare == positive ? "positive" : "negative", usual->count,
                             rare == positive ? "negative" : "positive", usual->id);
}

static double downward(const isti_holes_builder *builder, const isti_hole_source *source, double dip) {
    return builder->holes.info.down == IST_DIP_SIGN_NEGATIVE && !source->is_from_vertical ? -dip : dip;
}

static double dogleg_to(double azimuth, double dip, const isti_station *station) {
    double from[3], to[3];
    isti_direction_of(azimuth, dip, from);
    isti_direction_of(station->azimuth, station->dip, to);
    return isti_arc_between(from, to).dogleg;
}

static void orient_hole(isti_holes_builder *builder, isti_hole *hole) {
    isti_station *all = builder->holes.stations;
    for (uint32_t i = hole->first_station; i < hole->first_station + hole->station_count; i++)
        all[i].dip = downward(builder, &builder->surveys, all[i].dip);
    if (!isnan(hole->dip)) {
        hole->dip = downward(builder, &builder->collars, hole->dip);
        if (hole->station_count > 0 &&
            dogleg_to(hole->azimuth, hole->dip, &all[hole->first_station]) > DOUBTFUL_DOGLEG)
            isti_holes_doubt(builder, hole, ISTI_DOUBT_COLLAR_DIRECTION, NAN);
        return;
    }
    isti_station first = hole->station_count ? all[hole->first_station] : (isti_station){.dip = 90};
    hole->azimuth = first.azimuth;
    hole->dip = first.dip;
    if (hole->station_count > 0 && first.depth == 0) {
        hole->first_station++;
        hole->station_count--;
    }
}

static bool is_all_zeros(const isti_station *station) {
    return station->azimuth == 0 && station->dip == 0;
}

/* Of the turn from `above` to `station`. `below` is null at the end of the hole. */
static bool is_implausible(double dogleg, const isti_station *above, const isti_station *station,
                           const isti_station *below) {
    if (dogleg <= DOUBTFUL_DOGLEG)
        return false;
    double stretch = station->depth - above->depth;
    if (dogleg > DOUBTFUL_CURVATURE * stretch || is_all_zeros(above) || is_all_zeros(station))
        return true;
    return below && dogleg_to(above->azimuth, above->dip, below) < dogleg / 2 &&
           dogleg > DOUBTFUL_DETOUR_CURVATURE * fmin(stretch, below->depth - station->depth);
}

static ist_status check_turns(isti_holes_builder *builder, isti_hole *hole) {
    const isti_station *all = builder->holes.stations;
    isti_station above = {0, hole->azimuth, hole->dip};
    uint32_t end = hole->first_station + hole->station_count;
    for (uint32_t i = hole->first_station; i < end; i++) {
        double dogleg = dogleg_to(above.azimuth, above.dip, &all[i]);
        if (dogleg > SHARPEST_DOGLEG) {
            char depths[2][ISTI_NUMBER_BYTES];
            isti_print_double(above.depth, depths[0]);
            isti_print_double(all[i].depth, depths[1]);
            return isti_holes_refuse(
                builder, &builder->surveys, all[i].row, hole->id,
                "the direction reverses between the depths %s and %s, so no one arc joins "
                "them; check the azimuths and the signs of the dips",
                depths[0], depths[1]);
        }
        bool is_named = i == hole->first_station && hole->doubts >> ISTI_DOUBT_COLLAR_DIRECTION & 1;
        if (!is_named && is_implausible(dogleg, &above, &all[i], i + 1 < end ? &all[i + 1] : NULL))
            isti_holes_doubt(builder, hole, ISTI_DOUBT_SHARP_TURN, all[i].depth);
        above = all[i];
    }
    return IST_OK;
}

static ist_status settle_all(isti_holes_builder *builder) {
    ist_holes *holes = &builder->holes;
    dip_census census = {0};
    group_stations(holes);
    for (uint64_t i = 0; i < holes->info.holes; i++) {
        settle_hole(builder, &holes->list[i], &census);
        IST_TRY(check_half_direction(builder, &holes->list[i]));
    }
    IST_TRY(settle_sign(builder, &census));
    for (uint64_t i = 0; i < holes->info.holes; i++) {
        orient_hole(builder, &holes->list[i]);
        IST_TRY(check_turns(builder, &holes->list[i]));
    }
    return IST_OK;
}

ist_status isti_holes_finish(isti_holes_builder *builder, ist_holes **out) {
    isti_float_mode previous = isti_float_mode_reset();
    ist_status status = settle_all(builder);
    isti_float_mode_restore(previous);
    IST_TRY(status);
    IST_TRY(isti_hole_warnings_give(&builder->warnings, &builder->options));
    ist_holes *holes = isti_new(1, sizeof *holes, "holes");
    if (!holes)
        return IST_OUT_OF_MEMORY;
    *holes = builder->holes;
    builder->holes = (ist_holes){0};
    *out = holes;
    return IST_OK;
}
