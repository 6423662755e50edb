/* Reads collars and surveys, and joins them by their ids. */
#include "base/ascii.h"
#include "base/failure.h"
#include "base/float_mode.h"
#include "base/hash_index.h"
#include "base/names.h"
#include "holes/builder.h"
#include "io/csv/roles.h"

#include <inttypes.h>
#include <math.h>

_Static_assert(ISTI_MAX_KEY_BYTES == IST_HOLE_MAX_ID_BYTES, "an id is a table's key");

/* Neither case nor punctuation counts in these. */
static const char *const hole_names[] = {
    "hole",     "hole_id",     "bhid",          "dhid",         "hole_name",
    "hole_no",  "hole_number", "drillhole",     "drillhole_id", "drillhole_name",
    "borehole", "borehole_id", "borehole_name", "ddh",          NULL};
static const char *const vague_hole_names[] = {"id", "name", "well", "well_id", "well_name", "site_id", NULL};
static const char *const x_names[] = {"x",           "east",           "easting", "x_collar",   "collar_x",
                                      "collar_east", "collar_easting", "x_coord", "location_x", NULL};
static const char *const vague_x_names[] = {"e",        "xpt",         "utm_e",  "utm_x",
                                            "utm_east", "utm_easting", "best_x", NULL};
static const char *const y_names[] = {
    "y",       "north",      "northing", "y_collar", "collar_y", "collar_north", "collar_northing",
    "y_coord", "location_y", NULL};
static const char *const vague_y_names[] = {"n",         "ypt",          "utm_n",  "utm_y",
                                            "utm_north", "utm_northing", "best_y", NULL};
static const char *const z_names[] = {"z",         "rl",          "elev",
                                      "elevation", "z_collar",    "collar_z",
                                      "collar_rl", "collar_elev", "collar_elevation",
                                      "z_coord",   "location_z",  NULL};
static const char *const vague_z_names[] = {"zpt", "utm_z", "best_z", "level", "height", "altitude", NULL};
static const char *const length_names[] = {
    "length",       "max_depth", "total_depth", "final_depth", "end_depth", "hole_depth", "hole_length",
    "total_length", "eoh",       "eoh_depth",   "td",          "tdepth",    NULL};
static const char *const vague_length_names[] = {"depth", NULL};
static const char *const depth_names[] = {"depth",        "at",     "md", "measured_depth",
                                          "survey_depth", "sdepth", NULL};
static const char *const vague_depth_names[] = {"distance", "dist", NULL};
static const char *const azimuth_names[] = {"azimuth", "az", "azi", "azim", "azm", "bearing", "brg", NULL};
static const char *const vague_azimuth_names[] = {"collar_azimuth", "grid_azimuth", "azimuth_grid", "trend",
                                                  NULL};
static const char *const dip_names[] = {"dip", NULL};
static const char *const vague_dip_names[] = {"collar_dip", "plunge", NULL};
static const char *const inclination_names[] = {"inclination", "incl", "inc", "inclin", NULL};

enum {
    COLLAR_ID,
    COLLAR_X,
    COLLAR_Y,
    COLLAR_Z,
    COLLAR_LENGTH,
    COLLAR_AZIMUTH,
    COLLAR_DIP,
    COLLAR_INCLINATION
};

static const isti_role collar_roles[] = {
    [COLLAR_ID] = {"hole", ISTI_KEY, false, hole_names, vague_hole_names},
    [COLLAR_X] = {"x", ISTI_DISTANCE, false, x_names, vague_x_names},
    [COLLAR_Y] = {"y", ISTI_DISTANCE, false, y_names, vague_y_names},
    [COLLAR_Z] = {"z", ISTI_DISTANCE, false, z_names, vague_z_names},
    [COLLAR_LENGTH] = {"length", ISTI_DISTANCE, true, length_names, vague_length_names},
    [COLLAR_AZIMUTH] = {"azimuth", ISTI_DEGREES, true, azimuth_names, vague_azimuth_names},
    [COLLAR_DIP] = {"dip", ISTI_DEGREES, true, dip_names, vague_dip_names},
    [COLLAR_INCLINATION] = {"inclination", ISTI_DEGREES, true, inclination_names, NULL, "dip"},
};

