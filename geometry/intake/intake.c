#include "intake/intake.h"

#include "base/checked.h"
#include "base/scalar.h"
#include "intake/rows.h"

#include <isthmus/copy.h>
#include <isthmus/instruments.h>

#include <stdlib.h>

IST_DECLARE_PROGRAM(isti_intake_program);

/* Each array is by the kind of rows. */
typedef struct intake_job {
    isti_rows rows[ISTI_KINDS_OF_ROWS];
    ist_stream *stream;
    uint32_t threads;
    ist_resource *resource;                      /* the holder's */
    ist_vector *held[ISTI_KINDS_OF_ROWS];        /* the holder's copies, until the mesh takes them */
    uint32_t first_bad_rows[ISTI_KINDS_OF_ROWS]; /* of those */
} intake_job;

/* Makes room for the holder's copy, if the rows lie in its memory. */
static ist_status plan_copy(intake_job *job, int kind, isti_intake_array *out) {
    const isti_rows *rows = &job->rows[kind];
    const ist_triples given = rows->given;
    if (rows->space.kind != IST_MEMORY_DEVICE || rows->space.device != ist_stream_device(job->stream))
        return IST_OK;
    const ist_type *item = given.type == IST_FLOAT32   ? IST_TYPE(float)
                           : given.type == IST_FLOAT64 ? IST_TYPE(double)
                                                       : IST_TYPE(uint32_t);
    IST_TRY(ist_vector_create(item, job->resource, &job->held[kind]));
    IST_TRY(ist_vector_resize(job->held[kind], given.count * isti_rows_width(rows),
                              &(ist_resize_options){.leaves_unset = true}, job->stream));
    *out = (isti_intake_array){given.data,
                               ist_vector_data(job->held[kind]),
                               given.stride,
                               (uint32_t)given.count,
                               (uint32_t)rows->bound,
                               (uint32_t)ist_scalar_bytes(given.type),
                               isti_is_signed_integer(given.type)};
    return IST_OK;
}

static ist_status launch(intake_job *job, ist_kernel *kernel, const isti_intake *intake) {
    uint64_t rows =
        isti_max(intake->vertices.count, isti_max(intake->triangles.count, intake->surfaces.count));
    IST_TRY(ist_fill(0xff, sizeof job->first_bad_rows, job->stream, intake->first_bad_rows));
    IST_TRY(ist_launch(kernel, rows, IST_TYPED(isti_intake, intake), NULL, job->stream));
    return ist_copy(intake->first_bad_rows, sizeof job->first_bad_rows, job->stream, job->first_bad_rows);
}

static ist_status copy_on_holder(intake_job *job, ist_kernel *kernel) {
    isti_intake intake = {0};
    void *verdict = NULL;
    IST_TRY(plan_copy(job, ISTI_ROWS_OF_SURFACES, &intake.surfaces));
    IST_TRY(plan_copy(job, ISTI_ROWS_OF_VERTICES, &intake.vertices));
    IST_TRY(plan_copy(job, ISTI_ROWS_OF_TRIANGLES, &intake.triangles));
    IST_TRY(ist_allocate(job->resource, sizeof job->first_bad_rows, 0, job->stream, &verdict));
    intake.first_bad_rows = verdict;
    ist_status status = launch(job, kernel, &intake);
    /* Even after a failure, the kernel must be done with the caller's arrays. */
    ist_status waited = ist_stream_wait(job->stream);
    ist_deallocate(job->resource, verdict, sizeof job->first_bad_rows, job->stream);
    return status == IST_OK ? waited : status;
}

