/* isthmus inside */
#include "progress.h"
#include "table_job.h"

#include <inttypes.h>
#include <stdio.h>

static ist_status run(const cli_arguments *arguments) {
    cli_table_job job;
    ist_table_job_options options;
    ist_locate_files_summary summary;
    IST_TRY(cli_table_job_begin(arguments, &job, &options));
    options.progress = cli_progress_of_points;
    IST_TRY(ist_locate_files(&job.meshes, job.table_path, job.results_path, &options, &summary));
    if (!cli_rank_speaks())
        return IST_OK;
    cli_table_job_warn(&job, &summary.job, "point", "counted as outside");
    fprintf(
        stderr, "%" PRIu64 " point%s, %" PRIu64 " inside, %" PRIu64 " on the surface, %" PRIu64 " outside",
        summary.job.rows, cli_plural(summary.job.rows), summary.inside, summary.on_surface, summary.outside);
    cli_table_job_end(&job, &summary.job);
    return IST_OK;
}

const cli_command cli_inside = {
    .name = "inside",
    .summary = "Tell whether points are inside a closed mesh, exactly",
    .operands = {CLI_MESH_OPERAND,
                 {"POINTS", "a CSV with the columns x,y,z, or an (N, 3) .npy; - is standard input"}},
    .options = {CLI_TABLE_JOB_OPTIONS},
    .can_be_shared = true,
    .run = run,
};