enum {
    SURVEY_ID,
    SURVEY_DEPTH,
    SURVEY_AZIMUTH,
    SURVEY_DIP,
    SURVEY_INCLINATION
};

static const isti_role survey_roles[] = {
    [SURVEY_ID] = {"hole", ISTI_KEY, false, hole_names, vague_hole_names},
    [SURVEY_DEPTH] = {"depth", ISTI_DISTANCE, false, depth_names, vague_depth_names},
    [SURVEY_AZIMUTH] = {"azimuth", ISTI_DEGREES, false, azimuth_names, vague_azimuth_names},
    [SURVEY_DIP] = {"dip", ISTI_DEGREES, false, dip_names, vague_dip_names},
    [SURVEY_INCLINATION] = {"inclination", ISTI_DEGREES, true, inclination_names, NULL, "dip"},
};

static const isti_roles collar_table = {collar_roles, ISTI_LENGTH(collar_roles), COLLAR_LENGTH + 1,
                                        "--collar-columns"};
static const isti_roles survey_table = {survey_roles, ISTI_LENGTH(survey_roles), SURVEY_DIP + 1,
                                        "--survey-columns"};

typedef struct loading {
    const ist_hole_tables *tables;
    isti_role_table *collars, *surveys;
    isti_holes_builder builder;
    isti_hash_index by_id; /* of the holes, in lower case */
    isti_names orphans;
} loading;

/* The holes that have an id. */
typedef struct id_match {
    uint64_t hash;
    int64_t exact;    /* or -1 */
    int64_t alike[2]; /* in another letter case, or -1 */
} id_match;

static id_match find_hole(const loading *load, const char *id) {
    char folded[IST_HOLE_MAX_ID_BYTES + 1];
    size_t length = 0;
    for (; id[length]; length++)
        folded[length] = isti_lower(id[length]);
    folded[length] = '\0';
    id_match match = {isti_hash_bytes(folded, length), -1, {-1, -1}};
    for (size_t step = 0; match.exact < 0;) {
        int64_t hole = isti_hash_index_next(&load->by_id, match.hash, &step);
        if (hole < 0)
            break;
        const char *other = load->builder.holes.list[hole].id;
        if (strcmp(other, id) == 0)
            match.exact = hole;
        else if (isti_spells(other, strlen(other), folded))
            match.alike[match.alike[0] >= 0] = hole;
    }
    return match;
}

static ist_status adopt_source(const loading *load, const isti_role_layout *layout, size_t inclination,
                               isti_hole_source *source) {
    ist_inclination_from from = load->tables->inclination_from;
    *source =
        (isti_hole_source){layout->file, layout->has[inclination] && from == IST_INCLINATION_FROM_VERTICAL};
    if (layout->has[inclination] && from == IST_INCLINATION_UNSTATED)
        return ist_fail(
            IST_BAD_DATA,
            "%s: an inclination is from the horizontal in mining, and from the vertical in oil and gas; "
            "say which with --inclination-from horizontal or --inclination-from vertical",
            layout->file);
    return IST_OK;
}

static ist_status add_collar(loading *load, const isti_role_row *row, size_t dip) {
    const double *values = row->values;
    ist_collar collar = {row->key,
                         {values[COLLAR_X], values[COLLAR_Y], values[COLLAR_Z]},
                         values[COLLAR_LENGTH],
                         values[COLLAR_AZIMUTH],
                         values[dip],
                         .has_direction = true};
    id_match match = find_hole(load, row->key);
    if (match.exact >= 0)
        return isti_holes_repeat_collar(&load->builder, (uint64_t)match.exact, &collar, row->line);
    IST_TRY(isti_holes_add_collar(&load->builder, &collar, row->line));
    return isti_hash_index_add(&load->by_id, match.hash, (int64_t)load->builder.holes.info.holes - 1);
}

static ist_status add_orphan(loading *load, const char *id) {
    if (isti_names_find(&load->orphans, id) >= 0)
        return IST_OK;
    isti_hole_warnings_add(&load->builder.warnings, &load->builder.options, ISTI_DOUBT_ORPHAN, id, NAN);
    return isti_names_add(&load->orphans, (int64_t)load->orphans.by_name.count, id);
}

