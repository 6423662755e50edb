/* Checks a query, and runs it through the pipeline a batch at a time. */
#include "base/failure.h"
#include "outputs.h"
#include "placement.h"
#include "segments.h"
#include "wide/walk.h"

#include <isthmus/copy.h>
#include <isthmus/intersect.h>

#include <inttypes.h>

_Static_assert((int)IST_INTERSECT_FIRST == ISTI_MODE_FIRST && (int)IST_INTERSECT_ANY == ISTI_MODE_ANY &&
                   (int)IST_INTERSECT_COUNT == ISTI_MODE_COUNT,
               "the kernels number the modes as the header does");

#define OUTPUT(name) #name, offsetof(ist_intersect_outputs, name)

const isti_output_kind isti_output_kinds[ISTI_OUTPUTS] = {
    {OUTPUT(hit), IST_UINT8, 1, ISTI_HIT, ISTI_EVERY_MODE},
    {OUTPUT(count), IST_INT64, 1, ISTI_COUNT, ISTI_MODE_COUNT},
    {OUTPUT(triangle), IST_INT32, 1, ISTI_TRIANGLE, ISTI_MODE_FIRST},
    {OUTPUT(t), IST_FLOAT64, 1, ISTI_T, ISTI_MODE_FIRST},
    {OUTPUT(distance), IST_FLOAT64, 1, ISTI_DISTANCE, ISTI_MODE_FIRST},
    {OUTPUT(point), IST_FLOAT64, 3, ISTI_POINT, ISTI_MODE_FIRST},
    {OUTPUT(u), IST_FLOAT64, 1, ISTI_U, ISTI_MODE_FIRST},
    {OUTPUT(v), IST_FLOAT64, 1, ISTI_V, ISTI_MODE_FIRST}};

typedef struct query {
    const isti_placement *placement;
    int mode;
    isti_batch batch; /* without its columns and count */
    ist_pipeline_array arrays[ISTI_COLUMNS];
    size_t ends_offset; /* if not 0, the ends follow the starts by this, in the same array */
} query;

static ist_status add_segments(ist_triples starts, ist_triples ends, query *job) {
    if (starts.count != ends.count)
        return ist_fail(IST_INVALID_ARGUMENT, "there are %" PRIu64 " starts, but %" PRIu64 " ends",
                        starts.count, ends.count);
    IST_TRY(isti_triples_check("starts", true, &starts));
    IST_TRY(isti_triples_check("ends", true, &ends));
    size_t start_bytes = 3 * ist_scalar_size(starts.type);
    size_t end_bytes = 3 * ist_scalar_size(ends.type);
    job->batch.is_double[ISTI_STARTS] = starts.type == IST_FLOAT64;
    job->batch.is_double[ISTI_ENDS] = ends.type == IST_FLOAT64;
    job->arrays[ISTI_STARTS] =
        (ist_pipeline_array){{(void *)starts.data, starts.stride}, start_bytes, IST_READ};
    job->arrays[ISTI_ENDS] = (ist_pipeline_array){{(void *)ends.data, ends.stride}, end_bytes, IST_READ};
    job->ends_offset = isti_join_ends(&job->arrays[ISTI_STARTS], &job->arrays[ISTI_ENDS]);
    return IST_OK;
}

static ist_status add_outputs(const ist_intersect_outputs *outputs, query *job) {
    static const char *const mode_names[ISTI_MODES] = {"first", "any", "count"};
    for (const isti_output_kind *kind = isti_output_kinds; kind < isti_output_kinds + ISTI_OUTPUTS; kind++) {
        ist_strided items = *(const ist_strided *)((const char *)outputs + kind->offset);
        size_t size = ist_scalar_size(kind->type);
        if (!items.data)
            continue;
        if (!isti_mode_gives(job->mode, kind))
            return ist_fail(IST_INVALID_ARGUMENT,
                            "the output '%s' belongs to the mode %s, but the mode is %s", kind->name,
                            mode_names[kind->mode], mode_names[job->mode]);
        IST_TRY(isti_check_alignment(kind->name, items.data, items.stride, size));
        job->arrays[kind->column] = (ist_pipeline_array){items, size * kind->components, IST_OVERWRITE};
        job->batch.wants_position |= kind->column >= ISTI_T;
    }
    return IST_OK;
}

