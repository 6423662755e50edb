#include "device/driver_pool.h"

#include "device/backend.h"

static const isti_driver_pool_table *table_of(isti_driver_pool pool) {
    return pool.device->backend->pools;
}

ist_status isti_driver_pool_create(ist_device *device, size_t release_threshold, isti_driver_pool *out) {
    IST_TRY(isti_device_check(device));
    if (!device->backend->pools)
        return ist_fail(IST_UNAVAILABLE, "%s has no driver with stream-ordered pools; use pool(%s)",
                        device->name, device->name);
    out->device = device;
    return table_of(*out)->create(out, release_threshold);
}

void isti_driver_pool_release(isti_driver_pool pool) {
    table_of(pool)->release(pool);
}

ist_status isti_driver_pool_allocate(isti_driver_pool pool, size_t bytes, ist_stream *stream, void **out) {
    IST_TRY(isti_stream_check_not_capturing(stream, "allocate from the driver's pool"));
    return table_of(pool)->allocate(pool, bytes, stream, out);
}

void isti_driver_pool_free(isti_driver_pool pool, void *block, ist_stream *stream) {
    table_of(pool)->free(pool, block, stream);
}

/* A driver rounds what it keeps upwards, so the first round may leave too much. */
ist_status isti_driver_pool_trim(isti_driver_pool pool, size_t keep_bytes) {
    for (int round = 0; round < 2; round++) {
        isti_driver_pool_usage usage;
        IST_TRY(isti_driver_pool_measure(pool, &usage));
        if (usage.reserved_bytes <= usage.used_bytes || usage.reserved_bytes - usage.used_bytes <= keep_bytes)
            break;
        IST_TRY(table_of(pool)->trim(pool, round == 0 ? usage.used_bytes + keep_bytes : 0));
    }
    return IST_OK;
}

ist_status isti_driver_pool_measure(isti_driver_pool pool, isti_driver_pool_usage *out) {
    return table_of(pool)->measure(pool, out);
}
