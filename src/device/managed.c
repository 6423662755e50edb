#include <isthmus/managed.h>

#include "base/failure.h"
#include "device/backend.h"

ist_status isti_managed_check(ist_device *device, ist_advice advice, ist_side side) {
    if ((unsigned)advice > IST_ADVICE_PREFER_HOST)
        return ist_fail(IST_INVALID_ARGUMENT, "%d is not an ist_advice", (int)advice);
    if ((unsigned)side > IST_SIDE_HOST)
        return ist_fail(IST_INVALID_ARGUMENT, "%d is not an ist_side", (int)side);
    if (device == ist_device_cpu())
        return IST_OK;
    IST_TRY(isti_device_check(device));
    if (!device->backend->migration)
        return ist_fail(IST_UNAVAILABLE, "%s cannot steer managed memory", device->name);
    return device->backend->migration->check(device);
}

/* Gives the device of a managed range, or the CPU for pageable memory. */
static ist_status find_device(const void *start, size_t bytes, ist_device **out) {
    ist_space space = {0};
    IST_TRY(isti_raw_check_range(start, bytes, "managed range", &space));
    if (space.kind != IST_MEMORY_MANAGED && space.kind != IST_MEMORY_HOST)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: %p is %s memory, not managed", space.device->name, start,
                        isti_memory_kind_name(space.kind));
    *out = space.device;
    return IST_OK;
}

ist_status ist_managed_prefetch(const void *start, size_t bytes, ist_side to, ist_stream *stream) {
    if (bytes == 0)
        return IST_OK;
    ISTI_REQUIRE(start);
    ist_device *device = ist_device_cpu();
    IST_TRY(find_device(start, bytes, &device));
    IST_TRY(isti_managed_check(device, IST_ADVICE_NONE, to));
    if (device == ist_device_cpu() || to == IST_SIDE_NONE)
        return IST_OK;
    IST_TRY(isti_stream_resolve(device, stream, &stream));
    IST_TRY(isti_stream_check_not_capturing(stream, "prefetch"));
    return device->backend->migration->prefetch(start, bytes, to, stream);
}

ist_status ist_managed_advise(const void *start, size_t bytes, ist_advice advice, ist_side accessed_by) {
    if (bytes == 0)
        return IST_OK;
    ISTI_REQUIRE(start);
    ist_device *device = ist_device_cpu();
    IST_TRY(find_device(start, bytes, &device));
    IST_TRY(isti_managed_check(device, advice, accessed_by));
    if (device == ist_device_cpu())
        return IST_OK;
    return device->backend->migration->advise(device, start, bytes, advice, accessed_by);
}
