/* NVRTC, NVIDIA's compiler as a library. It needs neither a driver nor a GPU. */
#ifndef ISTI_DEVICE_BACKENDS_NVRTC_H
#define ISTI_DEVICE_BACKENDS_NVRTC_H

#include <isthmus/device.h>

#include "base/text.h"
#include "device/backends/nvrtc_api.h"

#include <limits.h>

typedef struct isti_nvrtc_target {
    uint32_t architecture; /* as in 90 */
    int driver_major;      /* the driver loads no code of a later major version of CUDA; 0 if there is none */
} isti_nvrtc_target;

/* For a device of the CUDA back end. */
ist_status isti_nvrtc_target_of(ist_device *device, isti_nvrtc_target *out);

typedef struct isti_nvrtc {
    isti_nvrtc_functions functions;
    int major, minor;
    char path[PATH_MAX];
} isti_nvrtc;

/* Finds the newest NVRTC that serves the target. It is never closed, so finding it again is cheap. */
ist_status isti_nvrtc_open(isti_nvrtc_target target, isti_nvrtc *out);

typedef struct isti_nvrtc_job {
    const char *path, *source;
    const char *const *options;
    size_t option_count;
    const char *const *expressions; /* that name kernels */
    size_t expression_count;
} isti_nvrtc_job;

/* Adds to the three texts; `symbols` gets that of each expression, with its terminator. If NVRTC rejects the
 * source, the status is IST_BAD_DATA. After any failure the log may say more than the message. */
ist_status isti_nvrtc_compile(const isti_nvrtc *nvrtc, const isti_nvrtc_job *job, isti_text *cubin,
                              isti_text *symbols, isti_text *log);

#endif
