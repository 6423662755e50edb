#include "job.h"

#include "base/checked.h"
#include "base/failure.h"
#include "segments.h"

#include <isthmus/copy.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Walks differ in length, and a block holds its registers until its longest has ended. Sorted ones are alike,
 * and those of a block share a cache. */
#define BLOCK_SIZE 128
#define SORTED_BLOCK_SIZE 512

/* Within these, no product in a walk overflows or underflows, and rounding moves a plane by at most 2^-13 of
 * a voxel. */
#define LEAST_SPACING 1e-100
#define MOST_SPACING 1e100
#define MOST_VOXELS_FROM_ZERO 0x1p40

IST_DECLARE_PROGRAM(isti_trace_program);

/* Checks */

static ist_status check_grid(const ist_voxel_grid *grid) {
    IST_TRY(ist_voxel_grid_check(grid));
    for (int axis = 0; axis < 3; axis++) {
        double spacing = grid->spacing[axis], origin = grid->origin[axis];
        if (spacing < LEAST_SPACING || spacing > MOST_SPACING)
            return ist_fail(IST_OVER_LIMIT, "the grid's spacing along %c is %g, but tracing needs %g to %g",
                            "xyz"[axis], spacing, LEAST_SPACING, MOST_SPACING);
        if (fabs(origin) > MOST_VOXELS_FROM_ZERO * spacing)
            return ist_fail(IST_OVER_LIMIT,
                            "the grid's origin along %c is %g, which is over 2^40 times its spacing of %g",
                            "xyz"[axis], origin, spacing);
    }
    if (grid->size[0] * grid->size[1] > INT64_MAX / grid->size[2])
        return ist_fail(IST_OVER_LIMIT,
                        "a grid of %" PRIu64 " x %" PRIu64 " x %" PRIu64 " has more than 2^63 - 1 voxels",
                        grid->size[0], grid->size[1], grid->size[2]);
    return IST_OK;
}

static ist_status check_part(int k, ist_part part, ist_part_info *infos) {
    static const char *const names[ISTI_TRACE_PARTS] = {"starts", "ends", "values", "image"};
    ist_status status = ist_part_describe(part, &infos[k]);
    if (status != IST_OK)
        return ist_fail(status, "%s: %s", names[k], ist_last_error());
    const ist_strided_view *layout = &infos[k].layout;
    uint64_t components = k < ISTI_TRACE_VALUES ? 3 : 1, count = infos[ISTI_TRACE_STARTS].layout.count;
    if (layout->components != components ||
        (layout->item->scalar != IST_FLOAT32 && layout->item->scalar != IST_FLOAT64))
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: an entry must hold %" PRIu64 " of float32 or float64, not %" PRIu64 " of %s",
                        names[k], components, layout->components, layout->item->name);
    if (k == ISTI_TRACE_IMAGE && !infos[k].grid)
        return ist_fail(IST_INVALID_ARGUMENT, "image: the part is not an image's, so it has no grid");
    if (k != ISTI_TRACE_IMAGE && layout->count != count)
        return ist_fail(IST_INVALID_ARGUMENT, "there are %" PRIu64 " starts, but %" PRIu64 " %s", count,
                        layout->count, names[k]);
    return IST_OK;
}

/* Batches */

typedef struct batch_run {
    isti_trace_job *job;
    isti_batch_function *work;
    size_t ends_offset; /* if not 0, the ends follow the starts by this, in the same array */
} batch_run;

static ist_status run_chunk(void *context, const ist_chunk *chunk) {
    const batch_run *run = context;
    isti_trace batch = run->job->trace;
    batch.first = chunk->first;
    batch.count = chunk->count;
    for (int k = 0; k < ISTI_TRACE_IMAGE; k++) {
        batch.parts[k].data = chunk->arrays[k].data;
        batch.parts[k].stride = chunk->arrays[k].stride;
    }
    if (run->ends_offset) {
        batch.parts[ISTI_TRACE_ENDS] = batch.parts[ISTI_TRACE_STARTS];
        batch.parts[ISTI_TRACE_ENDS].data += run->ends_offset;
    }
    return run->work(run->job, &batch, chunk->stream);
}

