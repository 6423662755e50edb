/* The entries of a back end's table that cuda and hip share. */
#ifndef ISTI_DEVICE_BACKENDS_GPU_H
#define ISTI_DEVICE_BACKENDS_GPU_H

#include "device/backends/gpu_context.h"

extern const isti_pinning_table isti_gpu_pinning;
extern const isti_migration_table isti_gpu_migration;

/* These leave out what only one vendor tells, or tells in its own way. */
ist_status isti_gpu_describe(ist_device *device, ist_device_info *info);
ist_status isti_gpu_read_properties(ist_device *device, ist_device_properties *out);

/* Only those of blocks, grids and multiprocessors. */
void isti_gpu_read_limits(ist_device *device, ist_device_properties *out);

ist_status isti_gpu_allocate(ist_space space, isti_pinning pinning, size_t bytes, void **out);
void isti_gpu_free(ist_space space, void *block, size_t bytes);
ist_status isti_gpu_copy(const isti_copy *copy, ist_stream *stream);
ist_status isti_gpu_copy_from_peer(const isti_copy *copy, ist_device *source, ist_stream *stream);
ist_status isti_gpu_fill(uint8_t value, size_t bytes, ist_stream *stream, void *destination);

ist_status isti_gpu_stream_create(ist_stream *stream);
void isti_gpu_stream_release(ist_stream *stream);
ist_status isti_gpu_stream_wait(ist_stream *stream);
ist_status isti_gpu_stream_wait_event(ist_stream *stream, ist_event *event);

ist_status isti_gpu_event_create(ist_event *event);
void isti_gpu_event_release(ist_event *event);
ist_status isti_gpu_event_record(ist_event *event, ist_stream *stream);
ist_status isti_gpu_event_wait(ist_event *event);
ist_status isti_gpu_event_query(ist_event *event, bool *finished);
ist_status isti_gpu_event_elapsed(ist_event *start, ist_event *end, double *seconds);

ist_status isti_gpu_load(const isti_load *load);
ist_status isti_gpu_launch(const isti_launch *launch, ist_stream *stream);

/* Those that neither has a reason to replace. */
#define ISTI_GPU_ENTRIES                                                                                     \
    .allocate = isti_gpu_allocate, .free = isti_gpu_free, .copy = isti_gpu_copy,                             \
    .copy_from_peer = isti_gpu_copy_from_peer, .fill = isti_gpu_fill,                                        \
    .per_thread_handle = ISTI_CU_STREAM_PER_THREAD, .stream_wait = isti_gpu_stream_wait,                     \
    .stream_wait_event = isti_gpu_stream_wait_event, .event_create = isti_gpu_event_create,                  \
    .event_release = isti_gpu_event_release, .event_wait = isti_gpu_event_wait,                              \
    .event_query = isti_gpu_event_query, .event_elapsed = isti_gpu_event_elapsed,                            \
    .pinning = &isti_gpu_pinning, .migration = &isti_gpu_migration

/* isti_gpu_leave for any allocation of device memory. A failure says how much is free. */
ist_status isti_gpu_leave_allocation(isti_gpu_scope scope, cu_result result, size_t bytes);

static inline cu_address isti_gpu_address(const void *pointer) {
    return (cu_address)(uintptr_t)pointer;
}

#endif
