/* Checks a pipeline's arguments, chooses each array's route, and does the runs in which nothing travels. */
#include <isthmus/internal/array_ends.h>
#include <isthmus/profiler.h>

#include "base/checked.h"
#include "base/threads.h"
#include "device/raw.h"
#include "memory/resource.h"
#include "transfer/schedule.h"
#include "transfer/staging.h"
#include "transfer/strided.h"
#include "transfer/traffic.h"

#define MAX_ITEM_BYTES ((size_t)1 << 40)

enum {
    LEAST_CPU_CHUNK = 64,
    MOST_CPU_CHUNK = 8192,
    MOST_PACED_CHUNK = 256,       /* bounds the delay where slow items follow quick ones */
    CPU_CHUNKS_PER_THREAD = 8,    /* so that uneven chunks even out */
    MOST_WATCHED_CHUNK = 1 << 24, /* on a GPU, where progress is reported; it dwarfs the cost of a wait */
};

static ist_status check_array(ist_pipeline_array *array, uint64_t count) {
    if ((unsigned)array->access > IST_OVERWRITE)
        return ist_fail(IST_INVALID_ARGUMENT, "%d is not a kind of access", (int)array->access);
    if (array->item_bytes > MAX_ITEM_BYTES)
        return ist_fail(IST_OVER_LIMIT, "items of %zu bytes pass the limit of %zu", array->item_bytes,
                        MAX_ITEM_BYTES);
    if (array->items.stride == 0)
        array->items.stride = (ptrdiff_t)array->item_bytes;
    if (!array->items.data || count == 0)
        return IST_OK;
    if (array->item_bytes == 0)
        return ist_fail(IST_INVALID_ARGUMENT, "its items have 0 bytes");
    ptrdiff_t stride = array->items.stride;
    size_t step = stride < 0 ? -(size_t)stride : (size_t)stride;
    if (count > 1 && step < array->item_bytes && array->access != IST_READ)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "it is written, but its items of %zu bytes overlap at a stride of %td",
                        array->item_bytes, stride);
    uintptr_t start = (uintptr_t)array->items.data;
    size_t span = 0;
    if (!isti_multiply(count - 1, step, &span) || span > ISTI_MAX_BLOCK_BYTES ||
        (stride < 0 ? span >= start : span > UINTPTR_MAX - start))
        return ist_fail(IST_INVALID_ARGUMENT, "%ju items at a stride of %td from %p pass the end of memory",
                        (uintmax_t)count, stride, array->items.data);
    return IST_OK;
}

/* An array that is only partly pinned, as when a caller registered some of its pages, counts as pageable. */
static ist_status find_space(const ist_pipeline_array *array, uint64_t count, ist_space *out) {
    const char *first = array->items.data;
    const char *last = isti_strided_from(array->items, count - 1).data;
    const char *lowest = first < last ? first : last, *highest = first < last ? last : first;
    isti_array_ends ends;
    IST_TRY(
        isti_array_find_ends(lowest, (size_t)(highest - lowest) + array->item_bytes, count, "items", &ends));
    *out = isti_ends_agree(ends) ? ends.low : (ist_space){ist_device_cpu(), IST_MEMORY_HOST};
    return IST_OK;
}

static ist_status choose_route(const isti_job *job, const ist_pipeline_array *array, isti_route *out) {
    *out = ISTI_IN_PLACE;
    if (!array->items.data || job->count == 0)
        return IST_OK;
    ist_space space = {0};
    IST_TRY(find_space(array, job->count, &space));
    bool is_own = space.device == job->device;
    if (space.kind == IST_MEMORY_DEVICE && !is_own)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "it lies in device memory of %s, which %s cannot use; copy it first",
                        ist_device_name(space.device), ist_device_name(job->device));
    if (job->device == ist_device_cpu() || (is_own && space.kind != IST_MEMORY_PINNED))
        return IST_OK;
    *out = is_own && array->items.stride == (ptrdiff_t)array->item_bytes ? ISTI_DIRECT : ISTI_STAGED;
    return IST_OK;
}

static ist_status add_arrays(isti_job *job, const ist_pipeline_array *arrays) {
    for (size_t i = 0; i < job->array_count; i++) {
        job->arrays[i] = arrays[i];
        ist_status status = check_array(&job->arrays[i], job->count);
        if (status == IST_OK)
            status = choose_route(job, &job->arrays[i], &job->routes[i]);
        if (status != IST_OK)
            return ist_fail(status, "array %zu of a pipeline: %s", i, ist_last_error());
    }
    return IST_OK;
}

typedef struct in_place_run {
    const isti_job *job;
    ist_stream *stream;
    bool waits_for_each_chunk;
    isti_schedule *schedule;
} in_place_run;

