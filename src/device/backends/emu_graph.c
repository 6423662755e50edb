#include "device/backends/emu_graph.h"

#include "device/backends/emu.h"

#include <stdlib.h>
#include <string.h>

/* The part of a capture that one stream made. */
typedef struct lane {
    struct lane *next;
    struct graph *graph;
    const void *handle; /* of the capturing stream; null once that is released */
    ist_stream *stream; /* that a launch uses; null for the origin */
    bool is_joined;     /* from the node that the search for loose work has reached, back */
} lane;

typedef struct node {
    struct node *previous, *next;
    isti_emu_step step;
    lane *lane;
    struct node *followed;
    ist_event *recorded; /* that a launch uses */
    bool is_joined;
    char arguments[];
} node;

typedef struct graph {
    struct graph *next_open;
    uint64_t capture;
    lane origin; /* the first of the list */
    node *first, *last;
    ist_event *launched;
} graph;

/* Covers the graphs that are being captured. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(graph *) open_graphs;

/* Needs the lock, like the next three. */
static lane *find_lane(const ist_stream *stream) {
    for (graph *open = open_graphs; open; open = open->next_open)
        for (lane *candidate = &open->origin; candidate; candidate = candidate->next)
            if (candidate->handle == stream->handle)
                return candidate;
    return NULL;
}

static void close_graph(graph *closed) {
    if (open_graphs == closed)
        open_graphs = closed->next_open;
    for (graph *open = open_graphs; open; open = open->next_open)
        if (open->next_open == closed)
            open->next_open = closed->next_open;
}

static ist_status append(lane *owner, isti_emu_step step, node *followed) {
    size_t argument_bytes = step.kind == ISTI_EMU_STEP_LAUNCH ? step.launch.kernel->entry->argument_bytes : 0;
    node *added = isti_new(1, sizeof *added + argument_bytes, "emu's captured work");
    if (!added)
        return IST_OUT_OF_MEMORY;
    graph *open = owner->graph;
    *added = (node){.previous = open->last, .step = step, .lane = owner, .followed = followed};
    if (argument_bytes != 0)
        added->step.launch.arguments = memcpy(added->arguments, step.launch.arguments, argument_bytes);
    *(open->last ? &open->last->next : &open->first) = added;
    open->last = added;
    return IST_OK;
}

static ist_status follow(const ist_stream *stream, const ist_event *event) {
    graph *open = open_graphs;
    while (open && open->capture != event->capture)
        open = open->next_open;
    node *record = open ? open->last : NULL;
    while (record && !(record->step.kind == ISTI_EMU_STEP_RECORD && record->step.event == event))
        record = record->previous;
    if (!record)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the event was last recorded in a capture that has ended",
                        stream->device->name);
    lane *own = find_lane(stream);
    if (!own) {
        own = isti_new(1, sizeof *own, "a stream's part of a capture");
        if (!own)
            return IST_OUT_OF_MEMORY;
        *own = (lane){open->origin.next, open, stream->handle};
        open->origin.next = own;
    }
    return append(own, (isti_emu_step){ISTI_EMU_STEP_FOLLOW}, record);
}

static uint64_t capture_of(const ist_stream *stream) {
    if (!open_graphs)
        return 0;
    pthread_mutex_lock(&lock);
    const lane *found = find_lane(stream);
    uint64_t capture = found ? found->graph->capture : 0;
    pthread_mutex_unlock(&lock);
    return capture;
}

bool isti_emu_is_capturing(const ist_stream *stream) {
    return capture_of(stream) != 0;
}

ist_status isti_emu_capture_add(const ist_stream *stream, isti_emu_step step) {
    pthread_mutex_lock(&lock);
    lane *own = find_lane(stream);
    ist_status status = own ? append(own, step, NULL)
                            : ist_fail(IST_INVALID_ARGUMENT, "%s: another thread ended the stream's capture",
                                       stream->device->name);
    pthread_mutex_unlock(&lock);
    return status;
}

ist_status isti_emu_capture_follow(const ist_stream *stream, const ist_event *event) {
    pthread_mutex_lock(&lock);
    ist_status status = follow(stream, event);
    pthread_mutex_unlock(&lock);
    return status;
}

static void emu_release(ist_device *device, void *handle) {
    (void)device;
    graph *ended = handle;
    for (node *current = ended->first, *next = NULL; current; current = next) {
        next = current->next;
        ist_event_release(current->recorded);
        free(current);
    }
    for (lane *side = ended->origin.next, *next = NULL; side; side = next) {
        next = side->next;
        ist_stream_release(side->stream);
        free(side);
    }
    ist_event_release(ended->launched);
    free(ended);
}

