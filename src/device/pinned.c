/* Registering the user's memory. The ledger lists it, and so decides a race between overlapping requests. */
#include <isthmus/pinned.h>

#include "base/failure.h"
#include "device/backend.h"
#include "device/ledger.h"

#include <sys/mman.h>
#include <unistd.h>

static ist_status check_is_pageable(const ist_device *device, const char *start, size_t bytes) {
    uintptr_t first = (uintptr_t)start, offset = first % (uintptr_t)sysconf(_SC_PAGESIZE);
    if (bytes == 0)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: cannot register 0 bytes", device->name);
    ist_space space = ist_space_of(start);
    if (space.kind != IST_MEMORY_HOST)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: cannot register %zu bytes at %p: that is %s memory of %s already", device->name,
                        bytes, (const void *)start, isti_memory_kind_name(space.kind), space.device->name);
    /* msync only tells whether there is a hole. */
    if (bytes > PTRDIFF_MAX || bytes > UINTPTR_MAX - first ||
        msync((void *)(first - offset), offset + bytes, MS_ASYNC) != 0)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: cannot register %zu bytes at %p: not all of them are mapped", device->name,
                        bytes, (const void *)start);
    return IST_OK;
}

ist_status ist_pinned_register(ist_device *device, void *start, size_t bytes,
                               const ist_pinned_register_options *options) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(start);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_pinned_register_options));
    IST_TRY(isti_device_check(device));
    IST_TRY(check_is_pageable(device, start, bytes));
    if (device == ist_device_cpu())
        return IST_OK;
    if (!device->backend->pinning || !device->backend->pinning->pin)
        return ist_fail(IST_UNAVAILABLE, "%s cannot register host memory", device->name);
    isti_block other;
    IST_TRY(isti_ledger_claim((isti_block){start, bytes, {device, IST_MEMORY_PINNED}, true}, &other));
    if (other.start)
        return ist_fail(
            IST_INVALID_ARGUMENT,
            "%s: cannot register %zu bytes at %p: they overlap %zu bytes of %s memory of %s at %p",
            device->name, bytes, start, other.bytes, isti_memory_kind_name(other.space.kind),
            other.space.device->name, (void *)other.start);
    ist_status status = device->backend->pinning->pin(device, start, bytes, options && options->is_read_only);
    if (status != IST_OK)
        isti_ledger_remove(start);
    return status;
}

ist_status ist_pinned_unregister(ist_device *device, void *start, ist_stream *stream) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(start);
    if (device == ist_device_cpu())
        return IST_OK;
    isti_block block = isti_ledger_find(start);
    if (!block.is_registered || block.space.device != device)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: %p is not in a range that ist_pinned_register gave it",
                        device->name, start);
    if (block.start != start)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: %p is %td bytes into a registered range, not its start",
                        device->name, start, (char *)start - block.start);
    if (!isti_device_is_gone(device)) {
        IST_TRY(isti_stream_resolve(device, stream, &stream));
        /* After a device's failure nothing runs there any more, and the memory must be the host's again. */
        ist_status status = ist_stream_wait(stream);
        if (status != IST_OK && status != IST_DEVICE_ERROR)
            return status;
        device->backend->pinning->unpin(device, start);
    }
    isti_ledger_remove(start);
    return IST_OK;
}
