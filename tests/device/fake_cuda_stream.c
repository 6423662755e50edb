/* The fake driver's streams and events, and the work that goes through them. */
#include "fake_cuda_state.h"

#include <stdatomic.h>

#define MAX_OBJECTS 4096

/* Every live stream and event is listed, so that one left at exit is no leak. */
static void *_Atomic objects[MAX_OBJECTS];
static struct CUstream_st legacy_stream;
static PER_THREAD struct CUstream_st threads_stream = {.is_blocking = true};

static void replace_object(void *listed, void *replacement) {
    for (size_t i = 0; i < MAX_OBJECTS; i++) {
        void *expected = listed;
        if (objects[i] == listed && atomic_compare_exchange_strong(&objects[i], &expected, replacement))
            return;
    }
    fake_object_to("too many streams and events, or an unknown one");
}

static void *new_object(size_t bytes) {
    void *object = calloc(1, bytes);
    replace_object(NULL, object);
    return object;
}

static void destroy_object(void *object) {
    fake_insist((uintptr_t)object > (uintptr_t)ISTI_CU_STREAM_PER_THREAD, "a special stream destroyed");
    replace_object(object, NULL);
    free(object); /* NOLINT(clang-analyzer-unix.Malloc): it is no special handle */
}

cu_stream fake_stream(cu_stream handle) {
    fake_insist(handle != NULL, "stream 0, whose meaning depends on the symbol");
    if (handle == ISTI_CU_STREAM_PER_THREAD)
        return &threads_stream;
    if (handle == ISTI_CU_STREAM_LEGACY) {
        fake_insist(fake_blocking_captures == 0, "a use of the legacy stream that would ruin a capture");
        return &legacy_stream;
    }
    fake_insist(handle->context == fake_current(), "another context's stream");
    return handle;
}

cu_result cuStreamCreate(cu_stream *stream, unsigned flags) {
    if (fake_state_if_relaxed())
        return fake_state();
    *stream = new_object(sizeof **stream);
    **stream = (struct CUstream_st){fake_current(), flags != ISTI_CU_STREAM_NON_BLOCKING};
    return 0;
}

cu_result cuStreamDestroy_v2(cu_stream stream) {
    fake_insist(!fake_stream(stream)->capture, "a capturing stream destroyed");
    destroy_object(stream);
    return fake_state_if_relaxed();
}

cu_result cuStreamGetCtx(cu_stream stream, cu_context *context) {
    *context = stream == ISTI_CU_STREAM_PER_THREAD ? fake_current() : stream->context;
    return fake_state();
}

cu_result cuStreamSynchronize(cu_stream stream) {
    if (fake_cuda.in_a_wait)
        fake_cuda.in_a_wait();
    fake_insist(!fake_stream(stream)->capture, "a wait for a capturing stream");
    return fake_state_if_relaxed();
}

cu_result cuStreamWaitEvent(cu_stream handle, cu_event event, unsigned flags) {
    fake_insist(event && flags == 0, "a malformed wait");
    cu_stream stream = fake_stream(handle), recorder = event->captured_on;
    fake_insist(!stream->capture || (recorder && recorder->capture == stream->capture),
                "a wait across the edge of a capture");
    if (recorder && !recorder->capture)
        return ISTI_CUDA_ERROR_INVALID_VALUE;
    if (recorder)
        fake_join(stream, recorder);
    return fake_state();
}

static void check_context(cu_event event) {
    fake_insist(event->context == fake_current(), "another context's event");
}

cu_result cuEventCreate(cu_event *event, unsigned flags) {
    (void)flags;
    if (fake_state_if_relaxed())
        return fake_state();
    *event = new_object(sizeof **event);
    (*event)->context = fake_current();
    return 0;
}

cu_result cuEventDestroy_v2(cu_event event) {
    check_context(event);
    destroy_object(event);
    return fake_state_if_relaxed();
}

