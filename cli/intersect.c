/* isthmus intersect */
#include "arguments.h"
#include "progress.h"

#include <isthmus/intersect_files.h>

#include "base/clock.h"
#include "base/internal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const cli_option mode_option = {"mode", 0, "MODE",
                                       "first (the nearest contact; the default), any (yes or no) or count"};
static const cli_option output_option = {"output", 'o', "FILE",
                                         "a .csv or .npy for the results (default: CSV on standard output)"};

static ist_status parse_mode(const char *name, ist_intersect_mode *mode) {
    static const char *const names[] = {
        [IST_INTERSECT_FIRST] = "first", [IST_INTERSECT_ANY] = "any", [IST_INTERSECT_COUNT] = "count"};
    for (*mode = IST_INTERSECT_FIRST; *mode < ISTI_LENGTH(names); ++*mode)
        if (!name || strcmp(name, names[*mode]) == 0)
            return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT, "--mode must be first, any or count, not '%s'", name);
}

static const char *null_for_dash(const char *path) {
    return path && strcmp(path, "-") == 0 ? NULL : path;
}

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static void print_summary(const ist_intersect_files_summary *summary, double seconds) {
    if (summary->non_finite > 0)
        fprintf(stderr,
                "isthmus: warning: %" PRIu64
                " segment%s with a non-finite coordinate (NaN or infinity) made no "
                "contact; the first is segment %" PRIu64 "\n",
                summary->non_finite, plural(summary->non_finite), summary->first_non_finite);
    fprintf(stderr,
            "%" PRIu64 " segment%s, %" PRIu64 " with a contact; %" PRIu64 " triangle%s; %.2f s on %s\n",
            summary->segments, plural(summary->segments), summary->with_contact, summary->triangles,
            plural(summary->triangles), seconds, ist_device_name(summary->device));
}

static ist_status run(const cli_arguments *arguments) {
    double start = isti_seconds();
    ist_intersect_files_options options = {.load_progress = cli_progress_of_mesh,
                                           .progress = cli_progress_of_segments};
    IST_TRY(parse_mode(cli_value(arguments, &mode_option), &options.mode));
    IST_TRY(cli_threads(arguments, &options.threads));
    IST_TRY(cli_device(arguments, &options.device));
    ist_intersect_files_summary summary;
    cli_progress_begin();
    IST_TRY(ist_intersect_files(arguments->operands[0], null_for_dash(arguments->operands[1]),
                                null_for_dash(cli_value(arguments, &output_option)), &options, &summary));
    cli_progress_erase();
    print_summary(&summary, isti_seconds() - start);
    return IST_OK;
}

const cli_command cli_intersect = {
    .name = "intersect",
    .summary = "Find where line segments meet a mesh, exactly",
    .operands = {{"MESH", "an OBJ, STL, PLY or OFF mesh"},
                 {"SEGMENTS",
                  "a CSV with the columns x0,y0,z0,x1,y1,z1, or an (N, 6) .npy; - is standard input"}},
    .options = {&mode_option, &cli_device_option, &cli_threads_option, &output_option},
    .run = run,
};
