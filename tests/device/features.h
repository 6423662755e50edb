/* What a device has of the optional features. The header serves C and C++. */
#ifndef TESTS_DEVICE_FEATURES_H
#define TESTS_DEVICE_FEATURES_H

#include <isthmus/properties.h>

#include "check.h"

static inline bool is_of_backend(const ist_device *device, const char *backend) {
    return strncmp(ist_device_name(device), backend, strlen(backend)) == 0;
}

static inline bool has_graphs(const ist_device *device) {
    return is_of_backend(device, "cuda") || is_of_backend(device, "emu");
}

static inline bool has_driver_pools(const ist_device *device) {
    return has_graphs(device);
}

static inline bool steers_managed_memory(const ist_device *device) {
    return !is_of_backend(device, "opencl");
}

/* How long each item of a kernel must idle for the host to run ahead of it. emu is late without any, and a
 * few of the host's cores take far longer over all the items than a GPU. */
static inline uint32_t rounds_to_be_late(ist_device *device, uint32_t on_gpu) {
    if (!is_of_backend(device, "opencl"))
        return is_of_backend(device, "emu") ? 0 : on_gpu;
    ist_device_properties properties;
    CHECK_OK(ist_device_read_properties(device, &properties));
    return properties.integrated == 1 ? on_gpu / 100 : on_gpu;
}

/* Whether both the host and kernels can use this kind of memory, as they cannot under coarse-grained SVM. */
static inline bool has_kind(ist_device *device, ist_memory_kind kind) {
    if (!is_of_backend(device, "opencl"))
        return true;
    ist_device_properties properties;
    CHECK_OK(ist_device_read_properties(device, &properties));
    return (kind != IST_MEMORY_PINNED || properties.maps_host_memory == 1) &&
           (kind != IST_MEMORY_MANAGED || properties.managed_memory == 1);
}

#endif
