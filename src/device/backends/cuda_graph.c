/* CUDA's stream captures and graphs. */
#include "base/checked.h"
#include "device/backends/cuda.h"

#include <stdlib.h>

/* Keeps the driver's numbers apart from 0, and from those of other back ends. */
#define CAPTURE_TAG ((uint64_t)1 << 63)

typedef struct release_notice {
    _Atomic(isti_release_callback *) callback;
    void *context;
} release_notice;

static cu_result describe_capture(const ist_stream *stream, uint64_t *capture, cu_graph *graph) {
    cu_enum status = ISTI_CU_STREAM_CAPTURE_STATUS_NONE;
    uint64_t id = 0;
    cu_result result = isti_cuda.cuStreamGetCaptureInfo_v2(stream->handle, &status, &id, graph, NULL, NULL);
    if (result != ISTI_CUDA_SUCCESS)
        return result;
    if (status != ISTI_CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return ISTI_CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    *capture = id | CAPTURE_TAG;
    return ISTI_CUDA_SUCCESS;
}

static isti_capture_state read_state(const ist_stream *stream, uint64_t *capture) {
    cu_enum status = ISTI_CU_STREAM_CAPTURE_STATUS_NONE;
    cu_result result = isti_cuda.cuStreamIsCapturing(stream->handle, &status);
    if (result == ISTI_CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
        return ISTI_CAPTURE_NEARBY;
    if (result != ISTI_CUDA_SUCCESS || status == ISTI_CU_STREAM_CAPTURE_STATUS_NONE)
        return ISTI_CAPTURE_NONE;
    if (isti_cuda_missing[ISTI_CUDA_CAPTURES] || describe_capture(stream, capture, NULL) != ISTI_CUDA_SUCCESS)
        return ISTI_CAPTURE_BROKEN;
    return ISTI_CAPTURE_ACTIVE;
}

static isti_capture_state cuda_find(ist_stream *stream, uint64_t *capture) {
    isti_gpu_scope scope;
    if (!isti_cuda.cuStreamIsCapturing || !isti_gpu_enter_to_ask(stream->device, &scope))
        return ISTI_CAPTURE_NONE;
    isti_capture_state state = read_state(stream, capture);
    isti_gpu_leave_quietly(scope, ISTI_CUDA_SUCCESS);
    return state;
}

/* A relaxed capture forbids nothing to other code, and any thread may end it. */
static ist_status cuda_begin(ist_stream *stream, uint64_t *capture) {
    IST_TRY(isti_cuda_require(ISTI_CUDA_CAPTURES, stream->device->name, "begin a capture"));
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(stream->device, &scope));
    cu_result result = isti_cuda.cuStreamBeginCapture_v2(stream->handle, ISTI_CU_STREAM_CAPTURE_MODE_RELAXED);
    if (result != ISTI_CUDA_SUCCESS)
        return isti_gpu_leave(scope, result, "begin a capture");
    cu_graph graph = NULL;
    result = describe_capture(stream, capture, NULL);
    if (result != ISTI_CUDA_SUCCESS &&
        isti_cuda.cuStreamEndCapture(stream->handle, &graph) == ISTI_CUDA_SUCCESS)
        isti_cuda.cuGraphDestroy(graph);
    return isti_gpu_leave(scope, result, "begin a capture");
}

static ist_status cuda_end(ist_stream *stream, void **out) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(stream->device, &scope));
    cu_graph graph = NULL;
    cu_executable executable = NULL;
    cu_result result = isti_cuda.cuStreamEndCapture(stream->handle, &graph);
    if (result == ISTI_CUDA_SUCCESS) {
        result = isti_cuda.cuGraphInstantiateWithFlags(&executable, graph, 0);
        isti_cuda.cuGraphDestroy(graph);
    }
    *out = executable;
    return isti_gpu_leave(scope, result, "end a capture");
}

static ist_status cuda_launch(void *graph, ist_stream *stream) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(stream->device, &scope));
    return isti_gpu_leave(scope, isti_cuda.cuGraphLaunch(graph, stream->handle), "launch a graph");
}

static void cuda_release(ist_device *device, void *graph) {
    isti_gpu_scope scope;
    if (isti_gpu_enter_quietly(device, &scope))
        isti_gpu_leave_quietly(scope, isti_cuda.cuGraphExecDestroy(graph));
}

/* Runs on the driver's thread. */
static void deliver(void *data) {
    release_notice *notice = data;
    isti_release_callback *callback = notice->callback;
    if (callback)
        callback(notice->context, false);
    free(notice);
}

/* Takes the notice, even when it fails. */
static cu_result attach(const ist_stream *stream, release_notice *notice) {
    uint64_t capture = 0;
    cu_graph graph = NULL;
    cu_user_object object = NULL;
    cu_result result = describe_capture(stream, &capture, &graph);
    if (result == ISTI_CUDA_SUCCESS)
        result =
            isti_cuda.cuUserObjectCreate(&object, notice, deliver, 1, ISTI_CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    if (result != ISTI_CUDA_SUCCESS) {
        free(notice);
        return result;
    }
    result = isti_cuda.cuGraphRetainUserObject(graph, object, 1, ISTI_CU_GRAPH_USER_OBJECT_MOVE);
    if (result != ISTI_CUDA_SUCCESS) {
        notice->callback = (isti_release_callback *)0;
        isti_cuda.cuUserObjectRelease(object, 1);
    }
    return result;
}

static ist_status cuda_on_release(ist_stream *stream, isti_release_callback *callback, void *context) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(stream->device, &scope));
    release_notice *notice = isti_new(1, sizeof *notice, "a graph's callback");
    if (notice) {
        notice->context = context;
        notice->callback = callback;
    }
    return isti_gpu_leave(scope, notice ? attach(stream, notice) : ISTI_CUDA_ERROR_OUT_OF_MEMORY,
                          "attach a callback to a capture's graph");
}

const isti_graph_table isti_cuda_graphs = {cuda_find,   cuda_begin,   cuda_end,
                                           cuda_launch, cuda_release, cuda_on_release};
