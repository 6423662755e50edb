/* Knowing which streams are capturing, with no driver call for those that cannot be. */
#include "device/capture.h"

#include <isthmus/graph.h>

#include "device/backend.h"
#include "device/raw.h"

/* Orders the setting and clearing of `is_watched`. */
static pthread_mutex_t watch_lock = PTHREAD_MUTEX_INITIALIZER;

/* An answer that was overtaken by an entry into a capture does not count. */
static void stop_watching(ist_stream *stream, uint64_t entries_ended) {
    pthread_mutex_lock(&watch_lock);
    if (stream->entries_begun == entries_ended)
        stream->is_watched = false;
    pthread_mutex_unlock(&watch_lock);
}

static isti_capture_state ask(ist_stream *stream, uint64_t *capture) {
    const isti_graph_table *graphs = stream->device->backend->graphs;
    if (!graphs || isti_device_is_gone(stream->device))
        return ISTI_CAPTURE_NONE;
    uint64_t entries_ended = stream->entries_ended;
    isti_capture_state state = graphs->find(stream, capture);
    if (state == ISTI_CAPTURE_NONE && stream->is_watched && !stream->is_borrowed)
        stop_watching(stream, entries_ended);
    return state;
}

static isti_capture_state state_of(ist_stream *stream) {
    uint64_t capture = 0;
    bool may_be_affected = stream->is_watched || stream == &stream->device->default_stream;
    return may_be_affected ? ask(stream, &capture) : ISTI_CAPTURE_NONE;
}

ist_status isti_stream_find_capture(ist_stream *stream, uint64_t *capture) {
    *capture = 0;
    if (!stream->is_watched || ask(stream, capture) != ISTI_CAPTURE_BROKEN)
        return IST_OK;
    if (stream->timeline->is_eager)
        *capture = isti_stream_new_id();
    IST_TRY(isti_device_check(stream->device)); /* a driver that has just shut down cannot describe it */
    return ist_fail(IST_INVALID_ARGUMENT,
                    "%s: the stream's capture was ruined by an earlier call, or the driver is too old to "
                    "describe it, or the device supports no graphs",
                    stream->device->name);
}

bool isti_stream_can_record(ist_stream *stream) {
    uint64_t entries_ended = stream->entries_ended;
    return stream->entries_begun == entries_ended && state_of(stream) == ISTI_CAPTURE_NONE;
}

bool ist_stream_is_capturing(ist_stream *stream) {
    return stream && stream->is_watched && isti_stream_resolve(stream->device, stream, &stream) == IST_OK &&
           !isti_stream_can_record(stream);
}

ist_status isti_stream_check_not_capturing(ist_stream *stream, const char *action) {
    isti_capture_state state = state_of(stream);
    if (state == ISTI_CAPTURE_NONE)
        return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT, "%s: cannot %s while %s", stream->device->name, action,
                    state == ISTI_CAPTURE_NEARBY ? "a stream that the default one waits for is capturing"
                                                 : "the stream is capturing");
}

/* The first seal covers the stream's work while other threads may still record events on it. The second waits
 * for any thread that is doing so, whose event could otherwise land in the capture. */
void isti_stream_begin_entry(ist_stream *stream) {
    isti_timeline_seal(stream->timeline);
    pthread_mutex_lock(&watch_lock);
    stream->entries_begun++;
    stream->is_watched = true;
    pthread_mutex_unlock(&watch_lock);
    isti_timeline_seal(stream->timeline);
}

void isti_stream_end_entry(ist_stream *stream) {
    stream->entries_ended++;
}
