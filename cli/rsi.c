/* isthmus rsi */
#include "job.h"
#include "progress.h"

#include <isthmus/rsi.h>

#include "base/internal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    VERTICES,
    TRIANGLES,
    FROM,
    TO,
    FEEDBACK,
    MODE
};

static bool find_mode(const char *word, ist_rsi_mode *out) {
    static const char *const names[] = {[IST_RSI_BOOLEAN] = "boolean",
                                        [IST_RSI_BARYCENTRIC] = "barycentric",
                                        [IST_RSI_INTERCEPT_COUNT] = "intercept_count"};
    for (ist_rsi_mode mode = IST_RSI_BOOLEAN; word && mode < ISTI_LENGTH(names); mode++)
        if (strcmp(word, names[mode]) == 0) {
            *out = mode;
            return true;
        }
    return false;
}

static void print_warnings(const char *const *operands, const ist_rsi_summary *summary) {
    ist_rsi_mode mode = IST_RSI_BOOLEAN;
    if (operands[MODE] && !find_mode(operands[MODE], &mode))
        fputs("isthmus: warning: MODE is not boolean, barycentric or intercept_count, so it means boolean\n",
              stderr);
    if (!operands[MODE] && find_mode(operands[FEEDBACK], &mode) && mode != IST_RSI_BOOLEAN)
        fprintf(stderr, "isthmus: warning: '%s' stands in the place of FEEDBACK, so the mode is boolean\n",
                operands[FEEDBACK]);
    if (summary->non_finite > 0)
        fprintf(stderr,
                "isthmus: warning: %" PRIu64
                " segment%s with a non-finite coordinate (NaN or infinity) made no contact\n",
                summary->non_finite, cli_plural(summary->non_finite));
}

static ist_status run(const cli_arguments *arguments) {
    const char *const *operands = arguments->operands;
    bool is_silent = operands[FEEDBACK] && strcmp(operands[FEEDBACK], "silent") == 0;
    ist_rsi_options options = {operands[VERTICES], operands[TRIANGLES], operands[FROM], operands[TO],
                               .progress = is_silent ? NULL : cli_progress_of_segments};
    find_mode(operands[MODE], &options.mode);
    IST_TRY(cli_builder(arguments, &options.builder));
    IST_TRY(cli_threads(arguments, &options.threads));
    IST_TRY(cli_device_or_list(arguments, &options.device, &options.devices));
    ist_rsi_summary summary;
    cli_progress_begin();
    IST_TRY(ist_rsi_run(&options, &summary));
    cli_progress_erase();
    print_warnings(operands, &summary);
    if (is_silent)
        return IST_OK;
    fprintf(stderr,
            "segments: %" PRIu64 ", with a contact: %" PRIu64 ", triangles: %" PRIu64 ", device: %s\n",
            summary.segments, summary.with_contact, summary.triangles,
            cli_device_names(summary.device, options.devices));
    printf("Processing time: %.3f ms\n", 1e3 * summary.seconds);
    return IST_OK;
}

const cli_command cli_rsi = {
    .name = "rsi",
    .summary = "Stand in for gpu_ray_surface_intersect, with its arguments and raw files",
    .operands =
        {
            {"VERTICES", "raw float32 x, y, z (default: input/vertices_f32)", .is_optional = true},
            {"TRIANGLES", "raw int32 triples, from 0 (default: input/triangles_i32)", .is_optional = true},
            {"FROM", "the segments' starts, raw float32 (default: input/rayFrom_f32)", .is_optional = true},
            {"TO", "their ends (default: input/rayTo_f32)", .is_optional = true},
            {"FEEDBACK", "silent, or any other word to have the time printed", .is_optional = true},
            {"MODE", "boolean (the default), barycentric or intercept_count", .is_optional = true},
        },
    .options = {&cli_device_list_option, &cli_builder_option, &cli_threads_option},
    .run = run,
};
