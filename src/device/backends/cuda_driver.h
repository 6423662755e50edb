/* Opening NVIDIA's driver, and putting its errors into words. */
#ifndef ISTI_DEVICE_BACKENDS_CUDA_DRIVER_H
#define ISTI_DEVICE_BACKENDS_CUDA_DRIVER_H

#include <isthmus/status.h>

#include "device/backends/cuda_api.h"

typedef enum isti_cuda_feature {
    ISTI_CUDA_RANGES,
    ISTI_CUDA_CAPTURES,
    ISTI_CUDA_POOLS,
    ISTI_CUDA_UUIDS,
    ISTI_CUDA_FEATURE_COUNT
} isti_cuda_feature;

/* Filled in by isti_cuda_driver_open: the functions, and for each feature null or one that it lacks. */
extern isti_cuda_functions isti_cuda;
extern const char *isti_cuda_missing[ISTI_CUDA_FEATURE_COUNT];

/* Finds the driver and its functions, but calls none. Call it once. The driver is never closed: its threads
 * and exit handlers would lose their code. */
ist_status isti_cuda_driver_open(void);

/* Fails with the reason if the driver lacks the feature. */
ist_status isti_cuda_require(isti_cuda_feature feature, const char *device_name, const char *action);

/* Sets the message to what `result` means, and gives the status that fits it. */
ist_status isti_cuda_fail(cu_result result);

#endif
