#include <isthmus/copy.h>

#include "base/checked.h"
#include "base/failure.h"
#include "device/raw.h"
#include "transfer/traffic.h"

#include <stdlib.h>
#include <string.h>

enum {
    RELAY_BYTES = 8 << 20
};

static bool host_owns(ist_space space) {
    return space.kind == IST_MEMORY_HOST || space.kind == IST_MEMORY_PINNED;
}

static bool can_queue(ist_space space, const ist_stream *stream) {
    return space.kind == IST_MEMORY_HOST || space.device == ist_stream_device(stream);
}

static ist_status check_range(const char *call, const void *start, size_t bytes) {
    if (bytes > PTRDIFF_MAX || bytes > UINTPTR_MAX - (uintptr_t)start)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: %zu bytes from %p pass the end of memory", call, bytes,
                        start);
    return IST_OK;
}

static ist_status check_stream(const char *call, ist_space from, ist_space to, const ist_stream *stream) {
    ist_device *device = ist_stream_device(stream);
    if (device == from.device || device == to.device || (host_owns(from) && host_owns(to)))
        return IST_OK;
    ist_space named = host_owns(to) ? from : to;
    return ist_fail(IST_INVALID_ARGUMENT, "%s: a stream of %s cannot work on %s memory of %s", call,
                    ist_device_name(device), isti_memory_kind_name(named.kind),
                    ist_device_name(named.device));
}

static ist_status copy_and_wait(const void *source, size_t bytes, ist_device *device, void *destination) {
    ist_stream *stream = ist_stream_default(device);
    IST_TRY(isti_traffic_copy(source, bytes, stream, destination));
    return ist_stream_wait(stream);
}

static ist_status relay_through_host(const char *source, ist_device *from, size_t bytes, ist_device *to,
                                     char *destination) {
    void *relay = isti_new(isti_min(bytes, RELAY_BYTES), 1, "a copy between two devices");
    ist_status status = relay ? IST_OK : IST_OUT_OF_MEMORY;
    for (size_t done = 0; status == IST_OK && done < bytes; done += RELAY_BYTES) {
        size_t part = isti_min(bytes - done, RELAY_BYTES);
        status = copy_and_wait(source + done, part, from, relay);
        if (status == IST_OK)
            status = copy_and_wait(relay, part, to, destination + done);
    }
    free(relay);
    return status;
}

/* For a copy that one stream cannot do alone. To a device, another's pinned or managed memory is the host's.
 */
static ist_status copy_now(const void *source, ist_space from, size_t bytes, ist_space to,
                           void *destination) {
    bool from_device = from.kind == IST_MEMORY_DEVICE;
    bool to_device = to.kind == IST_MEMORY_DEVICE;
    if (from_device && to_device && isti_are_peers(from.device, to.device))
        return isti_raw_copy_between_peers(source, from.device, bytes, to.device, destination);
    if (from_device && to_device)
        return relay_through_host(source, from.device, bytes, to.device, destination);
    if (from_device || to_device)
        return copy_and_wait(source, bytes, from_device ? from.device : to.device, destination);
    memcpy(destination, source, bytes);
    return IST_OK;
}

ist_status ist_copy(const void *source, size_t bytes, ist_stream *stream, void *destination) {
    if (bytes == 0)
        return IST_OK;
    ISTI_REQUIRE(source);
    ISTI_REQUIRE(destination);
    IST_TRY(check_range(__func__, source, bytes));
    IST_TRY(check_range(__func__, destination, bytes));
    if ((uintptr_t)source - (uintptr_t)destination < bytes ||
        (uintptr_t)destination - (uintptr_t)source < bytes)
        return ist_fail(IST_INVALID_ARGUMENT, "ist_copy: the %zu bytes at %p and at %p overlap", bytes,
                        source, destination);
    ist_space from = {0}, to = {0};
    IST_TRY(isti_raw_check_range(source, bytes, "copy's source", &from));
    IST_TRY(isti_raw_check_range(destination, bytes, "copy's destination", &to));
    if (from.kind == IST_MEMORY_HOST && to.kind == IST_MEMORY_HOST)
        return copy_now(source, from, bytes, to, destination);
    if (!stream)
        stream = ist_stream_default(to.kind == IST_MEMORY_HOST ? from.device : to.device);
    IST_TRY(check_stream(__func__, from, to, stream));
    if (can_queue(from, stream) && can_queue(to, stream))
        return isti_traffic_copy(source, bytes, stream, destination);
    IST_TRY(ist_stream_wait(stream));
    return copy_now(source, from, bytes, to, destination);
}

ist_status ist_fill(uint8_t value, size_t bytes, ist_stream *stream, void *destination) {
    if (bytes == 0)
        return IST_OK;
    ISTI_REQUIRE(destination);
    IST_TRY(check_range(__func__, destination, bytes));
    ist_space to = {0};
    IST_TRY(isti_raw_check_range(destination, bytes, "fill's destination", &to));
    if (to.kind != IST_MEMORY_HOST) {
        if (!stream)
            stream = ist_stream_default(to.device);
        IST_TRY(check_stream(__func__, to, to, stream));
        if (can_queue(to, stream))
            return isti_raw_fill(value, bytes, stream, destination);
        IST_TRY(ist_stream_wait(stream));
    }
    memset(destination, value, bytes);
    return IST_OK;
}
