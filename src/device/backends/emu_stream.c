/* emu's stream handles, and the work that goes through them to a queue or into a capture. */
#include "device/backends/emu.h"
#include "device/backends/emu_graph.h"

#include <stdlib.h>

/* It outlives its queue while it is borrowed, so that a use after death is an error and no crash. */
typedef struct handle {
    _Atomic(isti_emu_queue *) queue; /* null once the owner has released it */
    ist_device *device;
    _Atomic size_t holders;
    struct handle *next_live;
} handle;

static pthread_mutex_t live_lock = PTHREAD_MUTEX_INITIALIZER;
static handle *live_handles;

/* Needs the lock. Gives the link to the handle, or the list's null end. */
static handle **find_live(const void *wanted) {
    handle **link = &live_handles;
    while (*link && *link != wanted)
        link = &(*link)->next_live;
    return link;
}

static isti_emu_queue *queue_of(const ist_stream *stream) {
    return ((handle *)stream->handle)->queue;
}

ist_status isti_emu_stream_create(ist_stream *stream) {
    handle *made = isti_new(1, sizeof *made, "a stream");
    isti_emu_queue *queue = made ? isti_emu_queue_create(&isti_emu_of(stream->device)->engine) : NULL;
    if (!queue) {
        free(made);
        return IST_OUT_OF_MEMORY;
    }
    pthread_mutex_lock(&live_lock);
    *made = (handle){queue, stream->device, 1, live_handles};
    live_handles = made;
    pthread_mutex_unlock(&live_lock);
    stream->handle = made;
    return IST_OK;
}

void isti_emu_stream_return(ist_stream *stream) {
    handle *held = stream->handle;
    if (--held->holders == 0)
        free(held);
}

void isti_emu_stream_release(ist_stream *stream) {
    handle *owned = stream->handle;
    pthread_mutex_lock(&live_lock);
    *find_live(owned) = owned->next_live;
    pthread_mutex_unlock(&live_lock);
    isti_emu_capture_forget(stream);
    isti_emu_queue_release(atomic_exchange(&owned->queue, NULL));
    isti_emu_stream_return(stream);
}

ist_status isti_emu_stream_borrow(ist_stream *stream) {
    pthread_mutex_lock(&live_lock);
    handle *found = *find_live(stream->handle);
    const ist_device *owner = found ? found->device : NULL;
    if (found && owner == stream->device)
        found->holders++;
    pthread_mutex_unlock(&live_lock);
    if (!owner)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: %p is not the handle of a live stream",
                        stream->device->name, stream->handle);
    if (owner != stream->device)
        return ist_fail(IST_INVALID_ARGUMENT, "%s cannot borrow a stream that belongs to %s",
                        stream->device->name, owner->name);
    return IST_OK;
}

bool isti_emu_stream_is_dead(ist_stream *stream) {
    if (queue_of(stream))
        return false;
    isti_emu_tally(&isti_emu_of(stream->device)->counters.dead_stream_uses, 1);
    return true;
}

ist_status isti_emu_stream_check(ist_stream *stream) {
    if (isti_emu_stream_is_dead(stream))
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the borrowed stream was released by its owner",
                        stream->device->name);
    return IST_OK;
}

static void count_transfer(ist_emu_counters *counters, const isti_copy *copy) {
    bool from_device = isti_emu_is_on_device(copy->source_kind),
         to_device = isti_emu_is_on_device(copy->destination_kind);
    if (from_device == to_device)
        return;
    pthread_mutex_lock(&isti_emu_books);
    *(to_device ? &counters->uploads : &counters->downloads) += 1;
    *(to_device ? &counters->uploaded_bytes : &counters->downloaded_bytes) += copy->bytes;
    pthread_mutex_unlock(&isti_emu_books);
}

ist_status isti_emu_copy(const isti_copy *copy, ist_stream *stream) {
    IST_TRY(isti_emu_stream_check(stream));
    if (isti_emu_is_capturing(stream))
        return isti_emu_capture_add(stream, (isti_emu_step){ISTI_EMU_STEP_COPY, .copy = *copy});
    isti_emu_device *emu = isti_emu_of(stream->device);
    pthread_mutex_lock(&isti_emu_books);
    bool fails = isti_emu_is_time_to_fail(&emu->copies_to_failure);
    pthread_mutex_unlock(&isti_emu_books);
    if (fails)
        return ist_fail(IST_DEVICE_ERROR, "%s: cannot copy %zu bytes: this copy was set to fail",
                        emu->base.name, copy->bytes);
    IST_TRY(isti_emu_queue_copy(queue_of(stream), copy));
    count_transfer(&emu->counters, copy);
    return IST_OK;
}

ist_status isti_emu_fill(uint8_t value, size_t bytes, ist_stream *stream, void *destination) {
    IST_TRY(isti_emu_stream_check(stream));
    if (isti_emu_is_capturing(stream))
        return isti_emu_capture_add(stream,
                                    (isti_emu_step){ISTI_EMU_STEP_FILL, .fill = {destination, bytes, value}});
    return isti_emu_queue_fill(queue_of(stream), value, bytes, destination);
}

ist_status isti_emu_launch(const isti_launch *launch, ist_stream *stream) {
    IST_TRY(isti_emu_stream_check(stream));
    if (isti_emu_is_capturing(stream))
        return isti_emu_capture_add(stream, (isti_emu_step){ISTI_EMU_STEP_LAUNCH, .launch = *launch});
    IST_TRY(isti_emu_queue_launch(queue_of(stream), launch));
    isti_emu_tally(&isti_emu_of(stream->device)->counters.launches, 1);
    return IST_OK;
}

ist_status isti_emu_stream_record(ist_event *event, ist_stream *stream) {
    IST_TRY(isti_emu_stream_check(stream));
    if (isti_emu_is_capturing(stream))
        return isti_emu_capture_add(stream, (isti_emu_step){ISTI_EMU_STEP_RECORD, .event = event});
    return isti_emu_event_record(event->handle, queue_of(stream));
}

ist_status isti_emu_stream_wait_event(ist_stream *stream, ist_event *event) {
    IST_TRY(isti_emu_stream_check(stream));
    if (event->capture != 0)
        return isti_emu_capture_follow(stream, event);
    return isti_emu_queue_follow(queue_of(stream), event->handle);
}

ist_status isti_emu_stream_wait(ist_stream *stream) {
    IST_TRY(isti_emu_stream_check(stream));
    return isti_emu_queue_finish(queue_of(stream));
}
