#include "holes/builder.h"

#include "base/checked.h"
#include "base/failure.h"
#include "base/number.h"
#include "holes/ids.h"
#include "io/utf8.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

ist_status isti_holes_builder_begin(const ist_holes_options *options, isti_holes_builder *builder) {
    *builder = (isti_holes_builder){0};
    if (!options)
        return IST_OK;
    builder->options = *options;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_holes_options));
    if ((unsigned)options->down > IST_DIP_SIGN_NEGATIVE)
        return ist_fail(IST_INVALID_ARGUMENT, "%d is not an ist_dip_sign", (int)options->down);
    if ((unsigned)options->ending > IST_HOLE_ENDS_AT_ASSUMED_LENGTH)
        return ist_fail(IST_INVALID_ARGUMENT, "%d is not an ist_hole_ending", (int)options->ending);
    bool is_sound = options->ending == IST_HOLE_ENDS_AT_ASSUMED_LENGTH
                        ? options->assumed_length > 0 && options->assumed_length <= IST_HOLE_MAX_EXTENT
                        : options->assumed_length == 0;
    return is_sound
               ? IST_OK
               : ist_fail(IST_INVALID_ARGUMENT, "an assumed length must be above 0 and at most 1e12, and "
                                                "goes with IST_HOLE_ENDS_AT_ASSUMED_LENGTH");
}

static void release_contents(ist_holes *holes) {
    for (uint64_t i = 0; i < holes->info.holes; i++)
        free(holes->list[i].id);
    free(holes->list);
    free(holes->stations);
    isti_hash_index_destroy(&holes->by_id);
}

void isti_holes_builder_end(isti_holes_builder *builder) {
    release_contents(&builder->holes);
    isti_hole_warnings_release(&builder->warnings);
}

static const char *word_for_row(const isti_hole_source *source) {
    return source->is_frame ? "row" : "line";
}

