/* Streams and events: the checks that all back ends share. */
#include "base/checked.h"
#include "base/failure.h"
#include "device/backend.h"
#include "device/raw.h"

#include <stdlib.h>

uint64_t isti_stream_new_id(void) {
    static _Atomic uint64_t latest = ISTI_FIRST_STREAM_ID;
    return ++latest;
}

bool isti_stream_can_record(ist_stream *stream) {
    (void)stream;
    return true;
}

ist_status isti_stream_resolve(ist_device *device, ist_stream *stream, ist_stream **out) {
    *out = stream ? stream : &device->default_stream;
    if ((*out)->device != device)
        return ist_fail(IST_INVALID_ARGUMENT, "the stream belongs to %s, but the work is for %s",
                        (*out)->device->name, device->name);
    return IST_OK;
}

static ist_status add_timeline(ist_stream *stream) {
    if (stream->device == ist_device_cpu())
        return IST_OK;
    stream->timeline = isti_new(1, sizeof *stream->timeline, "a stream");
    if (!stream->timeline)
        return IST_OUT_OF_MEMORY;
    isti_timeline_init(stream->timeline, stream, false);
    return IST_OK;
}

ist_status ist_stream_create(ist_device *device, ist_stream **out) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(out);
    IST_TRY(isti_device_check(device));
    ist_stream *stream = isti_new(1, sizeof *stream, "a stream");
    if (!stream)
        return IST_OUT_OF_MEMORY;
    stream->device = device;
    stream->id = isti_stream_new_id();
    ist_status status = add_timeline(stream);
    if (status == IST_OK)
        status = device->backend->stream_create(stream);
    if (status == IST_OK) {
        *out = stream;
        return IST_OK;
    }
    isti_timeline_release(stream->timeline);
    free(stream);
    return status;
}

ist_stream *ist_stream_default(ist_device *device) {
    return device ? &device->default_stream : NULL;
}

void ist_stream_release(ist_stream *stream) {
    if (!stream || stream == &stream->device->default_stream)
        return;
    if (stream->timeline)
        isti_timeline_close(stream->timeline);
    if (!isti_device_is_gone(stream->device))
        stream->device->backend->stream_release(stream);
    free(stream);
}

ist_device *ist_stream_device(const ist_stream *stream) {
    return stream ? stream->device : NULL;
}

ist_status ist_stream_wait(ist_stream *stream) {
    ISTI_REQUIRE(stream);
    IST_TRY(isti_device_check(stream->device));
    if (!stream->timeline)
        return IST_OK;
    uint64_t tick = isti_timeline_begin_wait(stream->timeline);
    IST_TRY(stream->device->backend->stream_wait(stream));
    isti_timeline_end_wait(stream->timeline, tick);
    return IST_OK;
}

ist_status ist_stream_wait_event(ist_stream *stream, ist_event *event) {
    ISTI_REQUIRE(event);
    if (!stream)
        stream = &event->device->default_stream;
    IST_TRY(isti_device_check(stream->device));
    if (stream->device->backend != event->device->backend)
        return ist_event_wait(event);
    return stream->device->backend->stream_wait_event(stream, event);
}

ist_status ist_event_create(ist_device *device, const ist_event_options *options, ist_event **out) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(out);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_event_options));
    IST_TRY(isti_device_check(device));
    ist_event *event = isti_new(1, sizeof *event, "an event");
    if (!event)
        return IST_OUT_OF_MEMORY;
    event->device = device;
    event->timed = options && options->timed;
    ist_status status = device->backend->event_create(event);
    if (status == IST_OK)
        *out = event;
    else
        free(event);
    return status;
}

void ist_event_release(ist_event *event) {
    if (event && !isti_device_is_gone(event->device))
        event->device->backend->event_release(event);
    free(event);
}

ist_status ist_event_record(ist_event *event, ist_stream *stream) {
    ISTI_REQUIRE(event);
    IST_TRY(isti_stream_resolve(event->device, stream, &stream));
    IST_TRY(isti_device_check(event->device));
    IST_TRY(event->device->backend->event_record(event, stream));
    if (!event->recorded)
        event->recorded = true;
    return IST_OK;
}

ist_status ist_event_wait(ist_event *event) {
    ISTI_REQUIRE(event);
    IST_TRY(isti_device_check(event->device));
    return event->device->backend->event_wait(event);
}

ist_status ist_event_query(ist_event *event, bool *finished) {
    ISTI_REQUIRE(event);
    ISTI_REQUIRE(finished);
    IST_TRY(isti_device_check(event->device));
    return event->device->backend->event_query(event, finished);
}

ist_status ist_event_elapsed(ist_event *start, ist_event *end, double *seconds) {
    ISTI_REQUIRE(start);
    ISTI_REQUIRE(end);
    ISTI_REQUIRE(seconds);
    if (start->device != end->device)
        return ist_fail(IST_INVALID_ARGUMENT, "cannot time from an event of %s to one of %s",
                        start->device->name, end->device->name);
    if (!start->timed || !end->timed)
        return ist_fail(IST_INVALID_ARGUMENT, "the %s event was created without the option 'timed'",
                        start->timed ? "end" : "start");
    if (!start->recorded || !end->recorded)
        return ist_fail(IST_INVALID_ARGUMENT, "the %s event was never recorded",
                        start->recorded ? "end" : "start");
    IST_TRY(ist_event_wait(start));
    IST_TRY(ist_event_wait(end));
    return start->device->backend->event_elapsed(start, end, seconds);
}
