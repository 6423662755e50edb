/* isthmus holes */
#include "job.h"
#include "progress.h"

#include <isthmus/holes.h>

#include "base/clock.h"
#include "base/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const cli_option collars_option = {
    "collars", 0, "FILE",
    "required: a table of hole,x,y,z, and perhaps length,azimuth,dip; - is standard input"};
static const cli_option surveys_option = {
    "surveys", 0, "FILE", "a table of hole,depth,azimuth,dip (default: the collars' directions)"};
static const cli_option intervals_option = {
    "intervals", 0, NULL, "give the from-to depths inside a closed mesh, not the crossings"};
static const cli_option tolerance_option = {"tolerance", 0, "DISTANCE",
                                            "how far chords may lie from a hole's arcs (default: 0.001)"};
static const cli_option dip_down_option = {
    "dip-down", 0, "SIGN", "positive or negative: the dips that point down (default: their one sign)"};
static const cli_option inclination_option = {"inclination-from", 0, "AXIS",
                                              "horizontal or vertical, for a column named inclination"};
static const cli_option unknown_length_option = {
    "unknown-length", 0, "END",
    "where a hole with no length ends: last-station, never, or a length to assume"};
static const cli_option collar_columns_option = {"collar-columns", 0, "LIST",
                                                 "names or numbers of columns, as in hole=Name,x=E,length=5"};
static const cli_option survey_columns_option = {"survey-columns", 0, "LIST", "the same for the surveys"};
static const cli_option name_all_option = {"name-all", 0, NULL, "name every hole in a warning, not just ten"};

/* The two words stand for 1 and 2, and their absence for 0. */
static ist_status read_either(const cli_arguments *arguments, const cli_option *option, const char *first,
                              const char *second, size_t *out) {
    IST_TRY(cli_choice(arguments, option, (const char *[]){first, second}, 2, out));
    *out = cli_value(arguments, option) ? *out + 1 : 0;
    return IST_OK;
}

static bool parse_distance(const char *text, double *out) {
    return isti_parse_double(text, strlen(text), '.', out) && *out > 0 && *out <= IST_HOLE_MAX_EXTENT;
}

static ist_status read_ending(const char *text, ist_holes_options *options) {
    if (!text)
        options->ending = IST_HOLE_ENDS_AUTO;
    else if (strcmp(text, "last-station") == 0)
        options->ending = IST_HOLE_ENDS_AT_LAST_STATION;
    else if (strcmp(text, "never") == 0)
        options->ending = IST_HOLE_ENDS_NEVER;
    else if (parse_distance(text, &options->assumed_length))
        options->ending = IST_HOLE_ENDS_AT_ASSUMED_LENGTH;
    else
        return ist_fail(IST_INVALID_ARGUMENT,
                        "--unknown-length must be last-station, never or a length above 0, not '%s'", text);
    return IST_OK;
}

static ist_status read_tables(const cli_arguments *arguments, ist_hole_tables *tables) {
    const char *collars = cli_value(arguments, &collars_option),
               *surveys = cli_value(arguments, &surveys_option);
    if (!collars)
        return ist_fail(IST_INVALID_ARGUMENT, "holes needs --collars FILE");
    size_t from = 0;
    IST_TRY(read_either(arguments, &inclination_option, "horizontal", "vertical", &from));
    *tables = (ist_hole_tables){.collars_path = cli_path(collars),
                                .surveys_path = cli_path(surveys),
                                .collar_columns = cli_value(arguments, &collar_columns_option),
                                .survey_columns = cli_value(arguments, &survey_columns_option),
                                .inclination_from = (ist_inclination_from)from,
                                .has_no_surveys = !surveys};
    return IST_OK;
}