static ist_status run_staged(isti_trace_job *job, isti_batch_function *work) {
    batch_run run = {job, work};
    ist_pipeline_array arrays[ISTI_TRACE_IMAGE];
    const isti_numbers *parts = job->trace.parts;
    for (int k = 0; k < ISTI_TRACE_IMAGE; k++) {
        size_t bytes =
            (k < ISTI_TRACE_VALUES ? 3 : 1) * (parts[k].is_double ? sizeof(double) : sizeof(float));
        arrays[k] = (ist_pipeline_array){{parts[k].data, parts[k].stride}, bytes, job->requests[k].access};
    }
    run.ends_offset = isti_join_ends(&arrays[ISTI_TRACE_STARTS], &arrays[ISTI_TRACE_ENDS]);
    ist_pipeline_options options = {job->stream, job->options.threads, ISTI_TRACE_MAX_BATCH};
    return ist_pipeline_run(job->device, arrays, ISTI_TRACE_IMAGE, job->trace.count, run_chunk, &run,
                            &options);
}

ist_status isti_trace_batches(isti_trace_job *job, isti_batch_function *work) {
    if (job->is_staged)
        return run_staged(job, work);
    for (uint64_t first = 0; first < job->trace.count; first += ISTI_TRACE_MAX_BATCH) {
        isti_trace batch = job->trace;
        batch.first = first;
        batch.count = isti_min(batch.count - first, ISTI_TRACE_MAX_BATCH);
        for (int k = 0; k < ISTI_TRACE_IMAGE; k++)
            if (batch.parts[k].data)
                batch.parts[k].data = isti_entry(batch.parts[k], (int64_t)first);
        IST_TRY(work(job, &batch, job->stream));
    }
    return IST_OK;
}

ist_status isti_trace_launch(const isti_trace_job *job, const ist_program *program, const char *name,
                             uint64_t count, uint32_t block_size, const ist_type *type, const void *arguments,
                             ist_stream *stream) {
    ist_kernel *kernel = NULL;
    ist_kernel_info info;
    IST_TRY(ist_kernel_load(job->device, program, name, &kernel));
    IST_TRY(ist_kernel_describe(kernel, &info));
    ist_launch_options options = {.threads = job->options.threads};
    if (info.takes_grid)
        return ist_launch_grid(kernel, &(ist_grid){{count, 1, 1}, {block_size, 1, 1}}, type, arguments,
                               &options, stream);
    options.block_size = (uint32_t)isti_min(block_size, info.max_block_size);
    return ist_launch(kernel, count, type, arguments, &options, stream);
}

ist_status isti_trace_segments(const isti_trace_job *job, const char *name, const isti_trace *batch,
                               ist_stream *stream) {
    return isti_trace_launch(job, isti_trace_program(), name, batch->count,
                             batch->order ? SORTED_BLOCK_SIZE : BLOCK_SIZE, IST_TYPED(isti_trace, batch),
                             stream);
}

/* One attempt, on one device */

static int count_parts(const isti_trace_job *job) {
    return job->grid ? ISTI_TRACE_VALUES : ISTI_TRACE_PARTS;
}

/* Memory that does not move is acquired where it lies, and the pipeline brings it to a GPU. */
static ist_status acquire(isti_trace_job *job, const ist_part_info *infos, ist_lease **lease) {
    bool is_on_cpu = job->device == ist_device_cpu();
    ist_strided_view views[ISTI_TRACE_PARTS];
    for (int k = 0; k < count_parts(job); k++)
        job->requests[k].device = infos[k].is_placed || is_on_cpu ? job->device : infos[k].device;
    IST_TRY(ist_parts_acquire(job->requests, (size_t)count_parts(job), job->options.stream, views, lease));
    job->trace = (isti_trace){job->grid ? *job->grid : *infos[ISTI_TRACE_IMAGE].grid,
                              .count = views[ISTI_TRACE_STARTS].count};
    job->is_staged = false;
    for (int k = 0; k < count_parts(job); k++) {
        job->trace.parts[k] =
            (isti_numbers){views[k].data, views[k].stride, views[k].item->scalar == IST_FLOAT64};
        if (!infos[k].is_placed && !is_on_cpu)
            job->is_staged |=
                infos[k].device != job->device || ist_space_of(views[k].data).kind != IST_MEMORY_DEVICE;
    }
    return IST_OK;
}

