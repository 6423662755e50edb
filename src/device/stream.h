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
};

/* Gives the stream that `stream` stands for: for null, the device's default one. It refuses a stream of
 * another device. */
ist_status isti_stream_resolve(ist_device *device, ist_stream *stream, ist_stream **out);

/* False if recording an event on the stream now would join a capture, or ruin one. */
bool isti_stream_can_record(ist_stream *stream);

#endif
