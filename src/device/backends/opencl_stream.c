/* A stream is a queue that runs in order, and an event is the marker that it last recorded. */
#include "device/backends/opencl.h"

ist_status isti_opencl_create_queue(isti_opencl_device *device, ocl_queue *out) {
    ocl_result result = ISTI_CL_SUCCESS;
    *out = isti_opencl.clCreateCommandQueue(device->context, device->id, ISTI_CL_QUEUE_PROFILING_ENABLE,
                                            &result);
    return isti_opencl_check(&device->base, result, "create a stream");
}

/* A handle or a set of bits; 0 if the queue does not tell. */
static uint64_t ask_queue(ocl_queue queue, uint32_t name) {
    uint64_t value = 0;
    isti_opencl.clGetCommandQueueInfo(queue, name, sizeof value, &value, NULL);
    return value;
}

ist_status isti_opencl_take_queue(isti_opencl_device *device, ocl_queue queue) {
    const char *name = device->base.name;
    if (ask_queue(queue, ISTI_CL_QUEUE_CONTEXT) != (uintptr_t)device->context ||
        ask_queue(queue, ISTI_CL_QUEUE_DEVICE) != (uintptr_t)device->id)
        return ist_fail(
            IST_INVALID_ARGUMENT,
            "%s cannot use a queue of another context or device; ist_opencl_adopt gives a device for those",
            name);
    if (ask_queue(queue, ISTI_CL_QUEUE_PROPERTIES) & ISTI_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return ist_fail(
            IST_INVALID_ARGUMENT,
            "%s cannot use a queue that runs out of order; in SYCL, give it property::queue::in_order", name);
    return isti_opencl_check(&device->base, isti_opencl.clRetainCommandQueue(queue), "keep a queue");
}

ist_status isti_opencl_stream_create(ist_stream *stream) {
    ocl_queue queue = NULL;
    IST_TRY(isti_opencl_create_queue(isti_opencl_device_of(stream->device), &queue));
    stream->handle = queue;
    return IST_OK;
}

ist_status isti_opencl_stream_borrow(ist_stream *stream) {
    return isti_opencl_take_queue(isti_opencl_device_of(stream->device), stream->handle);
}

void isti_opencl_stream_release(ist_stream *stream) {
    isti_opencl.clReleaseCommandQueue(stream->handle);
}

/* clFinish need not tell that a command failed, but a wait for a marker behind it must. */
ist_status isti_opencl_stream_wait(ist_stream *stream) {
    ocl_event marker = NULL;
    ocl_result result = isti_opencl.clEnqueueMarkerWithWaitList(stream->handle, 0, NULL, &marker);
    if (result == ISTI_CL_SUCCESS) {
        result = isti_opencl.clWaitForEvents(1, &marker);
        isti_opencl.clReleaseEvent(marker);
    } else {
        result = isti_opencl.clFinish(stream->handle);
    }
    return isti_opencl_check(stream->device, result, "wait for a stream");
}

/* The event's marker, which the caller drops. It is null if the event was never recorded. */
static ocl_event hold(ist_event *event) {
    pthread_mutex_t *mutex = &isti_opencl_device_of(event->device)->event_mutex;
    pthread_mutex_lock(mutex);
    ocl_event marker = event->handle;
    if (marker)
        isti_opencl.clRetainEvent(marker);
    pthread_mutex_unlock(mutex);
    return marker;
}

static void drop(ocl_event marker) {
    if (marker)
        isti_opencl.clReleaseEvent(marker);
}

ist_status isti_opencl_stream_wait_event(ist_stream *stream, ist_event *event) {
    if (isti_opencl_device_of(stream->device)->context != isti_opencl_device_of(event->device)->context)
        return isti_opencl_event_wait(event);
    ocl_event marker = hold(event);
    ocl_result result =
        marker ? isti_opencl.clEnqueueBarrierWithWaitList(stream->handle, 1, &marker, NULL) : ISTI_CL_SUCCESS;
    drop(marker);
    return isti_opencl_check(stream->device, result, "make a stream wait for an event");
}

ist_status isti_opencl_event_create(ist_event *event) {
    event->handle = NULL;
    return IST_OK;
}

void isti_opencl_event_release(ist_event *event) {
    drop(event->handle);
}

ist_status isti_opencl_event_record(ist_event *event, ist_stream *stream) {
    ocl_event marker = NULL;
    ocl_result result = isti_opencl_submit(
        isti_opencl.clEnqueueMarkerWithWaitList(stream->handle, 0, NULL, &marker), stream->handle);
    if (result == ISTI_CL_SUCCESS) {
        pthread_mutex_t *mutex = &isti_opencl_device_of(event->device)->event_mutex;
        pthread_mutex_lock(mutex);
        ocl_event previous = event->handle;
        event->handle = marker;
        marker = previous;
        pthread_mutex_unlock(mutex);
    }
    drop(marker);
    return isti_opencl_check(event->device, result, "record an event");
}

ist_status isti_opencl_event_wait(ist_event *event) {
    ocl_event marker = hold(event);
    ocl_result result = marker ? isti_opencl.clWaitForEvents(1, &marker) : ISTI_CL_SUCCESS;
    drop(marker);
    return isti_opencl_check(event->device, result, "wait for an event");
}

ocl_result isti_opencl_state_of(ocl_event event) {
    ocl_result state = ISTI_CL_COMPLETE;
    ocl_result result =
        isti_opencl.clGetEventInfo(event, ISTI_CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return result == ISTI_CL_SUCCESS ? state : result;
}

ist_status isti_opencl_event_query(ist_event *event, bool *finished) {
    ocl_event marker = hold(event);
    ocl_result state = marker ? isti_opencl_state_of(marker) : ISTI_CL_COMPLETE;
    drop(marker);
    *finished = state == ISTI_CL_COMPLETE;
    return isti_opencl_check(event->device, state < 0 ? state : ISTI_CL_SUCCESS, "query an event");
}

static ist_status read_nanoseconds(ist_event *event, uint64_t *out) {
    ocl_event marker = hold(event);
    ocl_result result =
        isti_opencl.clGetEventProfilingInfo(marker, ISTI_CL_PROFILING_COMMAND_END, sizeof *out, out, NULL);
    drop(marker);
    return isti_opencl_check(event->device, result, "read the time between two events");
}

ist_status isti_opencl_event_elapsed(ist_event *start, ist_event *end, double *seconds) {
    uint64_t from = 0, to = 0;
    IST_TRY(read_nanoseconds(start, &from));
    IST_TRY(read_nanoseconds(end, &to));
    *seconds = 1e-9 * (double)(int64_t)(to - from);
    return IST_OK;
}
