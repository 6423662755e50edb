/* Streams and events, and the copies and fills on them. */
#include "device/backends/gpu.h"

/* CUDA sets an ordinary upload's pageable source aside before it returns. For other copies of pageable memory
 * no driver promises anything. */
static bool must_wait_for(const isti_copy *copy, const isti_gpu_device *device) {
    bool is_staged = copy->destination_kind == IST_MEMORY_DEVICE && device->stages_uploads;
    return copy->destination_kind == IST_MEMORY_HOST || (copy->source_kind == IST_MEMORY_HOST && !is_staged);
}

ist_status isti_gpu_copy(const isti_copy *copy, ist_stream *stream) {
    isti_gpu_scope scope;
    bool is_pageable = copy->source_kind == IST_MEMORY_HOST || copy->destination_kind == IST_MEMORY_HOST;
    IST_TRY(is_pageable ? isti_gpu_enter(stream->device, &scope)
                        : isti_gpu_enter_to_queue(stream->device, &scope));
    cu_result result = scope.calls->cuMemcpyAsync(
        isti_gpu_address(copy->destination), isti_gpu_address(copy->source), copy->bytes, stream->handle);
    if (result == ISTI_CUDA_SUCCESS && must_wait_for(copy, scope.device))
        result = scope.calls->cuStreamSynchronize(stream->handle);
    return isti_gpu_leave(scope, result, "copy %zu bytes from %s to %s memory", copy->bytes,
                          isti_memory_kind_name(copy->source_kind),
                          isti_memory_kind_name(copy->destination_kind));
}

ist_status isti_gpu_fill(uint8_t value, size_t bytes, ist_stream *stream, void *destination) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter_to_queue(stream->device, &scope));
    cu_result result =
        scope.calls->cuMemsetD8Async(isti_gpu_address(destination), value, bytes, stream->handle);
    return isti_gpu_leave(scope, result, "fill %zu bytes", bytes);
}

ist_status isti_gpu_stream_create(ist_stream *stream) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(stream->device, &scope));
    cu_stream handle = NULL;
    cu_result result = scope.calls->cuStreamCreate(&handle, ISTI_CU_STREAM_NON_BLOCKING);
    stream->handle = handle;
    return isti_gpu_leave(scope, result, "create a stream");
}

void isti_gpu_stream_release(ist_stream *stream) {
    isti_gpu_scope scope;
    if (isti_gpu_enter_quietly(stream->device, &scope))
        isti_gpu_leave_quietly(scope, scope.calls->cuStreamDestroy_v2(stream->handle));
}

ist_status isti_gpu_stream_wait(ist_stream *stream) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(stream->device, &scope));
    return isti_gpu_leave(scope, scope.calls->cuStreamSynchronize(stream->handle), "wait for a stream");
}

ist_status isti_gpu_stream_wait_event(ist_stream *stream, ist_event *event) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter_to_queue(stream->device, &scope));
    cu_result result = scope.calls->cuStreamWaitEvent(stream->handle, event->handle, 0);
    return isti_gpu_leave(scope, result, "make a stream wait for an event");
}

ist_status isti_gpu_event_create(ist_event *event) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(event->device, &scope));
    cu_event handle = NULL;
    cu_result result = scope.calls->cuEventCreate(&handle, event->timed ? 0 : ISTI_CU_EVENT_DISABLE_TIMING);
    event->handle = handle;
    return isti_gpu_leave(scope, result, "create an event");
}

void isti_gpu_event_release(ist_event *event) {
    isti_gpu_scope scope;
    if (isti_gpu_enter_quietly(event->device, &scope))
        isti_gpu_leave_quietly(scope, scope.calls->cuEventDestroy_v2(event->handle));
}

ist_status isti_gpu_event_record(ist_event *event, ist_stream *stream) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter_to_queue(event->device, &scope));
    return isti_gpu_leave(scope, scope.calls->cuEventRecord(event->handle, stream->handle),
                          "record an event");
}

ist_status isti_gpu_event_wait(ist_event *event) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(event->device, &scope));
    return isti_gpu_leave(scope, scope.calls->cuEventSynchronize(event->handle), "wait for an event");
}

ist_status isti_gpu_event_query(ist_event *event, bool *finished) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(event->device, &scope));
    cu_result result = scope.calls->cuEventQuery(event->handle);
    *finished = result == ISTI_CUDA_SUCCESS;
    return isti_gpu_leave(scope, result == ISTI_CUDA_ERROR_NOT_READY ? ISTI_CUDA_SUCCESS : result,
                          "query an event");
}

ist_status isti_gpu_event_elapsed(ist_event *start, ist_event *end, double *seconds) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(start->device, &scope));
    float milliseconds = 0;
    cu_result result = scope.calls->cuEventElapsedTime(&milliseconds, start->handle, end->handle);
    *seconds = 1e-3 * milliseconds;
    return isti_gpu_leave(scope, result, "read the time between two events");
}
