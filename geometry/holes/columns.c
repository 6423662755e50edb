#include "holes/columns.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Grids and datums, and words that leave a collar's coordinate what it is. */
static const char *const place_qualifiers[] = {
    "collar", "hole", "start", "coord", "coordinate", "location", "pt",  "best", "actual", "surveyed", "gps",
    "dgps",   "grid", "local", "mine",  "nat",        "national", "utm", "zone", "mga",    "amg",      "gda",
    "nad",    "nztm", "bng",   "ahd",   "asl",        "amsl",     "msl", "navd", "aod",    NULL};
static const char *const angle_qualifiers[] = {"collar", "hole", "start",     "initial", "survey", "surveyed",
                                               "actual", "best", "corrected", "angle",   "true",   "grid",
                                               "local",  "mine", "nat",       "utm",     "mga",    "amg",
                                               "tn",     "gn",   NULL};

static const isti_role_names hole_names = {
    .usual = LIST("hole", "hole_id", "bhid", "dhid", "hole_name", "hole_no", "hole_number", "drillhole",
                  "drillhole_id", "drillhole_name", "borehole", "borehole_id", "borehole_name", "ddh"),
    .fair = LIST("well", "well_id", "well_name"),
    .vague = LIST("id", "name", "site_id"),
    .stems = LIST("hole", "holeid", "bhid", "dhid", "drillhole", "borehole")};
static const isti_role_names x_names = {.usual =
                                            LIST("x", "east", "easting", "x_collar", "collar_x",
                                                 "collar_east", "collar_easting", "x_coord", "location_x"),
                                        .vague = LIST("me"),
                                        .stems = LIST("x", "e", "east", "easting", "eastings"),
                                        .qualifiers = place_qualifiers};
/* mN is a unit and a stem, but Mn may be manganese. */
static const isti_role_names y_names = {.usual =
                                            LIST("y", "north", "northing", "y_collar", "collar_y",
                                                 "collar_north", "collar_northing", "y_coord", "location_y"),
                                        .vague = LIST("mn"),
                                        .stems = LIST("y", "n", "north", "northing", "northings"),
                                        .qualifiers = place_qualifiers};
static const isti_role_names z_names = {.usual = LIST("z", "rl", "elev", "elevation", "z_collar", "collar_z",
                                                      "collar_rl", "collar_elev", "collar_elevation",
                                                      "z_coord", "location_z"),
                                        .fair = LIST("reduced_level"),
                                        .vague = LIST("level", "height", "altitude"),
                                        .stems = LIST("z", "rl", "mrl", "elev", "elevation"),
                                        .qualifiers = place_qualifiers};
static const isti_role_names length_names = {
    .usual = LIST("length", "max_depth", "total_depth", "final_depth", "end_depth", "hole_depth",
                  "hole_length", "total_length", "eoh", "eoh_depth", "td", "tdepth"),
    .stems = LIST("depth", "length", "eoh"),
    .qualifiers = LIST("hole", "total", "final", "max", "drilled", "actual", "measured")};
static const isti_role_names depth_names = {
    .usual = LIST("depth", "at", "md", "measured_depth", "survey_depth", "sdepth"),
    .vague = LIST("distance", "dist"),
    .stems = LIST("depth", "md"),
    .qualifiers = LIST("survey", "station", "downhole", "measured")};
static const isti_role_names azimuth_names = {
    .usual = LIST("azimuth", "az", "azi", "azim", "azm", "bearing", "brg"),
    .vague = LIST("trend", "dip_direction", "dip_dir"),
    .stems = LIST("azimuth", "az", "azi", "azim", "azm", "bearing", "brg"),
    .qualifiers = angle_qualifiers};
static const isti_role_names dip_names = {
    .usual = LIST("dip"), .vague = LIST("plunge"), .stems = LIST("dip"), .qualifiers = angle_qualifiers};
static const isti_role_names inclination_names = {.usual = LIST("inclination", "incl", "inc", "inclin"),
                                                  .stems = LIST("inclination", "incl", "inc", "inclin"),
                                                  .qualifiers = angle_qualifiers};

static const isti_role collar_roles[] = {
    [ISTI_COLLAR_ID] = {"hole", ISTI_KEY, false, &hole_names},
    [ISTI_COLLAR_X] = {"x", ISTI_DISTANCE, false, &x_names},
    [ISTI_COLLAR_Y] = {"y", ISTI_DISTANCE, false, &y_names},
    [ISTI_COLLAR_Z] = {"z", ISTI_DISTANCE, false, &z_names},
    [ISTI_COLLAR_LENGTH] = {"length", ISTI_DISTANCE, true, &length_names},
    [ISTI_COLLAR_AZIMUTH] = {"azimuth", ISTI_DEGREES, true, &azimuth_names},
    [ISTI_COLLAR_DIP] = {"dip", ISTI_DEGREES, true, &dip_names},
    [ISTI_COLLAR_INCLINATION] = {"inclination", ISTI_DEGREES, true, &inclination_names, "dip"},
};

static const isti_role survey_roles[] = {
    [ISTI_SURVEY_ID] = {"hole", ISTI_KEY, false, &hole_names},
    [ISTI_SURVEY_DEPTH] = {"depth", ISTI_DISTANCE, false, &depth_names},
    [ISTI_SURVEY_AZIMUTH] = {"azimuth", ISTI_DEGREES, false, &azimuth_names},
    [ISTI_SURVEY_DIP] = {"dip", ISTI_DEGREES, false, &dip_names},
    [ISTI_SURVEY_INCLINATION] = {"inclination", ISTI_DEGREES, true, &inclination_names, "dip"},
};

const isti_roles isti_collar_roles = {collar_roles, ISTI_LENGTH(collar_roles), ISTI_COLLAR_LENGTH + 1,
                                      "--collar-columns"};
const isti_roles isti_survey_roles = {survey_roles, ISTI_LENGTH(survey_roles), ISTI_SURVEY_DIP + 1,
                                      "--survey-columns"};
