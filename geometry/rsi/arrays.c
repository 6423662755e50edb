/* A query from arrays to arrays. The device answers a batch into scratch memory, from which all threads fill
 * the outputs. So the only fresh pages are the outputs' own, and a GPU's answers need no copy on the host. */
#include <isthmus/rsi.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/threads.h"
#include "query.h"
#include "rsi/forms.h"
#include "triples.h"

enum {
    GPU_SCRATCH_BYTES = 64 << 20, /* the bus idles between batches, so they are few */
    CPU_SCRATCH_BYTES = 8 << 20,
    LEAST_SHARE = 1 << 14, /* of segments, for a thread */
    MOST_SHARES = 64
};

typedef struct array_job {
    ist_mesh *mesh;
    ist_triples starts, ends;
    ist_intersect_options options;
    ist_rsi_outputs outputs;
    ist_rsi_summary summary; /* of the batches before this one */

    ist_resource *resource;
    void *scratch;
    uint64_t rows; /* that the scratch memory holds */
    ist_intersect_outputs answers;

    /* Each thread has one long share of the batch, so that few of them fault on the same huge page. */
    isti_rsi_contacts batch;
    uint32_t shares;
    uint64_t contacts[MOST_SHARES];
} array_job;

static ist_status check_array(const char *name, const void *items, size_t alignment) {
    if (!items)
        return ist_fail(IST_INVALID_ARGUMENT, "the array '%s' is null", name);
    if (ist_space_of(items).kind == IST_MEMORY_DEVICE)
        return ist_fail(IST_INVALID_ARGUMENT, "the array '%s' is in device memory; copy it to the host",
                        name);
    return isti_check_alignment(name, items, 0, alignment);
}

static ist_status check_floats(const char *name, const void *items, ist_scalar type) {
    if (type != IST_FLOAT32 && type != IST_FLOAT64)
        return ist_fail(IST_INVALID_ARGUMENT, "the type of '%s' must be float32 or float64", name);
    return check_array(name, items, ist_scalar_bytes(type));
}

static ist_status check_arrays(const array_job *job) {
    const ist_rsi_outputs *outputs = &job->outputs;
    IST_TRY(check_floats("starts", job->starts.data, job->starts.type));
    IST_TRY(check_floats("ends", job->ends.data, job->ends.type));
    if (job->options.mode != IST_INTERSECT_FIRST)
        return check_array("results", outputs->results, sizeof(int32_t));
    IST_TRY(check_array("segments", outputs->segments, sizeof(int64_t)));
    IST_TRY(check_array("triangles", outputs->triangles, sizeof(int32_t)));
    IST_TRY(check_floats("distances", outputs->distances, outputs->distance_type));
    return check_floats("points", outputs->points, outputs->point_type);
}

static size_t answer_bytes(ist_intersect_mode mode) {
    if (mode == IST_INTERSECT_FIRST)
        return sizeof(double) + sizeof(int32_t);
    return mode == IST_INTERSECT_COUNT ? sizeof(int64_t) : sizeof(uint8_t);
}

/* The batches are equally long. */
static ist_status allocate_scratch(array_job *job, ist_space space, size_t most_bytes, ist_stream *stream) {
    size_t item_bytes = answer_bytes(job->options.mode);
    job->rows = isti_divide_up(job->starts.count, isti_divide_up(job->starts.count, most_bytes / item_bytes));
    ist_resource_release(job->resource);
    job->resource = NULL;
    IST_TRY(ist_resource_default(space, &job->resource));
    return ist_allocate(job->resource, job->rows * item_bytes, 0, stream, &job->scratch);
}

static ist_status open_scratch(array_job *job) {
    ist_device *device = job->options.device, *cpu = ist_device_cpu();
    if (device == cpu || allocate_scratch(job, (ist_space){device, IST_MEMORY_PINNED}, GPU_SCRATCH_BYTES,
                                          job->options.stream) != IST_OK)
        IST_TRY(allocate_scratch(job, (ist_space){cpu, IST_MEMORY_HOST}, CPU_SCRATCH_BYTES, NULL));
    if (job->options.mode == IST_INTERSECT_FIRST)
        job->answers =
            (ist_intersect_outputs){.t = {job->scratch}, .triangle = {(double *)job->scratch + job->rows}};
    else if (job->options.mode == IST_INTERSECT_COUNT)
        job->answers.count.data = job->scratch;
    else
        job->answers.hit.data = job->scratch;
    return IST_OK;
}

