/* A stream-ordered pool of device memory that the driver runs. Every call is thread-safe. The device is not
 * gone, except in the first. */
#ifndef ISTI_DEVICE_DRIVER_POOL_H
#define ISTI_DEVICE_DRIVER_POOL_H

#include <isthmus/stream.h>

typedef struct isti_driver_pool {
    ist_device *device;
    void *handle;
} isti_driver_pool;

typedef struct isti_driver_pool_usage {
    uint64_t used_bytes, reserved_bytes, peak_reserved_bytes;
} isti_driver_pool_usage;

/* Above a total of `release_threshold`, the driver takes unused memory back by itself. */
ist_status isti_driver_pool_create(ist_device *device, size_t release_threshold, isti_driver_pool *out);

/* Every block has been freed. */
void isti_driver_pool_release(isti_driver_pool pool);

/* The block is aligned like a raw one, and exists in the order of `stream`, which is resolved. */
ist_status isti_driver_pool_allocate(isti_driver_pool pool, size_t bytes, ist_stream *stream, void **out);

/* isti_stream_can_record holds for the stream. Null means that no queued work uses the block. */
void isti_driver_pool_free(isti_driver_pool pool, void *block, ist_stream *stream);

/* Gives back unused memory until at most `keep_bytes` are left that could be. Frees that the host has not
 * waited for may count as in use. */
ist_status isti_driver_pool_trim(isti_driver_pool pool, size_t keep_bytes);

ist_status isti_driver_pool_measure(isti_driver_pool pool, isti_driver_pool_usage *out);

#endif