static void work_in_place(void *context, uint32_t worker) {
    const in_place_run *run = context;
    const isti_job *job = run->job;
    ist_strided parts[IST_PIPELINE_MAX_ARRAYS];
    for (isti_range range; isti_schedule_claim(run->schedule, worker, &range);) {
        for (size_t i = 0; i < job->array_count; i++)
            parts[i] = isti_strided_from(job->arrays[i].items, range.first);
        ist_chunk chunk = {range.first, range.count, run->stream, parts};
        if (!isti_schedule_accept(run->schedule, range, job->work(job->context, &chunk)))
            return;
        if (run->waits_for_each_chunk && !isti_schedule_require(run->schedule, ist_stream_wait(run->stream)))
            return;
        isti_schedule_finish(run->schedule, range);
    }
}

static void run_round_in_place(void *context, isti_schedule *schedule) {
    in_place_run *run = context;
    run->schedule = schedule;
    isti_run_workers(schedule->plan.threads, work_in_place, run);
    isti_schedule_require(schedule, ist_stream_wait(run->stream));
}

typedef struct paced_run {
    const isti_job *job;
    isti_failure failure;
} paced_run;

static void work_on_range(void *context, uint64_t begin, uint64_t end) {
    paced_run *run = context;
    const isti_job *job = run->job;
    ist_strided parts[IST_PIPELINE_MAX_ARRAYS];
    for (size_t i = 0; i < job->array_count; i++)
        parts[i] = isti_strided_from(job->arrays[i].items, begin);
    ist_chunk chunk = {begin, end - begin, ist_stream_default(job->device), parts};
    if (run->failure.status == IST_OK)
        isti_failure_keep(&run->failure, job->work(job->context, &chunk));
}

static ist_status run_paced(const isti_job *job, isti_plan plan) {
    paced_run run = {job};
    isti_progress progress;
    IST_TRY(isti_progress_begin(job->options.progress, job->options.progress_context, job->count, &progress));
    uint64_t grain = isti_min(plan.chunk_items, MOST_PACED_CHUNK);
    if (job->options.max_chunk_items)
        grain = isti_min(grain, job->options.max_chunk_items);
    IST_TRY(isti_watched_for(job->count, grain, plan.threads, work_on_range, &run, &progress));
    return isti_progress_end(&progress, isti_failure_raise(&run.failure));
}

static ist_status run_on_cpu(const isti_job *job) {
    uint32_t threads = isti_thread_count(job->options.threads);
    uint64_t share = job->count / ((uint64_t)CPU_CHUNKS_PER_THREAD * threads);
    isti_plan plan = {threads, isti_min(isti_max(share, LEAST_CPU_CHUNK), MOST_CPU_CHUNK)};
    if (job->options.has_slow_items && job->options.progress)
        return run_paced(job, plan);
    in_place_run run = {job, ist_stream_default(job->device)};
    return isti_schedule_run(job->count, plan, &job->options, run_round_in_place, &run);
}

static ist_status run_on_callers_stream(const isti_job *job) {
    bool is_watched = job->options.progress != NULL;
    isti_plan plan = {1, is_watched ? MOST_WATCHED_CHUNK : UINT64_MAX};
    in_place_run run = {job, job->options.stream, is_watched};
    return isti_schedule_run(job->count, plan, &job->options, run_round_in_place, &run);
}

static bool all_in_place(const isti_job *job) {
    for (size_t i = 0; i < job->array_count; i++)
        if (job->routes[i] != ISTI_IN_PLACE)
            return false;
    return true;
}

ist_status ist_pipeline_run(ist_device *device, const ist_pipeline_array *arrays, size_t array_count,
                            uint64_t count, ist_chunk_function *work, void *context,
                            const ist_pipeline_options *options) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(work);
    if (array_count)
        ISTI_REQUIRE(arrays);
    if (array_count > IST_PIPELINE_MAX_ARRAYS)
        return ist_fail(IST_OVER_LIMIT, "a pipeline takes at most %d arrays, not %zu",
                        IST_PIPELINE_MAX_ARRAYS, array_count);
    isti_job job = {
        .device = device, .array_count = array_count, .count = count, .work = work, .context = context};
    if (options) {
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_pipeline_options));
        job.options = *options;
    }
    /* The CPU may follow a GPU's stream, whose work fills its pinned or managed arrays. */
    bool on_cpu = device == ist_device_cpu();
    if (!on_cpu || !job.options.stream)
        IST_TRY(isti_stream_resolve(device, job.options.stream, &job.options.stream));
    IST_TRY(add_arrays(&job, arrays));
    if (count && !on_cpu && all_in_place(&job))
        return run_on_callers_stream(&job);
    IST_TRY(ist_stream_wait(job.options.stream));
    if (count == 0)
        return IST_OK;
    ist_profiler_push("pipeline of %ju items on %s", (uintmax_t)count, ist_device_name(device));
    ist_status status = on_cpu ? run_on_cpu(&job) : isti_traffic_run_staged(&job);
    ist_profiler_pop();
    return status;
}
