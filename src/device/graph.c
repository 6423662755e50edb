/* The captures that the library begins, and their graphs. */
#include <isthmus/graph.h>

#include "base/checked.h"
#include "base/failure.h"
#include "device/backend.h"
#include "device/raw.h"

#include <stdlib.h>

typedef struct callback_record {
    struct callback_record *next;
    isti_release_callback *callback;
    void *context;
} callback_record;

/* It exists from the beginning of its capture, to collect the callbacks. */
struct ist_graph {
    ist_device *device;
    uint64_t capture;
    ist_graph *next_open;
    callback_record *callbacks;
    void *handle;
    pthread_mutex_t launch_lock;
    ist_event *launched; /* launches run in turn, so the latest stands for all */
};

static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static ist_graph *open_graphs;

/* Needs the lock. Gives the link to the capture's graph, or the list's null end. */
static ist_graph **find_open(uint64_t capture) {
    ist_graph **link = &open_graphs;
    while (*link && (*link)->capture != capture)
        link = &(*link)->next_open;
    return link;
}

static ist_graph *take_graph(ist_stream *stream) {
    ist_graph *graph = stream->graph;
    stream->graph = NULL;
    pthread_mutex_lock(&open_lock);
    *find_open(graph->capture) = graph->next_open;
    pthread_mutex_unlock(&open_lock);
    return graph;
}

static void destroy(ist_graph *graph, bool runs_callbacks) {
    while (graph->callbacks) {
        callback_record record = *graph->callbacks;
        free(graph->callbacks);
        graph->callbacks = record.next;
        if (runs_callbacks)
            record.callback(record.context, !isti_device_is_gone(graph->device));
    }
    ist_event_release(graph->launched);
    pthread_mutex_destroy(&graph->launch_lock);
    free(graph);
}

static ist_status begin(ist_stream *stream, ist_graph *graph) {
    IST_TRY(ist_event_create(stream->device, NULL, &graph->launched));
    isti_stream_begin_entry(stream);
    ist_status status = stream->device->backend->graphs->begin(stream, &graph->capture);
    isti_stream_end_entry(stream);
    return status;
}

ist_status ist_stream_begin_capture(ist_stream *stream) {
    ISTI_REQUIRE(stream);
    ist_device *device = stream->device;
    IST_TRY(isti_device_check(device));
    if (!device->backend->graphs || !device->backend->graphs->begin)
        return ist_fail(IST_UNAVAILABLE, "%s cannot capture graphs", device->name);
    if (stream == &device->default_stream)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the default stream cannot be captured", device->name);
    IST_TRY(isti_stream_resolve(device, stream, &stream));
    IST_TRY(isti_stream_check_not_capturing(stream, "begin a capture"));
    isti_stream_abandon_capture(stream, false); /* one that its owner ended behind our back */
    ist_graph *graph = isti_new(1, sizeof *graph, "a graph");
    if (!graph)
        return IST_OUT_OF_MEMORY;
    graph->device = device;
    pthread_mutex_init(&graph->launch_lock, NULL);
    ist_status status = begin(stream, graph);
    if (status != IST_OK) {
        destroy(graph, false);
        return status;
    }
    pthread_mutex_lock(&open_lock);
    *find_open(graph->capture) = graph;
    pthread_mutex_unlock(&open_lock);
    stream->graph = graph;
    return IST_OK;
}

/* Its owner may have ended the capture of a borrowed stream, and even begun another. */
static bool has_lost_capture(ist_stream *stream) {
    uint64_t capture = 0;
    return stream->is_borrowed && isti_stream_find_capture(stream, &capture) == IST_OK &&
           capture != stream->graph->capture;
}

ist_status ist_stream_end_capture(ist_stream *stream, ist_graph **out) {
    ISTI_REQUIRE(stream);
    ISTI_REQUIRE(out);
    IST_TRY(isti_device_check(stream->device));
    IST_TRY(isti_stream_resolve(stream->device, stream, &stream));
    if (!stream->graph)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: ist_stream_begin_capture has begun no capture on this stream",
                        stream->device->name);
    if (has_lost_capture(stream)) {
        isti_stream_abandon_capture(stream, false);
        return ist_fail(IST_INVALID_ARGUMENT, "%s: other code has ended the stream's capture",
                        stream->device->name);
    }
    ist_graph *graph = take_graph(stream);
    ist_status status = stream->device->backend->graphs->end(stream, &graph->handle);
    if (status == IST_OK) {
        *out = graph;
        return IST_OK;
    }
    isti_failure failure = {0};
    isti_failure_keep(&failure, status);
    destroy(graph, true);
    return isti_failure_raise(&failure);
}

/* A capture that someone else ends may become a graph that is never seen here, so its callbacks never run. */
void isti_stream_abandon_capture(ist_stream *stream, bool may_end_it) {
    if (!stream->graph || isti_device_is_gone(stream->device))
        return;
    ist_graph *graph = NULL;
    if (!may_end_it)
        destroy(take_graph(stream), false);
    else if (ist_stream_end_capture(stream, &graph) == IST_OK)
        ist_graph_release(graph);
}

ist_status isti_capture_on_release(ist_stream *stream, isti_release_callback *callback, void *context) {
    uint64_t capture = 0;
    IST_TRY(isti_stream_find_capture(stream, &capture));
    IST_TRY(isti_device_check(stream->device)); /* another thread's exit() makes every capture vanish */
    if (capture == 0)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the stream is not capturing", stream->device->name);
    callback_record *record = isti_new(1, sizeof *record, "a graph's callback");
    if (!record)
        return IST_OUT_OF_MEMORY;
    pthread_mutex_lock(&open_lock);
    ist_graph *graph = *find_open(capture);
    if (graph) {
        *record = (callback_record){graph->callbacks, callback, context};
        graph->callbacks = record;
    }
    pthread_mutex_unlock(&open_lock);
    if (graph)
        return IST_OK;
    free(record);
    const isti_graph_table *graphs = stream->device->backend->graphs;
    if (!graphs->on_release)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the stream's capture was abandoned", stream->device->name);
    return graphs->on_release(stream, callback, context);
}

ist_status ist_graph_launch(ist_graph *graph, ist_stream *stream) {
    ISTI_REQUIRE(graph);
    IST_TRY(isti_device_check(graph->device));
    IST_TRY(isti_stream_resolve(graph->device, stream, &stream));
    IST_TRY(isti_stream_check_not_capturing(stream, "launch a graph"));
    pthread_mutex_lock(&graph->launch_lock);
    ist_status status = graph->device->backend->graphs->launch(graph->handle, stream);
    if (status == IST_OK && ist_event_record(graph->launched, stream) != IST_OK)
        status = ist_stream_wait(stream);
    pthread_mutex_unlock(&graph->launch_lock);
    return status;
}

void ist_graph_release(ist_graph *graph) {
    if (!graph)
        return;
    if (!isti_device_is_gone(graph->device)) {
        ist_event_wait(graph->launched);
        graph->device->backend->graphs->release(graph->device, graph->handle);
    }
    destroy(graph, true);
}