/* The counter lies where the kernels can add to it. */
static ist_status work_counting(isti_trace_job *job, uint64_t *non_finite) {
    void *counter = NULL;
    IST_TRY(ist_allocate(job->resource, sizeof *non_finite, 0, job->stream, &counter));
    job->trace.non_finite = counter;
    ist_status status = ist_fill(0, sizeof *non_finite, job->stream, counter);
    if (status == IST_OK)
        status = job->work(job);
    if (status == IST_OK)
        status = ist_copy(counter, sizeof *non_finite, job->stream, non_finite);
    ist_deallocate(job->resource, counter, sizeof *non_finite, job->stream);
    return status;
}

/* `may_move` tells whether the CPU could do better after a failure. */
static ist_status attempt(isti_trace_job *job, const ist_part_info *infos, ist_device *device,
                          ist_voxels_summary *summary, bool *may_move) {
    ist_stream *given = job->options.stream;
    ist_lease *lease = NULL;
    job->device = device;
    job->stream = given && ist_stream_device(given) == device ? given : ist_stream_default(device);
    if (given && given != job->stream)
        IST_TRY(ist_stream_wait(given));
    ist_status status = acquire(job, infos, &lease);
    *may_move = status != IST_DEVICE_ERROR;
    IST_TRY(status);
    job->resource = NULL;
    status = ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &job->resource);
    if (status == IST_OK)
        status = summary ? work_counting(job, &summary->non_finite) : job->work(job);
    ist_resource_release(job->resource);
    *may_move = status == IST_OUT_OF_MEMORY && !job->has_added;
    if (status == IST_OK)
        return ist_lease_release(lease);
    ist_lease_abandon(lease);
    return status;
}

/* The CPU may refuse for a reason of its own, such as device memory. The message then gives both. */
static ist_status move_to_cpu(isti_trace_job *job, const ist_part_info *infos, ist_status first_status,
                              ist_voxels_summary *summary) {
    char reason[440];
    bool may_move = false;
    snprintf(reason, sizeof reason, "%s", ist_last_error());
    ist_status status = attempt(job, infos, ist_device_cpu(), summary, &may_move);
    if (status != IST_OK)
        return first_status == IST_OUT_OF_MEMORY
                   ? ist_fail(first_status, "%s; and on the host: %s", reason, ist_last_error())
                   : status;
    if (summary) {
        summary->location = (ist_location){ist_device_cpu()};
        snprintf(summary->location.words, sizeof summary->location.words, "host (%s)", reason);
    }
    return IST_OK;
}

ist_status isti_trace_run(isti_trace_job *job, const ist_voxels_options *options,
                          ist_voxels_summary *summary) {
    if (options)
        job->options = *options;
    IST_TRY(ISTI_CHECK_RESERVED(&job->options, ist_voxels_options));
    ist_part_info infos[ISTI_TRACE_PARTS];
    for (int k = 0; k < count_parts(job); k++)
        IST_TRY(check_part(k, job->requests[k].part, infos));
    IST_TRY(check_grid(job->grid ? job->grid : infos[ISTI_TRACE_IMAGE].grid));
    const char *preferred = job->options.preferred_device;
    if (!preferred)
        preferred = ist_device_name(job->options.stream ? ist_stream_device(job->options.stream)
                                    : job->grid         ? infos[ISTI_TRACE_STARTS].device
                                                        : infos[ISTI_TRACE_IMAGE].device);
    ist_location location;
    IST_TRY(ist_device_choose(preferred, isti_trace_program(), &location));
    if (summary)
        *summary = (ist_voxels_summary){location};
    bool may_move = false;
    ist_status status = attempt(job, infos, location.device, summary, &may_move);
    if (status == IST_OK || !may_move || location.device == ist_device_cpu())
        return status;
    return move_to_cpu(job, infos, status, summary);
}
