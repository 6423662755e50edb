#include "files/job_files.h"

#include "base/failure.h"
#include "files/team_job.h"
#include "mesh.h"

ist_status isti_job_files_open(const ist_mesh_files *meshes, const char *const *inputs, size_t input_count,
                               const char *results_path, ist_team *team, isti_job_files *files) {
    *files = (isti_job_files){meshes};
    IST_TRY(ISTI_CHECK_RESERVED(meshes, ist_mesh_files));
    if (meshes->count == 0 || !meshes->paths)
        return ist_fail(IST_INVALID_ARGUMENT, "no mesh file is named");
    IST_TRY(isti_table_format_of(results_path, &files->format));
    IST_TRY(isti_output_open_shared(results_path, team, &files->output));
    for (size_t i = 0; i < meshes->count; i++) {
        if (!meshes->paths[i])
            return ist_fail(IST_INVALID_ARGUMENT, "the path of mesh file %zu is null", i);
        IST_TRY(isti_output_check_spares(files->output, meshes->paths[i]));
        IST_TRY(isti_team_check_input(team, meshes->paths[i]));
    }
    for (size_t i = 0; i < input_count; i++) {
        IST_TRY(isti_output_check_spares(files->output, inputs[i]));
        IST_TRY(isti_team_check_input(team, inputs[i]));
    }
    return ist_team_agree(team, IST_OK);
}

static ist_status check_closed(isti_job_files *files) {
    const uint32_t *solid_of = NULL;
    ist_status status = isti_mesh_solids(files->mesh, &solid_of);
    if (status == IST_OK)
        return isti_count_cancelled_solids(files->mesh, solid_of, &files->notes.cancelled_solids);
    if (status != IST_BAD_DATA)
        return status;
    if (files->mesh->triangle_count == 0)
        return ist_fail(IST_BAD_DATA, "%s: %s", files->meshes->paths[0], ist_last_error());
    return ist_fail(IST_BAD_DATA,
                    "%s%s: %s; 'isthmus info --defects FILE' writes its open edges to FILE, and --close-gaps "
                    "caps them",
                    files->meshes->paths[0], files->meshes->count > 1 ? " and the other meshes" : "",
                    ist_last_error());
}

ist_status isti_job_files_load(isti_job_files *files, bool must_be_closed, uint32_t threads,
                               ist_progress_function *progress, void *context) {
    const ist_mesh_files *meshes = files->meshes;
    ist_mesh_load_options options = {progress,        context, meshes->surfaces_by, meshes->keeps_depths,
                                     meshes->builder, threads};
    IST_TRY(ist_mesh_load_many(meshes->paths, meshes->count, &options, &files->mesh));
    files->notes.negated_vertices = files->mesh->negated_vertices;
    if (meshes->closes_gaps) {
        ist_mesh *closed = NULL;
        IST_TRY(ist_mesh_close_gaps(files->mesh, &closed, &files->notes.gaps));
        ist_mesh_release(files->mesh);
        files->mesh = closed;
    }
    return must_be_closed ? check_closed(files) : IST_OK;
}

isti_table_column isti_job_surface_column(const isti_job_files *files, bool is_raw) {
    ist_surfaces surfaces = ist_mesh_surfaces(files->mesh);
    return (isti_table_column){"surface",
                               ISTI_CELL_NAME,
                               .stride = sizeof(int32_t),
                               .names = surfaces.names,
                               .name_count = surfaces.count,
                               .is_raw = is_raw};
}

void isti_job_files_close(isti_job_files *files) {
    isti_output_close(files->output);
    ist_mesh_release(files->mesh);
}