/* Takes the stream out of its capture, and gives the graph if the capture has thereby ended. */
static graph *withdraw(const ist_stream *stream) {
    pthread_mutex_lock(&lock);
    lane *own = find_lane(stream);
    graph *ended = own && own == &own->graph->origin ? own->graph : NULL;
    if (own)
        own->handle = NULL;
    if (ended)
        close_graph(ended);
    pthread_mutex_unlock(&lock);
    return ended;
}

void isti_emu_capture_forget(const ist_stream *stream) {
    graph *ended = withdraw(stream);
    if (ended)
        emu_release(stream->device, ended);
}

static isti_capture_state emu_find(ist_stream *stream, uint64_t *capture) {
    *capture = isti_emu_stream_is_dead(stream) ? 0 : capture_of(stream);
    return *capture != 0 ? ISTI_CAPTURE_ACTIVE : ISTI_CAPTURE_NONE;
}

static ist_status emu_begin(ist_stream *stream, uint64_t *capture) {
    IST_TRY(isti_emu_stream_check(stream));
    graph *made = isti_new(1, sizeof *made, "a graph");
    if (!made)
        return IST_OUT_OF_MEMORY;
    *capture = isti_stream_new_id();
    pthread_mutex_lock(&lock);
    *made = (graph){open_graphs, *capture, {.graph = made, .handle = stream->handle}};
    open_graphs = made;
    pthread_mutex_unlock(&lock);
    return IST_OK;
}

/* Whether there is work that the origin does not wait for. A follow comes after its record, so one pass
 * backwards finds all that it does wait for. */
static bool has_loose_work(graph *ended) {
    ended->origin.is_joined = true;
    for (node *current = ended->last; current; current = current->previous) {
        current->lane->is_joined |= current->is_joined;
        if (current->step.kind == ISTI_EMU_STEP_FOLLOW)
            current->followed->is_joined |= current->lane->is_joined;
        else if (current->step.kind != ISTI_EMU_STEP_RECORD && !current->lane->is_joined)
            return true;
    }
    return false;
}

static ist_status instantiate(ist_device *device, graph *ended) {
    if (has_loose_work(ended))
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: cannot end a capture: a stream that joined it has work that was not waited for",
                        device->name);
    for (lane *side = ended->origin.next; side; side = side->next)
        IST_TRY(ist_stream_create(device, &side->stream));
    for (node *current = ended->first; current; current = current->next)
        if (current->step.kind == ISTI_EMU_STEP_RECORD)
            IST_TRY(ist_event_create(device, NULL, &current->recorded));
    return ist_event_create(device, NULL, &ended->launched);
}

static ist_status emu_end(ist_stream *stream, void **out) {
    IST_TRY(isti_emu_stream_check(stream));
    graph *ended = withdraw(stream);
    if (!ended)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the stream's capture has ended already",
                        stream->device->name);
    ist_status status = instantiate(stream->device, ended);
    if (status == IST_OK)
        *out = ended;
    else
        emu_release(stream->device, ended);
    return status;
}

static ist_status replay(const node *current, ist_stream *origin) {
    ist_stream *stream = current->lane->stream ? current->lane->stream : origin;
    const isti_emu_step *step = &current->step;
    switch (step->kind) {
    case ISTI_EMU_STEP_COPY:
        return isti_emu_copy(&step->copy, stream);
    case ISTI_EMU_STEP_FILL:
        return isti_emu_fill(step->fill.value, step->fill.bytes, stream, step->fill.destination);
    case ISTI_EMU_STEP_LAUNCH:
        return isti_emu_launch(&step->launch, stream);
    case ISTI_EMU_STEP_RECORD:
        return isti_emu_stream_record(current->recorded, stream);
    default:
        return isti_emu_stream_wait_event(stream, current->followed->recorded);
    }
}

static ist_status emu_launch(void *handle, ist_stream *stream) {
    graph *launched = handle;
    IST_TRY(isti_emu_stream_wait_event(stream, launched->launched));
    ist_status status = IST_OK;
    for (const node *current = launched->first; status == IST_OK && current; current = current->next)
        status = replay(current, stream);
    if (status == IST_OK)
        status = isti_emu_stream_record(launched->launched, stream);
    /* Nothing else would wait for the part of a failed launch that was queued. */
    for (const lane *part = &launched->origin; status != IST_OK && part; part = part->next)
        isti_emu_stream_wait(part->stream ? part->stream : stream);
    return status;
}

const isti_graph_table isti_emu_graphs = {emu_find, emu_begin, emu_end, emu_launch, emu_release};
