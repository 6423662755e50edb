/* The fake driver's captures and graphs. A graph runs its work in the order of capture, and is its own
 * executable. Only one thread uses a capture. */
#include "fake_cuda_state.h"

#include <pthread.h>

#define MAX_WORK 64
#define MAX_OBJECTS 16

struct CUuserObject_st {
    void *data;
    void (*destroy)(void *data);
};

struct CUgraph_st {
    uint64_t id;
    bool is_strict;
    cu_stream origin;
    int owners;
    size_t work_count, object_count;
    fake_work work[MAX_WORK];
    cu_user_object objects[MAX_OBJECTS];
};

_Atomic int fake_blocking_captures;
static _Atomic int strict_captures;
static PER_THREAD cu_enum capture_mode;

cu_result fake_state_if_relaxed(void) {
    fake_insist(strict_captures == 0 || capture_mode == ISTI_CU_STREAM_CAPTURE_MODE_RELAXED,
                "a call that would ruin a capture");
    return fake_state();
}

cu_result cuThreadExchangeStreamCaptureMode(cu_enum *mode) {
    cu_enum previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    fake_cuda.mode_exchanges++;
    return 0;
}

cu_result cuStreamIsCapturing(cu_stream handle, cu_enum *status) {
    fake_cuda.capture_queries++;
    if (handle == ISTI_CU_STREAM_LEGACY && fake_blocking_captures != 0)
        return ISTI_CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    cu_stream stream =
        (uintptr_t)handle <= (uintptr_t)ISTI_CU_STREAM_PER_THREAD ? fake_stream(handle) : handle;
    *status = stream->capture ? ISTI_CU_STREAM_CAPTURE_STATUS_ACTIVE : ISTI_CU_STREAM_CAPTURE_STATUS_NONE;
    if (stream->capture && fake_cuda.captures_are_ruined)
        *status = ISTI_CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    return fake_state();
}

cu_result cuStreamGetCaptureInfo_v2(cu_stream stream, cu_enum *status, uint64_t *id, cu_graph *graph,
                                    const cu_node **nodes, size_t *node_count) { /* NOLINT(*-non-const-*) */
    cu_graph capture = fake_stream(stream)->capture;
    fake_insist(!nodes && !node_count, "a request for nodes");
    if (capture)
        *id = capture->id;
    if (graph)
        *graph = capture;
    return cuStreamIsCapturing(stream, status);
}

cu_result cuStreamBeginCapture_v2(cu_stream handle, cu_enum mode) {
    static _Atomic uint64_t count;
    cu_stream stream = fake_stream(handle);
    fake_insist(handle != ISTI_CU_STREAM_LEGACY && !stream->capture, "a capture that cannot begin");
    cu_graph graph = calloc(1, sizeof *graph);
    *graph = (struct CUgraph_st){count++, mode != ISTI_CU_STREAM_CAPTURE_MODE_RELAXED, stream, 1};
    stream->capture = graph;
    stream->next_in_capture = NULL;
    strict_captures += graph->is_strict;
    fake_blocking_captures += stream->is_blocking;
    return fake_state();
}

void fake_capture(cu_stream stream, const fake_work *work) {
    cu_graph graph = stream->capture;
    fake_insist(graph->work_count < MAX_WORK, "too much captured work");
    graph->work[graph->work_count++] = *work;
    stream->has_loose_work = stream != graph->origin;
}

void fake_join(cu_stream stream, cu_stream joined) {
    cu_stream origin = joined->capture->origin;
    if (!stream->capture) {
        stream->capture = joined->capture;
        stream->next_in_capture = origin->next_in_capture;
        origin->next_in_capture = stream;
    }
    bool is_loose = joined->has_loose_work;
    joined->has_loose_work = false;
    stream->has_loose_work |= is_loose && stream != origin;
}

cu_result cuStreamEndCapture(cu_stream handle, cu_graph *out) {
    cu_stream origin = fake_stream(handle);
    cu_graph graph = origin->capture;
    fake_insist(graph && graph->origin == origin, "a capture ended on the wrong stream");
    strict_captures -= graph->is_strict;
    fake_blocking_captures -= origin->is_blocking;
    bool has_loose_work = false;
    for (cu_stream stream = origin; stream; stream = stream->next_in_capture) {
        has_loose_work |= stream->has_loose_work;
        stream->has_loose_work = false;
        stream->capture = NULL;
    }
    *out = has_loose_work ? NULL : graph;
    if (has_loose_work)
        cuGraphDestroy(graph);
    return has_loose_work ? ISTI_CUDA_ERROR_STREAM_CAPTURE_UNJOINED : fake_state();
}

cu_result cuGraphDestroy(cu_graph graph) {
    if (--graph->owners == 0) {
        for (size_t i = 0; i < graph->object_count; i++)
            cuUserObjectRelease(graph->objects[i], 1);
        free(graph);
    }
    return fake_state_if_relaxed();
}

cu_result cuGraphInstantiateWithFlags(cu_executable *executable, cu_graph graph, unsigned long long flags) {
    fake_insist(flags == 0, "flags for a graph");
    graph->owners++;
    *executable = (cu_executable)graph;
    return fake_state_if_relaxed();
}

cu_result cuGraphExecDestroy(cu_executable executable) {
    return cuGraphDestroy((cu_graph)executable);
}

cu_result cuGraphLaunch(cu_executable executable, cu_stream stream) {
    cu_graph graph = (cu_graph)executable;
    fake_insist(!fake_stream(stream)->capture, "a graph launched into a capture");
    for (size_t i = 0; i < graph->work_count; i++)
        fake_run(&graph->work[i]);
    return fake_state();
}

cu_result cuUserObjectCreate(cu_user_object *object, void *data, void (*destroy)(void *data),
                             unsigned references, unsigned flags) {
    fake_insist(references == 1 && flags == ISTI_CU_USER_OBJECT_NO_DESTRUCTOR_SYNC,
                "a malformed user object");
    *object = malloc(sizeof **object);
    **object = (struct CUuserObject_st){data, destroy};
    return fake_state();
}

static void *destroy_object(void *untyped) {
    cu_user_object object = untyped;
    fake_is_drivers_thread = true;
    object->destroy(object->data);
    free(object);
    return NULL;
}

cu_result cuUserObjectRelease(cu_user_object object, unsigned references) {
    pthread_t thread;
    fake_insist(references == 1, "a malformed release");
    fake_insist(pthread_create(&thread, NULL, destroy_object, object) == 0, "no thread for a destructor");
    pthread_join(thread, NULL);
    return fake_state();
}

cu_result cuGraphRetainUserObject(cu_graph graph, cu_user_object object, unsigned references,
                                  unsigned flags) {
    fake_insist(references == 1 && flags == ISTI_CU_GRAPH_USER_OBJECT_MOVE, "a malformed retain");
    fake_insist(graph->object_count < MAX_OBJECTS, "too many user objects");
    if (fake_cuda.retain_result)
        return fake_cuda.retain_result;
    graph->objects[graph->object_count++] = object;
    return fake_state();
}
