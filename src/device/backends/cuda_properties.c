/* What only NVIDIA's driver tells of a GPU, and what follows from its compute capability. */
#include "device/backends/cuda.h"

#include <stdio.h>

#define ATTRIBUTE(name) ISTI_GPU_ATTRIBUTE(device, name)

static uint32_t architecture_of(ist_device *device) {
    int64_t major = ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR), minor = ATTRIBUTE(COMPUTE_CAPABILITY_MINOR);
    return major < 0 || minor < 0 ? 0 : (uint32_t)(10 * major + minor);
}

ist_status isti_cuda_describe(ist_device *device, ist_device_info *info) {
    IST_TRY(isti_gpu_describe(device, info));
    info->architecture = architecture_of(device);
    return IST_OK;
}

static void read_uuid(int handle, char *text) {
    unsigned char bytes[ISTI_CU_UUID_BYTES];
    if (isti_cuda_missing[ISTI_CUDA_UUIDS] ||
        isti_cuda.cuDeviceGetUuid_v2((void *)bytes, handle) != ISTI_CUDA_SUCCESS)
        return;
    for (size_t i = 0; i < sizeof bytes; i++)
        text += sprintf(text, "%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
}

/* A feature is of no use through a driver that lacks its functions. */
static int64_t if_callable(isti_cuda_feature feature, int64_t is_supported) {
    return is_supported > 0 && isti_cuda_missing[feature] ? 0 : is_supported;
}

ist_status isti_cuda_read_properties(ist_device *device, ist_device_properties *out) {
    IST_TRY(isti_gpu_read_properties(device, out));
    int version = 0;
    if (isti_cuda.cuDriverGetVersion(&version) == ISTI_CUDA_SUCCESS && version > 0)
        snprintf(out->driver_version, sizeof out->driver_version, "%d.%d", version / 1000,
                 version % 1000 / 10);
    read_uuid(isti_gpu_device_of(device)->handle, out->uuid);
    int64_t cores =
        ATTRIBUTE(MULTIPROCESSOR_COUNT) * isti_multiprocessor_guess(architecture_of(device)).cores;
    out->cores = cores > 0 ? cores : IST_ABSENT;
    out->memory_pools = if_callable(ISTI_CUDA_POOLS, ATTRIBUTE(MEMORY_POOLS_SUPPORTED));
    out->virtual_memory = if_callable(ISTI_CUDA_RANGES, ATTRIBUTE(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED));
    return IST_OK;
}

static void prefer(int64_t drivers, uint32_t *ours) {
    if (drivers > 0)
        *ours = (uint32_t)drivers;
}

/* No driver gives the units, so those come from the table. */
isti_multiprocessor isti_cuda_multiprocessor(ist_device *device) {
    isti_multiprocessor sm = isti_multiprocessor_guess(architecture_of(device));
    ist_device_properties limits;
    isti_gpu_read_limits(device, &limits);
    prefer(ATTRIBUTE(WARP_SIZE), &sm.warp_size);
    prefer(limits.max_threads_per_sm, &sm.threads);
    prefer(limits.max_blocks_per_sm, &sm.blocks);
    prefer(limits.registers_per_sm, &sm.registers);
    prefer(limits.shared_bytes_per_sm, &sm.shared_bytes);
    prefer(limits.max_block_size, &sm.block_threads);
    prefer(limits.registers_per_block, &sm.block_registers);
    prefer(limits.max_shared_bytes_per_block, &sm.block_shared_bytes);
    if (limits.reserved_shared_bytes_per_block != IST_ABSENT)
        sm.reserved_shared_bytes = (uint32_t)limits.reserved_shared_bytes_per_block;
    return sm;
}
