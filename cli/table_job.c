#include "table_job.h"

#include "progress.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>

const cli_option cli_columns_option = {"columns", 0, "LIST",
                                       "the coordinates' columns by name or number, and perhaps id=COLUMN"};
const cli_option cli_mode_option = {
    "mode", 0, "MODE", "first (the nearest contact; the default), any (yes or no), count or all"};
const cli_option cli_open_ends_option = {"open-ends", 0, NULL, "ignore contacts that lie exactly at an end"};
const cli_option cli_rays_option = {"rays", 0, NULL,
                                    "the columns are an origin and a direction, with no end"};
const cli_option cli_trim_option = {"trim", 0, "D", "ignore the distance D at each end"};
const cli_option cli_lift_option = {"lift", 0, "H",
                                    "add the height H to z at each end, as for lines of sight"};

static const char *mode_name(size_t mode) {
    return ist_intersect_mode_name((ist_intersect_mode)mode);
}

ist_status cli_mode(const cli_arguments *arguments, ist_intersect_mode *out) {
    size_t mode = IST_INTERSECT_FIRST;
    IST_TRY(cli_named_choice(arguments, &cli_mode_option, mode_name, &mode));
    *out = (ist_intersect_mode)mode;
    return IST_OK;
}

ist_status cli_table_job_begin(const cli_arguments *arguments, cli_table_job *job,
                               ist_table_job_options *options) {
    *job = (cli_table_job){
        .table_path = cli_path(arguments->operands[1]), cli_output(arguments), .start = isti_seconds()};
    *options = (ist_table_job_options){.load_progress = cli_progress_of_mesh,
                                       .columns = cli_value(arguments, &cli_columns_option),
                                       .has_raw_ids = cli_value(arguments, &cli_raw_ids_option) != NULL,
                                       .warn = cli_print_warning,
                                       .team = cli_this_rank.team};
    IST_TRY(cli_name_piped_mesh(arguments, !job->table_path));
    IST_TRY(cli_mesh_files(arguments, &job->meshes));
    IST_TRY(cli_threads(arguments, &options->threads));
    IST_TRY(cli_device_or_list(arguments, &options->device, &options->devices));
    job->devices = options->devices;
    if (cli_rank_speaks())
        cli_progress_begin();
    return IST_OK;
}

void cli_warn_if_mesh_is_empty(uint64_t triangles) {
    if (triangles == 0)
        cli_print_warning(NULL,
                          "the mesh has no triangles, so nothing can meet it; a cloud of points needs faces");
}

void cli_table_job_warn(const cli_table_job *job, const ist_table_job_summary *summary, const char *noun,
                        const char *fate) {
    cli_progress_erase();
    cli_print_mesh_notes(&job->meshes, &summary->mesh);
    cli_warn_if_mesh_is_empty(summary->triangles);
    if (summary->non_finite > 0)
        fprintf(stderr,
                "isthmus: warning: %" PRIu64
                " %s%s with a non-finite coordinate (NaN or infinity) %s; the first is %s %" PRIu64 "\n",
                summary->non_finite, noun, cli_plural(summary->non_finite), fate, noun,
                summary->first_non_finite);
}

void cli_table_job_end(const cli_table_job *job, const ist_table_job_summary *summary) {
    fprintf(stderr, "; %" PRIu64 " triangle%s; %.2f s on %s\n", summary->triangles,
            cli_plural(summary->triangles), isti_seconds() - job->start,
            cli_device_names(summary->device, job->devices));
}
