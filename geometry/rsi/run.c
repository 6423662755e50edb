#include <isthmus/rsi.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/failure.h"
#include "files/device_choice.h"
#include "rsi/raw_input.h"
#include "rsi/raw_results.h"

#include <inttypes.h>

/* Batches begin small, so that the device is chosen early in a slow job. */
enum {
    FIRST_BATCH_ROWS = 1 << 10,
    LARGEST_BATCH_ROWS = 1 << 20
};

typedef struct rsi_job {
    ist_rsi_options options;
    ist_rsi_summary summary;
    isti_input starts, ends;
    uint64_t total; /* of segments; 0 while that is unknown */
    ist_mesh *mesh;
    isti_device_choice choice;
    isti_raw_results results;
} rsi_job;

static ist_status open_segments(rsi_job *job) {
    IST_TRY(isti_raw_open(job->options.starts, &job->starts));
    IST_TRY(isti_raw_open(job->options.ends, &job->ends));
    uint64_t starts = isti_raw_count(&job->starts), ends = isti_raw_count(&job->ends);
    if (starts == ISTI_UNKNOWN_SIZE || ends == ISTI_UNKNOWN_SIZE)
        return IST_OK;
    job->total = starts;
    if (starts == ends)
        return IST_OK;
    return ist_fail(IST_BAD_DATA, "%s has %" PRIu64 " points, but %s has %" PRIu64, job->starts.name, starts,
                    job->ends.name, ends);
}

static ist_status open_results(rsi_job *job) {
    const ist_rsi_options *options = &job->options;
    const char *inputs[] = {options->vertices, options->triangles, options->starts, options->ends};
    IST_TRY(isti_raw_results_open(options->mode, options->folder, LARGEST_BATCH_ROWS, &job->results));
    for (size_t i = 0; i < job->results.file_count; i++)
        for (size_t k = 0; k < ISTI_LENGTH(inputs); k++)
            IST_TRY(isti_output_check_spares(job->results.files[i], inputs[k]));
    return IST_OK;
}

static ist_status read_batch(rsi_job *job, uint64_t most, ist_triples *starts, ist_triples *ends) {
    IST_TRY(isti_raw_read(&job->starts, IST_FLOAT32, most, starts));
    IST_TRY(isti_raw_read(&job->ends, IST_FLOAT32, most, ends));
    if (starts->count == ends->count)
        return IST_OK;
    bool has_fewer_starts = starts->count < ends->count;
    return ist_fail(IST_BAD_DATA, "%s has %" PRIu64 " points, but %s has more",
                    has_fewer_starts ? job->starts.name : job->ends.name,
                    job->summary.segments + isti_min(starts->count, ends->count),
                    has_fewer_starts ? job->ends.name : job->starts.name);
}

static ist_status answer_batch(rsi_job *job, ist_triples starts, ist_triples ends) {
    ist_intersect_options options = {job->results.mode, job->options.threads, job->choice.device,
                                     .devices = job->choice.devices};
    ist_intersect_summary batch = {0};
    double start = isti_seconds();
    IST_TRY(ist_mesh_intersect(job->mesh, starts, ends, &options, &job->results.outputs, &batch));
    double seconds = isti_seconds() - start;
    isti_device_choice_update(&job->choice, starts.count, seconds, job->total);

    ist_rsi_summary *summary = &job->summary;
    const uint8_t *hits = job->results.outputs.hit.data;
    for (uint64_t i = 0; i < starts.count; i++)
        summary->with_contact += hits[i];
    summary->device = batch.device;
    summary->segments += starts.count;
    summary->non_finite += batch.non_finite;
    summary->seconds += seconds;
    return isti_raw_results_append(&job->results, starts.count);
}

static ist_status answer_all(rsi_job *job) {
    const ist_rsi_options *options = &job->options;
    for (uint64_t most = FIRST_BATCH_ROWS;; most = isti_min(2 * most, LARGEST_BATCH_ROWS)) {
        ist_triples starts = {0}, ends = {0};
        IST_TRY(read_batch(job, most, &starts, &ends));
        if (starts.count < most)
            job->total = job->summary.segments + starts.count;
        if (starts.count > 0)
            IST_TRY(answer_batch(job, starts, ends));
        if (options->progress &&
            !options->progress(options->progress_context, job->summary.segments, job->total))
            return ist_fail(IST_CANCELLED, "the query was cancelled after %" PRIu64 " segments",
                            job->summary.segments);
        if (starts.count < most)
            return IST_OK;
    }
}

static void name_by_default(const char **path, const char *name) {
    *path = *path ? *path : name;
}

static ist_status run(rsi_job *job) {
    ist_rsi_options *options = &job->options;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_rsi_options));
    name_by_default(&options->vertices, "input/vertices_f32");
    name_by_default(&options->triangles, "input/triangles_i32");
    name_by_default(&options->starts, "input/rayFrom_f32");
    name_by_default(&options->ends, "input/rayTo_f32");
    IST_TRY(isti_device_choice_begin(options->device, options->devices, &job->choice));
    IST_TRY(open_results(job));
    ist_mesh_options of_mesh = {.builder = options->builder, .threads = options->threads};
    IST_TRY(isti_raw_load_mesh(options->vertices, options->triangles, &of_mesh, &job->mesh));
    IST_TRY(open_segments(job));
    job->summary.device = job->choice.device;
    job->summary.triangles = ist_mesh_triangle_count(job->mesh);
    IST_TRY(answer_all(job));
    return isti_output_commit_together(job->results.files, job->results.file_count);
}

ist_status ist_rsi_run(const ist_rsi_options *options, ist_rsi_summary *summary) {
    rsi_job job = {.starts.descriptor = -1, .ends.descriptor = -1};
    if (options)
        job.options = *options;
    ist_status status = run(&job);
    if (status == IST_OK && summary)
        *summary = job.summary;
    isti_raw_results_release(&job.results);
    isti_input_close(&job.starts);
    isti_input_close(&job.ends);
    ist_mesh_release(job.mesh);
    return status;
}
