/* A stream, as the layers above may see it. Only device/ writes to one. */
#ifndef ISTI_DEVICE_STREAM_H
#define ISTI_DEVICE_STREAM_H

#include "device/timeline.h"

struct ist_stream {
    ist_device *device;
    uint64_t id; /* names it for the life of the process, unlike its address; never 0 */
    void *handle;
    isti_timeline *timeline; /* null on the CPU, which has no queued work */
    /* It may be capturing, or stand for another stream on each thread. While this is false, there is no need
     * to call isti_stream_resolve or isti_stream_find_capture. */
    _Atomic bool is_watched;
    bool is_borrowed;
    bool is_per_thread;                            /* it only stands for each thread's twin */
    _Atomic uint64_t entries_begun, entries_ended; /* into captures */
    struct ist_graph *graph; /* of the capture that ist_stream_begin_capture began here */
    void *relay;             /* on hip, a stream of the library's that records the events of a borrowed one */
};

/* Gives the stream that `stream` stands for: for null, the device's default one; for the per-thread handle,
 * this thread's twin, which lasts until the thread exits. It refuses a stream of another device. */
ist_status isti_stream_resolve(ist_device *device, ist_stream *stream, ist_stream **out);

/* False if recording an event on the stream now would join a capture, or ruin one. */
bool isti_stream_can_record(ist_stream *stream);

#endif