static ist_status read_options(const cli_arguments *arguments, ist_holes_files_options *options) {
    size_t down = 0;
    IST_TRY(read_either(arguments, &dip_down_option, "positive", "negative", &down));
    *options = (ist_holes_files_options){
        .holes = {.down = (ist_dip_sign)down,
                  .warn = cli_print_warning,
                  .max_named = cli_value(arguments, &name_all_option) ? UINT64_MAX : 0},
        .query.progress = cli_progress_of_holes,
        .load_progress = cli_progress_of_mesh,
        .gives_intervals = cli_value(arguments, &intervals_option) != NULL,
        .has_raw_ids = cli_value(arguments, &cli_raw_ids_option) != NULL};
    IST_TRY(read_ending(cli_value(arguments, &unknown_length_option), &options->holes));
    const char *tolerance = cli_value(arguments, &tolerance_option);
    if (tolerance && !parse_distance(tolerance, &options->query.tolerance))
        return ist_fail(IST_INVALID_ARGUMENT, "--tolerance must be a distance above 0, not '%s'", tolerance);
    IST_TRY(cli_threads(arguments, &options->query.threads));
    return cli_device_or_list(arguments, &options->query.device, &options->query.devices);
}

static void print_summary(const ist_holes_files_options *options, const ist_holes_files_summary *summary,
                          double seconds) {
    const ist_holes_info *holes = &summary->holes;
    const ist_hole_query_summary *query = &summary->query;
    if (holes->down != IST_DIP_SIGN_UNSTATED)
        fprintf(stderr, "%s dips point down, %s\n",
                holes->down == IST_DIP_SIGN_POSITIVE ? "positive" : "negative",
                options->holes.down ? "as --dip-down says" : "since no dip has the other sign");
    char tolerance[ISTI_NUMBER_BYTES];
    isti_print_double(query->tolerance, tolerance);
    fprintf(stderr,
            "%" PRIu64 " hole%s and %" PRIu64
            " station%s, followed by minimum curvature to a chord tolerance of %s\n",
            holes->holes, cli_plural(holes->holes), holes->stations, cli_plural(holes->stations), tolerance);
    fprintf(stderr, "%" PRIu64 " %s%s in %" PRIu64 " hole%s; %" PRIu64 " triangle%s; %.2f s on %s\n",
            query->results, options->gives_intervals ? "interval" : "crossing", cli_plural(query->results),
            query->holes_with_results, cli_plural(query->holes_with_results), summary->triangles,
            cli_plural(summary->triangles), seconds, cli_device_names(query->device, options->query.devices));
}

static ist_status run(const cli_arguments *arguments) {
    double start = isti_seconds();
    ist_mesh_files meshes = {0};
    ist_hole_tables tables = {0};
    ist_holes_files_options options = {0};
    IST_TRY(cli_mesh_files(arguments, &meshes));
    IST_TRY(read_tables(arguments, &tables));
    IST_TRY(cli_name_piped_mesh(arguments,
                                !tables.collars_path || (!tables.has_no_surveys && !tables.surveys_path)));
    IST_TRY(read_options(arguments, &options));
    ist_holes_files_summary summary;
    cli_progress_begin();
    IST_TRY(ist_holes_files(&meshes, &tables, cli_output(arguments), &options, &summary));
    cli_progress_erase();
    cli_print_mesh_notes(&meshes, &summary.mesh);
    print_summary(&options, &summary, isti_seconds() - start);
    return IST_OK;
}

const cli_command cli_holes = {
    .name = "holes",
    .summary = "Find the depths at which drill holes cross a mesh",
    .operands = {CLI_MESH_OPERAND},
    .options = {&collars_option, &surveys_option, &intervals_option, &tolerance_option, &dip_down_option,
                &inclination_option, &unknown_length_option, &collar_columns_option, &survey_columns_option,
                &name_all_option, &cli_surfaces_option, &cli_close_gaps_option, &cli_raw_ids_option,
                &cli_device_list_option, &cli_builder_option, &cli_threads_option, &cli_output_option},
    .run = run,
};
