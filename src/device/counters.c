/* What each device holds and moves. */
#include <isthmus/counters.h>

#include "base/failure.h"
#include "device/backend.h"

void isti_device_note_held(ist_device *device, int64_t bytes) {
    atomic_fetch_add_explicit(&device->held_bytes, (uint64_t)bytes, memory_order_relaxed);
}

void isti_device_note_copy(const isti_copy *copy, ist_stream *stream) {
    bool goes_up = isti_memory_is_on_device(copy->destination_kind);
    if (goes_up == isti_memory_is_on_device(copy->source_kind) ||
        (stream->is_watched && !isti_stream_can_record(stream)))
        return;
    isti_traffic *traffic = goes_up ? &stream->device->uploads : &stream->device->downloads;
    atomic_fetch_add_explicit(&traffic->copies, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&traffic->bytes, copy->bytes, memory_order_relaxed);
}

ist_status ist_device_read_counters(ist_device *device, ist_device_counters *out) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(out);
    *out = (ist_device_counters){device->held_bytes,       device->uploads.copies,  device->uploads.bytes,
                                 device->downloads.copies, device->downloads.bytes, device->from_peers.copies,
                                 device->from_peers.bytes};
    return IST_OK;
}
