/* The devices of cuda and hip, and making calls in their contexts. HIP's interface follows CUDA's, so the
 * code that they share is written in CUDA's terms, and hip_runtime.c translates where the two differ. */
#ifndef ISTI_DEVICE_BACKENDS_GPU_CONTEXT_H
#define ISTI_DEVICE_BACKENDS_GPU_CONTEXT_H

#include "base/failure.h"
#include "base/process.h"
#include "device/backend.h"
#include "device/backends/cuda_api.h"

typedef struct isti_gpu_driver {
    const isti_backend *backend;
    const isti_cuda_functions *calls; /* which `open` fills in */
    void *default_stream;
    bool stages_uploads; /* unless a GPU reads pageable memory directly */
    ist_status (*open)(void);
    /* Sets the message to what `result` means, and gives the status that fits it. */
    ist_status (*fail)(cu_result result);

    isti_failure failure; /* why it did not start */
    isti_fork_guard fork_guard;
    struct isti_gpu_device *devices;
    _Atomic int device_count; /* set last */
} isti_gpu_driver;

typedef struct isti_gpu_device {
    ist_device base;
    const isti_gpu_driver *driver;
    int handle;
    size_t memory_bytes;
    bool stages_uploads;          /* so that a pageable source has been read when an upload returns */
    _Atomic(cu_context) context;  /* retained on first use and never released, which would reset it */
    _Atomic cu_result ruined_by;  /* the first sticky error */
    _Atomic size_t managed_bytes; /* held now */
    _Atomic uint64_t asked_peers; /* a bit for each whose memory it has asked for access to */
} isti_gpu_device;

static inline isti_gpu_device *isti_gpu_device_of(ist_device *device) {
    return (isti_gpu_device *)device;
}

/* Call it once, before the others. */
void isti_gpu_start(isti_gpu_driver *driver);

/* The back end's `count`, `open` and `is_gone`. */
ist_status isti_gpu_count(const isti_gpu_driver *driver, uint32_t *count);
ist_status isti_gpu_open(const isti_gpu_driver *driver, uint32_t ordinal, ist_device **out);
bool isti_gpu_is_gone(const isti_gpu_driver *driver);

/* Null if there is no such device, or the driver has not been started. It starts nothing. */
ist_device *isti_gpu_started_device(const isti_gpu_driver *driver, int ordinal);

/* IST_ABSENT if the driver does not know the attribute. */
int64_t isti_gpu_attribute(ist_device *base, cu_enum attribute);

#define ISTI_GPU_ATTRIBUTE(device, name) isti_gpu_attribute(device, ISTI_CU_DEVICE_ATTRIBUTE_##name)

/* Whether a yes-or-no attribute of the device is yes. One that the driver does not know is no. */
bool isti_gpu_has(ist_device *device, cu_enum attribute);

/* The time for which a device's context is current on this thread. */
typedef struct isti_gpu_scope {
    isti_gpu_device *device;
    const isti_cuda_functions *calls;
    isti_stay *stay;
    bool pushed, relaxed;
    cu_enum capture_mode; /* the caller's, if relaxed */
} isti_gpu_scope;

/* Fails at once on a ruined device, or during the exit. After a failure there is no scope to leave. Within
 * the scope the thread's capture mode is relaxed: otherwise most calls would fail, and ruin a capture that
 * anyone has begun. */
ist_status isti_gpu_enter(ist_device *device, isti_gpu_scope *scope);

/* The same without the cost of relaxing, for calls that only queue work. */
ist_status isti_gpu_enter_to_queue(ist_device *device, isti_gpu_scope *scope);

/* Restores the caller's context, and reports `result` as "DEVICE: cannot ACTION: reason". */
ist_status isti_gpu_leave(isti_gpu_scope scope, cu_result result, const char *action, ...)
    __attribute__((format(printf, 3, 4)));

/* The same two for releases, which leave the message alone. */
bool isti_gpu_enter_quietly(ist_device *device, isti_gpu_scope *scope);
void isti_gpu_leave_quietly(isti_gpu_scope scope, cu_result result);

/* Quiet, and without relaxing: for a question that a capture allows. */
bool isti_gpu_enter_to_ask(ist_device *device, isti_gpu_scope *scope);

#endif