static ist_status add_station(loading *load, const isti_role_row *row, size_t dip) {
    isti_holes_builder *builder = &load->builder;
    id_match match = find_hole(load, row->key);
    int64_t hole = match.exact >= 0 ? match.exact : match.alike[0];
    if (hole < 0)
        return add_orphan(load, row->key);
    if (match.exact < 0 && match.alike[1] >= 0)
        return isti_holes_refuse(builder, &builder->surveys, row->line, row->key,
                                 "its collar may be '%s' or '%s'; spell it as one of them",
                                 builder->holes.list[hole].id, builder->holes.list[match.alike[1]].id);
    if (match.exact < 0)
        isti_holes_doubt(builder, &builder->holes.list[hole], ISTI_DOUBT_LETTER_CASE, NAN);
    ist_station station = {(uint64_t)hole, row->values[SURVEY_DEPTH], row->values[SURVEY_AZIMUTH],
                           row->values[dip]};
    return isti_holes_add_station(builder, &station, row->line);
}

typedef ist_status row_function(loading *load, const isti_role_row *row, size_t dip);

/* The inclination's role follows the dip's. */
static ist_status read_rows(loading *load, isti_role_table *table, size_t dip, isti_hole_source *source,
                            row_function *add) {
    isti_role_layout layout = isti_role_table_layout(table);
    IST_TRY(adopt_source(load, &layout, dip + 1, source));
    for (;;) {
        const isti_role_row *row = NULL;
        IST_TRY(isti_role_table_next(table, &row));
        if (row->line == 0)
            return IST_OK;
        IST_TRY(add(load, row, dip + layout.has[dip + 1]));
    }
}

static ist_status read_surveys(loading *load) {
    const ist_hole_tables *tables = load->tables;
    IST_TRY(
        isti_role_table_open(tables->surveys_path, &survey_table, tables->survey_columns, &load->surveys));
    isti_role_layout collars = isti_role_table_layout(load->collars),
                     surveys = isti_role_table_layout(load->surveys);
    if (collars.unit && surveys.unit && strcmp(collars.unit, surveys.unit) != 0)
        return ist_fail(IST_BAD_DATA, "%s: the depths are in %s, but %s is in %s; convert one of them",
                        surveys.file, surveys.unit, collars.file, collars.unit);
    load->builder.expects_surveys = true;
    return read_rows(load, load->surveys, SURVEY_DIP, &load->builder.surveys, add_station);
}

static ist_status read_tables(loading *load, const ist_holes_options *options) {
    const ist_hole_tables *tables = load->tables;
    IST_TRY(isti_holes_builder_begin(options, &load->builder));
    IST_TRY(ISTI_CHECK_RESERVED(tables, ist_hole_tables));
    if ((unsigned)tables->inclination_from > IST_INCLINATION_FROM_VERTICAL)
        return ist_fail(IST_INVALID_ARGUMENT, "%d is not an ist_inclination_from",
                        (int)tables->inclination_from);
    if (!tables->collars_path && !tables->surveys_path && !tables->has_no_surveys)
        return ist_fail(IST_INVALID_ARGUMENT, "the collars and the surveys cannot both be on standard input");
    IST_TRY(
        isti_role_table_open(tables->collars_path, &collar_table, tables->collar_columns, &load->collars));
    IST_TRY(read_rows(load, load->collars, COLLAR_DIP, &load->builder.collars, add_collar));
    return tables->has_no_surveys ? IST_OK : read_surveys(load);
}

ist_status ist_holes_load(const ist_hole_tables *tables, const ist_holes_options *options, ist_holes **out) {
    ISTI_REQUIRE(tables);
    ISTI_REQUIRE(out);
    loading load = {tables};
    isti_float_mode previous = isti_float_mode_reset();
    ist_status status = read_tables(&load, options);
    isti_float_mode_restore(previous);
    if (status == IST_OK)
        status = isti_holes_finish(&load.builder, out);
    isti_role_table_close(load.collars);
    isti_role_table_close(load.surveys);
    isti_holes_builder_end(&load.builder);
    isti_hash_index_destroy(&load.by_id);
    isti_names_destroy(&load.orphans);
    return status;
}