static ist_status choose_device(ist_mesh *mesh, const ist_intersect_options *options, const void *starts,
                                ist_device **out) {
    *out = options->device ? options->device : options->stream ? ist_stream_device(options->stream) : NULL;
    if (*out)
        return IST_OK;
    ist_space space = ist_space_of(starts);
    *out = space.kind == IST_MEMORY_DEVICE ? space.device : isti_mesh_home(mesh);
    if (*out)
        return IST_OK;
    *out = space.device;
    return space.kind == IST_MEMORY_HOST ? isti_default_device(out) : IST_OK;
}

static ist_status answer_chunk(void *context, const ist_chunk *chunk) {
    const query *job = context;
    const isti_placement *placement = job->placement;
    isti_batch batch = job->batch;
    batch.count = (uint32_t)chunk->count;
    for (int k = 0; k < ISTI_COLUMNS; k++)
        batch.columns[k] = (isti_column){chunk->arrays[k].data, chunk->arrays[k].stride};
    if (job->ends_offset) {
        batch.columns[ISTI_ENDS] = batch.columns[ISTI_STARTS];
        batch.columns[ISTI_ENDS].data += job->ends_offset;
    }
#ifdef ISTI_HAS_AVX2
    if (placement->is_wide)
        return isti_wide_walk(&placement->wide, job->mode, &batch);
#endif
    return isti_passes_run(&placement->passes, job->mode, &batch, placement->resource, chunk->stream);
}

static ist_status run_query(query *job, uint64_t count, const ist_intersect_options *options) {
    ist_pipeline_options pipeline = {.stream = options->stream,
                                     .threads = options->threads,
                                     .max_chunk_items = ISTI_MAX_BATCH,
                                     .progress = options->progress,
                                     .progress_context = options->progress_context};
    return ist_pipeline_run(job->placement->device, job->arrays, ISTI_COLUMNS, count, answer_chunk, job,
                            &pipeline);
}

/* The counter lies where the kernels can add to it. */
static ist_status run_query_counting(query *job, uint64_t count, const ist_intersect_options *options,
                                     uint64_t *non_finite) {
    ist_resource *resource = job->placement->resource;
    ist_stream *stream = job->placement->device == ist_device_cpu() ? NULL : options->stream;
    void *counter = NULL;
    IST_TRY(ist_allocate(resource, sizeof *non_finite, 0, stream, &counter));
    job->batch.non_finite = counter;
    ist_status status = ist_fill(0, sizeof *non_finite, stream, counter);
    if (status == IST_OK)
        status = run_query(job, count, options);
    if (status == IST_OK)
        status = ist_copy(counter, sizeof *non_finite, stream, non_finite);
    ist_deallocate(resource, counter, sizeof *non_finite, stream);
    return status;
}

ist_status ist_mesh_intersect(ist_mesh *mesh, ist_triples starts, ist_triples ends,
                              const ist_intersect_options *options, const ist_intersect_outputs *outputs,
                              ist_intersect_summary *summary) {
    static const ist_intersect_options defaults;
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(outputs);
    options = options ? options : &defaults;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_intersect_options));
    IST_TRY(ISTI_CHECK_RESERVED(outputs, ist_intersect_outputs));
    if ((unsigned)options->mode >= ISTI_MODES)
        return ist_fail(IST_INVALID_ARGUMENT, "%d is not a mode of intersection", (int)options->mode);
    query job = {.mode = (int)options->mode};
    IST_TRY(add_segments(starts, ends, &job));
    IST_TRY(add_outputs(outputs, &job));
    ist_device *device = NULL;
    IST_TRY(choose_device(mesh, options, starts.data, &device));
    IST_TRY(isti_mesh_place(mesh, device, options->threads, &job.placement));
    job.batch.triangles = job.placement->triangles;
    if (!summary)
        return run_query(&job, starts.count, options);
    *summary = (ist_intersect_summary){.device = device};
    return run_query_counting(&job, starts.count, options, &summary->non_finite);
}
