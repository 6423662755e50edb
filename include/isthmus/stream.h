/* Streams order a device's work, and events order streams.
 *
 * Work on one stream runs in order. Two streams are unordered, the default stream included, until one waits
 * for an event of the other. A failure of queued work surfaces at the next wait. The CPU does all work
 * before the call that queues it returns. */
#ifndef ISTHMUS_STREAM_H
#define ISTHMUS_STREAM_H

#include <isthmus/device.h>

typedef struct ist_stream ist_stream;
typedef struct ist_event ist_event;

IST_API ist_status ist_stream_create(ist_device *device, ist_stream **out);

/* The device's default stream: on CUDA, the legacy one. Calls that know their device from another argument
 * take null to mean this stream. Releasing it does nothing. */
IST_API ist_stream *ist_stream_default(ist_device *device);

typedef struct ist_stream_borrow_options {
    /* A promise that the owner keeps the handle alive until the wrapper is released. The library may then use
     * it at any time, which spares memory resources an event at each free. */
    bool outlives_wrapper;
    uint64_t reserved[3];
} ist_stream_borrow_options;

/* Wraps a stream that someone else owns, such as a cudaStream_t of the device's primary context. Without the
 * promise the handle is used only within calls that are given the wrapper, and not by its release.
 * As in CUDA, the handles 0 and 1 give the default stream, and 2 stands for a different stream on each
 * thread. */
IST_API ist_status ist_stream_borrow(ist_device *device, void *handle,
                                     const ist_stream_borrow_options *options, ist_stream **out);

/* The back end's own handle: a CUstream or cudaStream_t on CUDA, null on the CPU. A stream that is not
 * borrowed may enter a capture only through this library. */
IST_API void *ist_stream_handle(const ist_stream *stream);

/* Does not block: queued work still runs. Null is ignored. */
IST_API void ist_stream_release(ist_stream *stream);

IST_API ist_device *ist_stream_device(const ist_stream *stream);

/* Blocks until the work queued so far has finished. */
IST_API ist_status ist_stream_wait(ist_stream *stream);

/* Holds back the stream's later work until the event's latest recording has finished. Does not block, unless
 * the event belongs to another back end. */
IST_API ist_status ist_stream_wait_event(ist_stream *stream, ist_event *event);

typedef struct ist_event_options {
    bool is_timed; /* ist_event_elapsed may be used; recording costs more */
    uint64_t reserved[3];
} ist_event_options;

/* An event that was never recorded counts as finished. */
IST_API ist_status ist_event_create(ist_device *device, const ist_event_options *options, ist_event **out);

/* Does not block, and waits that were queued still hold. Null is ignored. */
IST_API void ist_event_release(ist_event *event);

/* Marks the work queued so far on `stream`, which must belong to the event's device. */
IST_API ist_status ist_event_record(ist_event *event, ist_stream *stream);

/* Blocks until the marked work has finished. */
IST_API ist_status ist_event_wait(ist_event *event);

/* Tells, without blocking, whether the marked work has finished. */
IST_API ist_status ist_event_query(ist_event *event, bool *finished);

/* Waits for two timed events of one device, and gives the seconds from the first to the second. */
IST_API ist_status ist_event_elapsed(ist_event *start, ist_event *end, double *seconds);

#endif
