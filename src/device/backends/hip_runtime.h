/* Opening AMD's runtime, and giving it the form of CUDA's driver. */
#ifndef ISTI_DEVICE_BACKENDS_HIP_RUNTIME_H
#define ISTI_DEVICE_BACKENDS_HIP_RUNTIME_H

#include <isthmus/status.h>

#include "device/backends/hip_api.h"

#include <limits.h>

#define ISTI_HIP_ARCHITECTURE_BYTES 256

typedef struct isti_hip_runtime {
    ISTI_HIP_FUNCTIONS(ISTI_HIP_MEMBER)
    cu_result (*get_properties)(hip_properties *properties, int device);
    isti_cuda_functions as_cuda; /* those that the shared code calls */
    void *library;
    char path[PATH_MAX];
    int version, major;
} isti_hip_runtime;

/* Filled in by isti_hip_open. */
extern isti_hip_runtime isti_hip;

/* Finds the runtime and its functions, which needs no GPU. Call it once. The runtime is never closed. */
ist_status isti_hip_open(void);

/* Sets the message to what `result` means, and gives the status that fits it. */
ist_status isti_hip_fail(cu_result result);

/* False for pageable memory. */
bool isti_hip_find_pointer(const void *pointer, hip_pointer *out);

/* Such as "gfx90a:sramecc+:xnack-", or empty. */
void isti_hip_read_architecture(int device, char out[ISTI_HIP_ARCHITECTURE_BYTES]);

#endif
