/* Events: the checks that all back ends share. */
#include "base/checked.h"
#include "base/failure.h"
#include "device/backend.h"
#include "device/raw.h"

#include <stdlib.h>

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
    event->timed = options && options->is_timed;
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
    uint64_t capture = 0;
    IST_TRY(isti_stream_find_capture(stream, &capture));
    IST_TRY(event->device->backend->event_record(event, stream));
    if (event->capture != capture)
        event->capture = capture;
    if (!event->recorded)
        event->recorded = true;
    return IST_OK;
}

static ist_status check_host_can_ask(const ist_event *event) {
    if (event->capture != 0)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: the event was last recorded in a capture, so it never finishes",
                        event->device->name);
    return isti_device_check(event->device);
}

ist_status ist_event_wait(ist_event *event) {
    ISTI_REQUIRE(event);
    IST_TRY(check_host_can_ask(event));
    return event->device->backend->event_wait(event);
}

ist_status ist_event_query(ist_event *event, bool *finished) {
    ISTI_REQUIRE(event);
    ISTI_REQUIRE(finished);
    IST_TRY(check_host_can_ask(event));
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

static ist_status join_capture(ist_stream *stream, ist_event *event) {
    if (stream->device != event->device || stream == &stream->device->default_stream)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: the event was recorded in a capture on %s, which neither a default stream nor "
                        "another device's can join",
                        stream->device->name, event->device->name);
    isti_stream_begin_entry(stream);
    ist_status status = stream->device->backend->stream_wait_event(stream, event);
    isti_stream_end_entry(stream);
    return status;
}

ist_status ist_stream_wait_event(ist_stream *stream, ist_event *event) {
    ISTI_REQUIRE(event);
    ist_device *device = stream ? stream->device : event->device;
    IST_TRY(isti_device_check(device));
    if (device->backend != event->device->backend)
        return ist_event_wait(event);
    uint64_t capture = 0;
    IST_TRY(isti_stream_resolve(device, stream, &stream));
    IST_TRY(isti_stream_find_capture(stream, &capture));
    if (capture == event->capture)
        return device->backend->stream_wait_event(stream, event);
    if (capture == 0)
        return join_capture(stream, event);
    if (!event->recorded)
        return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT,
                    "%s: a capturing stream cannot wait for an event that was recorded outside its capture",
                    device->name);
}