static ist_status find_holder(intake_job *job, ist_mesh *mesh) {
    ist_space space = job->rows[ISTI_ROWS_OF_VERTICES].space;
    if (space.kind != IST_MEMORY_DEVICE)
        return IST_OK;
    ist_kernel *kernel = NULL;
    ist_status status = ist_kernel_load(space.device, isti_intake_program(), "take_in", &kernel);
    if (status != IST_OK)
        return status == IST_UNAVAILABLE ? IST_OK : status;
    mesh->holder = space.device;
    IST_TRY(ist_resource_default(space, &job->resource));
    ist_label outer = ist_label_suggest("mesh");
    status = copy_on_holder(job, kernel);
    ist_label_set(outer.text);
    if (status != IST_OK)
        return ist_fail(status, "copying a mesh of %u triangles on %s: %s", mesh->triangle_count,
                        ist_device_name(space.device), ist_last_error());
    return IST_OK;
}

/* Gives the holder's copy, or else makes the host's. */
static ist_status finish_copy(intake_job *job, int kind, ist_vector **held, void **on_host) {
    if (!job->held[kind])
        return isti_rows_copy(&job->rows[kind], job->stream, job->threads, on_host);
    if (job->first_bad_rows[kind] != ISTI_NO_BAD_ROW)
        return isti_rows_refuse(&job->rows[kind], job->first_bad_rows[kind], job->stream);
    *held = job->held[kind];
    job->held[kind] = NULL;
    return IST_OK;
}

static ist_status finish_indices(intake_job *job, int kind, isti_indices *indices) {
    ist_vector *held = NULL;
    void *on_host = NULL;
    if (job->rows[kind].given.count == 0)
        return IST_OK;
    IST_TRY(finish_copy(job, kind, &held, &on_host));
    if (indices->count == 0) { /* all are of the one surface */
        ist_vector_release(held);
        free(on_host);
        return IST_OK;
    }
    indices->on_host = on_host;
    return held ? isti_indices_add_copy(indices, held) : IST_OK;
}

/* The holder works on a stream of its own. Work on any other may be filling an array in the host's memory. */
static ist_status enter_stream(intake_job *job) {
    ist_space space = job->rows[ISTI_ROWS_OF_VERTICES].space;
    bool may_hold = space.kind == IST_MEMORY_DEVICE;
    if (may_hold && job->stream && ist_stream_device(job->stream) == space.device)
        return IST_OK;
    if (job->stream)
        IST_TRY(ist_stream_wait(job->stream));
    if (may_hold)
        job->stream = ist_stream_default(space.device);
    return IST_OK;
}

static ist_status take_in(intake_job *job, ist_mesh *mesh) {
    for (int kind = 0; kind < ISTI_KINDS_OF_ROWS; kind++)
        IST_TRY(isti_rows_locate(&job->rows[kind]));
    IST_TRY(enter_stream(job));
    IST_TRY(find_holder(job, mesh));
    IST_TRY(finish_indices(job, ISTI_ROWS_OF_SURFACES, &mesh->faces->surface_of));
    void *vertices = NULL;
    IST_TRY(finish_copy(job, ISTI_ROWS_OF_VERTICES, &mesh->held_vertices, &vertices));
    mesh->vertices = vertices;
    return finish_indices(job, ISTI_ROWS_OF_TRIANGLES, &mesh->faces->corners);
}

ist_status isti_mesh_take_in(const isti_mesh_source *source, ist_mesh *mesh) {
    ist_triples surfaces = {source->surface_of, IST_UINT32, source->surface_of ? source->triangles.count : 0,
                            sizeof *source->surface_of};
    intake_job job = {{{surfaces, ISTI_ROWS_OF_SURFACES, mesh->surface_count},
                       {source->vertices, ISTI_ROWS_OF_VERTICES},
                       {source->triangles, ISTI_ROWS_OF_TRIANGLES, mesh->vertex_count}},
                      source->stream,
                      mesh->threads};
    ist_status status = take_in(&job, mesh);
    for (int kind = 0; kind < ISTI_KINDS_OF_ROWS; kind++)
        ist_vector_release(job.held[kind]);
    ist_resource_release(job.resource);
    return status;
}
