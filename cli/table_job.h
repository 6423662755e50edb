/* What the commands that read a table of segments or points share. */
#ifndef CLI_TABLE_JOB_H
#define CLI_TABLE_JOB_H

#include "job.h"
#include "rank.h"

#include <isthmus/intersect_files.h>

extern const cli_option cli_columns_option, cli_mode_option, cli_open_ends_option, cli_rays_option,
    cli_lift_option, cli_trim_option;

ist_status cli_mode(const cli_arguments *arguments, ist_intersect_mode *out);

/* The options that intersect and inside list, and that the function below reads. */
#define CLI_TABLE_JOB_OPTIONS                                                                                \
    &cli_columns_option, &cli_surfaces_option, &cli_close_gaps_option, &cli_keep_depths_option,              \
        &cli_raw_ids_option, &cli_device_list_option, &cli_builder_option, &cli_threads_option,              \
        &cli_output_option

typedef struct cli_table_job {
    ist_mesh_files meshes;
    const char *table_path, *results_path;
    const ist_device_list *devices;
    double start;
} cli_table_job;

/* Starts the clock too. The caller sets the options' `progress`. */
ist_status cli_table_job_begin(const cli_arguments *arguments, cli_table_job *job,
                               ist_table_job_options *options);

void cli_warn_if_mesh_is_empty(uint64_t triangles);

/* Prints the notes on the mesh and the warnings. A row is a `noun`, and one that is not finite has this
 * `fate`. */
void cli_table_job_warn(const cli_table_job *job, const ist_table_job_summary *summary, const char *noun,
                        const char *fate);

/* Ends the summary's line. */
void cli_table_job_end(const cli_table_job *job, const ist_table_job_summary *summary);

#endif