cu_result cuEventRecord(cu_event event, cu_stream handle) {
    check_context(event);
    cu_stream stream = fake_stream(handle);
    event->captured_on = stream->capture ? stream : NULL;
    return fake_state();
}

cu_result cuEventQuery(cu_event event) {
    check_context(event);
    fake_insist(!event->captured_on, "a question about a captured event");
    return fake_state_if_relaxed();
}

cu_result cuEventSynchronize(cu_event event) {
    return cuEventQuery(event);
}

cu_result cuEventElapsedTime(float *milliseconds, cu_event start, cu_event end) {
    *milliseconds = 1;
    cuEventQuery(start);
    return cuEventQuery(end);
}

void fake_run(const fake_work *work) {
    if (work->source) {
        memcpy(work->destination, work->source, work->count);
    } else if (!work->kernel) {
        memset(work->destination, work->value, work->count);
    } else if (!fake_find((cu_address)work->destination).start) {
        fake_current()->sticky = ISTI_CUDA_ERROR_ILLEGAL_ADDRESS;
    } else if (!fake_cuda.skips_kernels) {
        work->kernel->run(work->arguments, work->first, work->first + work->count);
    }
}

static cu_result submit(cu_stream handle, const fake_work *work) {
    cu_stream stream = fake_stream(handle);
    if (fake_state())
        return fake_state();
    if (stream->capture)
        fake_capture(stream, work);
    else
        fake_run(work);
    return 0;
}

cu_result cuMemcpyAsync(cu_address destination, cu_address source, size_t bytes, cu_stream stream) {
    fake_insist(!fake_stream(stream)->capture || (fake_find(destination).start && fake_find(source).start),
                "a captured copy of pageable memory");
    return submit(stream,
                  &(fake_work){.source = (void *)source, .destination = (void *)destination, .count = bytes});
}

cu_result cuMemsetD8Async(cu_address destination, unsigned char value, size_t bytes, cu_stream stream) {
    fake_insist(fake_find(destination).start != NULL, "a fill of pageable memory");
    return submit(stream, &(fake_work){.destination = (void *)destination, .value = value, .count = bytes});
}

cu_result cuLaunchKernel(cu_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                         unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                         cu_stream stream, void **parameters, void **extra) {
    fake_insist(function != (cu_function)&fake_stranger, "an unknown kernel");
    if (function == (cu_function)&fake_tiles) {
        fake_insist(shared_bytes + FAKE_STATIC_SHARED_BYTES <= 48 << 10 ||
                        shared_bytes <= (unsigned)fake_cuda.allowed_shared_bytes,
                    "shared memory that was not opted in to");
        fake_insist(*(uint32_t *)parameters[1] == shared_bytes && !extra, "a malformed launch");
        unsigned grid[] = {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes};
        memcpy(fake_cuda.grid, grid, sizeof grid);
        return fake_state();
    }
    uint64_t first = *(uint64_t *)parameters[1], threads = (uint64_t)grid_x * block_x;
    uint32_t count = *(uint32_t *)parameters[2];
    fake_insist(grid_y * grid_z * block_y * block_z == 1 && !shared_bytes && !extra, "a malformed launch");
    fake_insist(grid_x <= INT32_MAX && threads <= UINT32_MAX, "a grid that is too large");
    fake_insist(threads >= count && threads - count < block_x, "a grid that does not fit the count");
    fake_cuda.launches++;
    fake_cuda.launched_items += count;
    fake_cuda.launched_end = first + count;
    fake_cuda.block_size = block_x;
    /* The arguments of each kernel begin with the pointer that they write through. */
    fake_work work = {.kernel = (const ist_program_entry *)function,
                      .first = first,
                      .count = count,
                      .destination = *(void **)parameters[0]};
    fake_insist(work.kernel->argument_bytes <= sizeof work.arguments, "too many arguments");
    memcpy(work.arguments, parameters[0], work.kernel->argument_bytes);
    return submit(stream, &work);
}
