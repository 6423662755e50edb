/* What every job from files to a file has: a mesh, and results that appear whole or not at all.
 *
 * What is quick to refuse comes before the mesh, which may be slow to load. So a job opens its files, reads
 * the headers of its other inputs, and only then loads the mesh. */
#ifndef ISTI_GEOMETRY_FILES_JOB_FILES_H
#define ISTI_GEOMETRY_FILES_JOB_FILES_H

#include <isthmus/mesh_files.h>

#include "io/table_writer.h"

typedef struct isti_job_files {
    const ist_mesh_files *meshes;
    isti_table_format format;
    isti_output *output;
    ist_mesh *mesh;
    ist_mesh_notes notes;
} isti_job_files;

/* Opens the results, and refuses them if they are a mesh's file or one of the `inputs`. Null paths are the
 * standard streams. The arguments must outlive the files, which are closed even after a failure. The team may
 * be null. */
ist_status isti_job_files_open(const ist_mesh_files *meshes, const char *const *inputs, size_t input_count,
                               const char *results_path, ist_team *team, isti_job_files *files);

/* Loads the mesh and closes its gaps, if that was asked. If it `must_be_closed`, another is refused with
 * advice. `progress` counts bytes, and may be null. */
ist_status isti_job_files_load(isti_job_files *files, bool must_be_closed, uint32_t threads,
                               ist_progress_function *progress, void *context);

/* The column `surface`, of the names of int32_t indices. Results have it only if there are several names. */
isti_table_column isti_job_surface_column(const isti_job_files *files, bool is_raw);

/* All zeros is ignored. */
void isti_job_files_close(isti_job_files *files);

#endif