/* No work is in flight, so it is freed as idle. */
static void close_scratch(array_job *job) {
    if (job->scratch)
        ist_deallocate(job->resource, job->scratch, job->rows * answer_bytes(job->options.mode),
                       ist_stream_default(ist_device_cpu()));
    ist_resource_release(job->resource);
}

static uint64_t share_start(const array_job *job, uint32_t share) {
    return job->batch.starts.count * share / job->shares;
}

static void write_counts(void *context, uint32_t share) {
    array_job *job = context;
    job->contacts[share] =
        isti_rsi_write_counts(&job->answers, share_start(job, share), share_start(job, share + 1),
                              job->outputs.results + job->batch.first);
}

static void count_contacts(void *context, uint32_t share) {
    array_job *job = context;
    job->contacts[share] =
        isti_rsi_count_contacts(&job->batch, share_start(job, share), share_start(job, share + 1));
}

static uint64_t contacts_before(const array_job *job, uint32_t share) {
    uint64_t count = job->summary.with_contact;
    for (uint32_t k = 0; k < share; k++)
        count += job->contacts[k];
    return count;
}

static void write_contacts(void *context, uint32_t share) {
    const array_job *job = context;
    isti_rsi_write_contacts(&job->batch, share_start(job, share), share_start(job, share + 1),
                            contacts_before(job, share), &job->outputs);
}

static ist_status answer_batch(array_job *job) {
    ist_rsi_summary *summary = &job->summary;
    uint64_t first = summary->segments, count = isti_min(job->rows, job->starts.count - first);
    job->batch = (isti_rsi_contacts){.starts = isti_triples_slice(job->starts, first, count),
                                     .ends = isti_triples_slice(job->ends, first, count),
                                     .are_rays = job->options.are_rays,
                                     .first = first,
                                     .triangles = job->answers.triangle.data,
                                     .fractions = job->answers.t.data};
    ist_intersect_summary answered = {0};
    double start = isti_seconds();
    IST_TRY(ist_mesh_intersect(job->mesh, job->batch.starts, job->batch.ends, &job->options, &job->answers,
                               &answered));
    summary->seconds += isti_seconds() - start;

    uint64_t threads = isti_min(isti_thread_count(job->options.threads), MOST_SHARES);
    job->shares = (uint32_t)isti_min(threads, isti_divide_up(count, LEAST_SHARE));
    if (job->options.mode == IST_INTERSECT_FIRST) {
        isti_run_workers(job->shares, count_contacts, job);
        isti_run_workers(job->shares, write_contacts, job);
    } else {
        isti_run_workers(job->shares, write_counts, job);
    }
    summary->with_contact = contacts_before(job, job->shares);
    summary->device = answered.device;
    summary->non_finite += answered.non_finite;
    summary->segments += count;
    return IST_OK;
}

static ist_status answer_all(array_job *job, isti_progress *progress) {
    isti_query query;
    double start = isti_seconds();
    IST_TRY(isti_query_begin(job->mesh, job->starts, &job->ends, &job->options, &query));
    if (query.count > 0)
        IST_TRY(check_arrays(job));
    IST_TRY(isti_query_place(&query));
    job->summary = (ist_rsi_summary){query.placement->device, ist_mesh_triangle_count(job->mesh),
                                     .seconds = isti_seconds() - start};
    if (query.count == 0)
        return IST_OK;
    job->options.device = query.placement->device;
    IST_TRY(open_scratch(job));
    while (job->summary.segments < query.count) {
        IST_TRY(answer_batch(job));
        IST_TRY(isti_progress_check(progress));
    }
    return IST_OK;
}

ist_status ist_rsi_intersect(ist_mesh *mesh, ist_triples starts, ist_triples ends, ist_rsi_mode mode,
                             const ist_intersect_options *options, const ist_rsi_outputs *outputs,
                             ist_rsi_summary *summary) {
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(outputs);
    IST_TRY(ISTI_CHECK_RESERVED(outputs, ist_rsi_outputs));
    IST_TRY(isti_triples_check("starts", true, &starts));
    IST_TRY(isti_triples_check("ends", true, &ends));
    array_job job = {mesh, starts, ends, .outputs = *outputs};
    if (options)
        job.options = *options;
    IST_TRY(isti_rsi_query_mode(mode, &job.options.mode));
    isti_progress progress;
    IST_TRY(isti_progress_begin(job.options.progress, job.options.progress_context, starts.count, &progress));
    job.options.progress = isti_progress_relay(&progress);
    job.options.progress_context = &progress;
    ist_status status = answer_all(&job, &progress);
    close_scratch(&job);
    if (status == IST_OK && summary)
        *summary = job.summary;
    return isti_progress_end(&progress, status);
}