ist_status isti_holes_refuse(const isti_holes_builder *builder, const isti_hole_source *source, uint64_t row,
                             const char *id, const char *format, ...) {
    char cause[ISTI_MESSAGE_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (source->file)
        return ist_fail(IST_BAD_DATA, "%s: %s %" PRIu64 ": hole '%s': %s", source->file, word_for_row(source),
                        row, id, cause);
    return ist_fail(IST_BAD_DATA, "%s %" PRIu64 ": hole '%s': %s",
                    source == &builder->collars ? "collar" : "station", row, id, cause);
}

void isti_holes_doubt(isti_holes_builder *builder, isti_hole *hole, isti_doubt doubt, double depth) {
    if (!(hole->doubts >> doubt & 1))
        isti_hole_warnings_add(&builder->warnings, &builder->options, doubt, hole->id, depth);
    hole->doubts |= 1U << doubt;
}

typedef struct origin {
    const isti_holes_builder *builder;
    const isti_hole_source *source;
    uint64_t row;
    const char *id;
} origin;

static ist_status check_range(const origin *at, const char *name, double value, double least, double most) {
    if (value >= least && value <= most)
        return IST_OK;
    if (isnan(value))
        return isti_holes_refuse(at->builder, at->source, at->row, at->id, "%s is missing", name);
    char text[3][ISTI_NUMBER_BYTES];
    isti_print_double(value, text[0]);
    isti_print_double(least, text[1]);
    isti_print_double(most, text[2]);
    return isti_holes_refuse(at->builder, at->source, at->row, at->id, "%s is %s, which is not from %s to %s",
                             name, text[0], text[1], text[2]);
}

/* A vertical hole needs no azimuth. If an angle that is needed is missing, the dip becomes NaN. */
static ist_status take_angles(const origin *at, double *azimuth, double *dip) {
    bool is_from_vertical = at->source->is_from_vertical;
    if (!isnan(*azimuth))
        IST_TRY(check_range(at, "the azimuth", *azimuth, -360, 360));
    if (!isnan(*dip))
        IST_TRY(is_from_vertical ? check_range(at, "the inclination", *dip, 0, 180)
                                 : check_range(at, "the dip", *dip, -90, 90));
    *dip = is_from_vertical ? 90 - *dip : *dip;
    if (fabs(*dip) == 90)
        *azimuth = 0;
    if (isnan(*azimuth))
        *dip = NAN;
    return IST_OK;
}

/* All but the id. */
static ist_status read_collar(const origin *at, const ist_collar *collar, isti_hole *hole) {
    static const char *const axes[] = {"x", "y", "z"};
    *hole = (isti_hole){.length = collar->length == 0 ? NAN : collar->length,
                        .azimuth = collar->has_direction ? collar->azimuth : NAN,
                        .dip = collar->has_direction ? collar->dip : NAN,
                        .row = (uint32_t)isti_min(at->row, UINT32_MAX)};
    for (int axis = 0; axis < 3; axis++) {
        hole->position[axis] = collar->position[axis];
        IST_TRY(check_range(at, axes[axis], hole->position[axis], -IST_HOLE_MAX_EXTENT, IST_HOLE_MAX_EXTENT));
    }
    if (!isnan(hole->length))
        IST_TRY(check_range(at, "the length", hole->length, 0, IST_HOLE_MAX_EXTENT));
    bool has_angle = !isnan(hole->azimuth) || !isnan(hole->dip);
    IST_TRY(take_angles(at, &hole->azimuth, &hole->dip));
    hole->has_half_direction = has_angle && isnan(hole->dip);
    return IST_OK;
}

ist_status isti_holes_add_collar(isti_holes_builder *builder, const ist_collar *collar, uint64_t row) {
    ist_holes *holes = &builder->holes;
    char number[ISTI_NUMBER_BYTES];
    if (!collar->id)
        isti_print_unsigned(row, number);
    const char *id = collar->id ? collar->id : number;
    size_t id_bytes = strlen(id);
    if (id_bytes > IST_HOLE_MAX_ID_BYTES || !isti_is_utf8(id))
        return ist_fail(IST_BAD_DATA, "collar %" PRIu64 ": the id must be UTF-8, of at most %d bytes", row,
                        IST_HOLE_MAX_ID_BYTES);
    if (holes->info.holes == IST_HOLES_MAX_COUNT)
        return ist_fail(IST_OVER_LIMIT, "there are more than %d collars, which is the limit",
                        IST_HOLES_MAX_COUNT);
    isti_hole hole;
    IST_TRY(read_collar(&(origin){builder, &builder->collars, row, id}, collar, &hole));
    isti_hole *list =
        isti_grow(holes->list, holes->info.holes + 1, sizeof hole, "holes", &builder->hole_capacity);
    if (!list)
        return IST_OUT_OF_MEMORY;
    holes->list = list;
    hole.id = isti_new(id_bytes + 1, 1, "a hole's id");
    if (!hole.id)
        return IST_OUT_OF_MEMORY;
    memcpy(hole.id, id, id_bytes + 1);
    list[holes->info.holes++] = hole;
    isti_id_match match = isti_holes_match(holes, id);
    return match.exact >= 0 ? IST_OK
                            : isti_hash_index_add(&holes->by_id, match.hash, (int64_t)holes->info.holes - 1);
}

static bool agree(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

ist_status isti_holes_repeat_collar(isti_holes_builder *builder, uint64_t hole, const ist_collar *collar,
                                    uint64_t row) {
    isti_hole *first = &builder->holes.list[hole], again;
    IST_TRY(read_collar(&(origin){builder, &builder->collars, row, first->id}, collar, &again));
    bool is_same = agree(first->length, again.length) && agree(first->azimuth, again.azimuth) &&
                   agree(first->dip, again.dip);
    for (int axis = 0; axis < 3; axis++)
        is_same &= first->position[axis] == again.position[axis];
    if (!is_same)
        return isti_holes_refuse(builder, &builder->collars, row, first->id,
                                 "the collar is repeated, with other values than in %s %" PRIu32
                                 "; remove or rename one",
                                 word_for_row(&builder->collars), first->row);
    isti_holes_doubt(builder, first, ISTI_DOUBT_REPEATED_COLLAR, NAN);
    return IST_OK;
}

ist_status isti_holes_add_station(isti_holes_builder *builder, const ist_station *given, uint64_t row) {
    ist_holes *holes = &builder->holes;
    const origin at = {builder, &builder->surveys, row, holes->list[given->hole].id};
    isti_station station = {given->depth, given->azimuth, given->dip, (uint32_t)given->hole,
                            (uint32_t)isti_min(row, UINT32_MAX)};
    IST_TRY(check_range(&at, "the depth", station.depth, 0, IST_HOLE_MAX_EXTENT));
    IST_TRY(take_angles(&at, &station.azimuth, &station.dip));
    if (holes->info.stations == IST_HOLES_MAX_STATIONS)
        return ist_fail(IST_OVER_LIMIT, "there are more than %d stations, which is the limit",
                        IST_HOLES_MAX_STATIONS);
    isti_station *stations = isti_grow(holes->stations, holes->info.stations + 1, sizeof station, "stations",
                                       &builder->station_capacity);
    if (!stations)
        return IST_OUT_OF_MEMORY;
    holes->stations = stations;
    stations[holes->info.stations++] = station;
    return IST_OK;
}

static ist_status add_arrays(isti_holes_builder *builder, const ist_collar *collars, uint64_t collar_count,
                             const ist_station *stations, uint64_t station_count) {
    if (collar_count > IST_HOLES_MAX_COUNT || station_count > IST_HOLES_MAX_STATIONS)
        return ist_fail(IST_OVER_LIMIT,
                        "%" PRIu64 " collars and %" PRIu64 " stations; the limits are %d and %d",
                        collar_count, station_count, IST_HOLES_MAX_COUNT, IST_HOLES_MAX_STATIONS);
    builder->expects_surveys = station_count > 0;
    for (uint64_t i = 0; i < collar_count; i++) {
        IST_TRY(ISTI_CHECK_RESERVED(&collars[i], ist_collar));
        IST_TRY(isti_holes_add_collar(builder, &collars[i], i));
    }
    for (uint64_t i = 0; i < station_count; i++) {
        if (stations[i].hole >= builder->holes.info.holes)
            return ist_fail(IST_BAD_DATA,
                            "station %" PRIu64 " is of hole %" PRIu64 ", but there are %" PRIu64 " collars",
                            i, stations[i].hole, collar_count);
        IST_TRY(isti_holes_add_station(builder, &stations[i], i));
    }
    return IST_OK;
}

ist_status ist_holes_create(const ist_collar *collars, uint64_t collar_count, const ist_station *stations,
                            uint64_t station_count, const ist_holes_options *options, ist_holes **out) {
    if (collar_count > 0)
        ISTI_REQUIRE(collars);
    if (station_count > 0)
        ISTI_REQUIRE(stations);
    ISTI_REQUIRE(out);
    isti_holes_builder builder;
    ist_status status = isti_holes_builder_begin(options, &builder);
    if (status == IST_OK)
        status = add_arrays(&builder, collars, collar_count, stations, station_count);
    if (status == IST_OK)
        status = isti_holes_finish(&builder, out);
    isti_holes_builder_end(&builder);
    return status;
}

void ist_holes_release(ist_holes *holes) {
    if (holes)
        release_contents(holes);
    free(holes);
}

ist_status ist_holes_describe(const ist_holes *holes, ist_holes_info *out) {
    ISTI_REQUIRE(holes);
    ISTI_REQUIRE(out);
    *out = holes->info;
    return IST_OK;
}

const char *ist_holes_id(const ist_holes *holes, uint64_t hole) {
    return holes && hole < holes->info.holes ? holes->list[hole].id : NULL;
}

int64_t ist_holes_row(const ist_holes *holes, uint64_t hole) {
    return holes && hole < holes->info.holes ? (int64_t)holes->list[hole].row : -1;
}

ist_status ist_holes_get(const ist_holes *holes, uint64_t hole, uint64_t room, ist_collar *collar,
                         ist_station *stations, uint64_t *count) {
    ISTI_REQUIRE(holes);
    ISTI_REQUIRE(collar);
    ISTI_REQUIRE(count);
    if (room > 0)
        ISTI_REQUIRE(stations);
    if (hole >= holes->info.holes)
        return ist_fail(IST_INVALID_ARGUMENT, "there is no hole %" PRIu64 " among %" PRIu64, hole,
                        holes->info.holes);
    const isti_hole *kept = &holes->list[hole];
    *collar = (ist_collar){kept->id,     {kept->position[0], kept->position[1], kept->position[2]},
                           kept->length, kept->azimuth,
                           kept->dip,    .has_direction = true};
    *count = kept->station_count;
    for (uint64_t i = 0; i < isti_min(room, *count); i++) {
        const isti_station *station = &holes->stations[kept->first_station + i];
        stations[i] = (ist_station){hole, station->depth, station->azimuth, station->dip};
    }
    return IST_OK;
}

double ist_holes_length(const ist_holes *holes, uint64_t hole) {
    return holes && hole < holes->info.holes ? holes->list[hole].length : NAN;
}
