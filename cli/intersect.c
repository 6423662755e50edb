/* isthmus intersect */
#include "progress.h"
#include "table_job.h"

#include <inttypes.h>
#include <stdio.h>

static const cli_option intervals_option = {"intervals", 0, NULL,
                                            "give the stretches inside a closed mesh instead"};
static const cli_option normals_option = {"normals", 0, NULL, "add the triangle's unit normal as nx,ny,nz"};

static ist_status read_options(const cli_arguments *arguments, ist_intersect_files_options *options) {
    ist_intersect_mode mode = IST_INTERSECT_FIRST;
    IST_TRY(cli_mode(arguments, &mode));
    *options =
        (ist_intersect_files_options){.mode = mode,
                                      .has_open_ends = cli_value(arguments, &cli_open_ends_option) != NULL,
                                      .are_rays = cli_value(arguments, &cli_rays_option) != NULL,
                                      .gives_normals = cli_value(arguments, &normals_option) != NULL,
                                      .gives_intervals = cli_value(arguments, &intervals_option) != NULL};
    if (options->gives_intervals && cli_value(arguments, &cli_mode_option))
        return ist_fail(IST_INVALID_ARGUMENT, "--intervals cannot be used with --mode");
    IST_TRY(cli_length(arguments, &cli_lift_option, &options->lift));
    return cli_length(arguments, &cli_trim_option, &options->trim);
}

static void print_summary(const cli_table_job *job, const ist_intersect_files_options *options,
                          const ist_intersect_files_summary *summary) {
    const char *noun = options->are_rays ? "ray" : "segment";
    cli_table_job_warn(job, &summary->job, noun, "made no contact");
    if (summary->trimmed_away > 0)
        fprintf(stderr, "isthmus: warning: --trim left nothing of %" PRIu64 " segment%s\n",
                summary->trimmed_away, cli_plural(summary->trimmed_away));
    if (summary->has_contact_near_end)
        fprintf(stderr,
                "isthmus: warning: %s %" PRIu64
                " has a contact a rounding away from its %s, which --open-ends keeps; --trim 0.001 ignores "
                "such contacts, and for lines of sight --lift 0.001 takes the ends off the ground\n",
                noun, summary->first_near_end, options->are_rays ? "origin" : "end");
    fprintf(stderr, "%" PRIu64 " %s%s, %" PRIu64 " with %s", summary->job.rows, noun,
            cli_plural(summary->job.rows), summary->with_contact,
            options->gives_intervals ? "an interval" : "a contact");
    if (options->gives_intervals || options->mode == IST_INTERSECT_ALL)
        fprintf(stderr, ", %" PRIu64 " %s%s", summary->contacts,
                options->gives_intervals ? "interval" : "contact", cli_plural(summary->contacts));
    cli_table_job_end(job, &summary->job);
}

static ist_status run(const cli_arguments *arguments) {
    cli_table_job job;
    ist_intersect_files_options options;
    ist_intersect_files_summary summary;
    IST_TRY(read_options(arguments, &options));
    IST_TRY(cli_table_job_begin(arguments, &job, &options.job));
    options.job.progress = cli_progress_of_segments;
    IST_TRY(ist_intersect_files(&job.meshes, job.table_path, job.results_path, &options, &summary));
    if (cli_rank_speaks())
        print_summary(&job, &options, &summary);
    return IST_OK;
}

const cli_command cli_intersect = {
    .name = "intersect",
    .summary = "Find where line segments meet a mesh, exactly",
    .operands = {CLI_MESH_OPERAND,
                 {"SEGMENTS",
                  "a CSV with the columns x0,y0,z0,x1,y1,z1, or an (N, 6) .npy; - is standard input"}},
    .options = {&cli_mode_option, &intervals_option, &cli_open_ends_option, &cli_trim_option,
                &cli_lift_option, &cli_rays_option, &normals_option, CLI_TABLE_JOB_OPTIONS},
    .can_be_shared = true,
    .run = run,
};
