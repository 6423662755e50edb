/* CUDA's devices, and making calls in their primary contexts. */
#ifndef ISTI_DEVICE_BACKENDS_CUDA_CONTEXT_H
#define ISTI_DEVICE_BACKENDS_CUDA_CONTEXT_H

#include "device/backend.h"
#include "device/backends/cuda_driver.h"

typedef struct isti_cuda_device {
    ist_device base;
    int handle;
    size_t memory_bytes;
    bool reads_pageable_memory;   /* directly, so that an upload may return before its source is read */
    _Atomic(cu_context) context;  /* retained on first use and never released, which would reset it */
    _Atomic cu_result ruined_by;  /* the first sticky error */
    _Atomic size_t managed_bytes; /* held now */
} isti_cuda_device;

static inline isti_cuda_device *isti_cuda_device_of(ist_device *device) {
    return (isti_cuda_device *)device;
}

/* The back end's `count`, `open` and `is_gone`. */
ist_status isti_cuda_count(uint32_t *count);
ist_status isti_cuda_open(uint32_t ordinal, ist_device **out);
bool isti_cuda_is_gone(void);

/* Null if there is no such device, or the driver has not been started. It starts nothing. */
ist_device *isti_cuda_started_device(int ordinal);

/* Whether a yes-or-no attribute of the device is yes. One that the driver does not know is no. */
bool isti_cuda_has(ist_device *device, cu_enum attribute);

/* The time for which a device's context is current on this thread. */
typedef struct isti_cuda_scope {
    isti_cuda_device *device;
    bool pushed, relaxed;
    cu_enum capture_mode; /* the caller's, if relaxed */
} isti_cuda_scope;

/* Fails at once on a ruined device. After a failure there is no scope to leave. Within the scope the thread's
 * capture mode is relaxed: otherwise most calls would fail, and ruin a capture that anyone has begun. */
ist_status isti_cuda_enter(ist_device *device, isti_cuda_scope *scope);

/* The same without the cost of relaxing, for calls that only queue work. */
ist_status isti_cuda_enter_to_queue(ist_device *device, isti_cuda_scope *scope);

/* Restores the caller's context, and reports `result` as "DEVICE: cannot ACTION: reason". */
ist_status isti_cuda_leave(isti_cuda_scope scope, cu_result result, const char *action, ...)
    __attribute__((format(printf, 3, 4)));

/* The same two for releases, which leave the message alone. */
bool isti_cuda_enter_quietly(ist_device *device, isti_cuda_scope *scope);
void isti_cuda_leave_quietly(isti_cuda_scope scope, cu_result result);

/* Quiet, and without relaxing: for a question that a capture allows. */
bool isti_cuda_enter_to_ask(ist_device *device, isti_cuda_scope *scope);

#endif
