/* What the driver tells of a GPU. An old driver refuses the attributes that came after it. */
#include "base/ascii.h"
#include "device/backends/gpu.h"

#include <stdio.h>

#define ATTRIBUTE(name) ISTI_GPU_ATTRIBUTE(device, name)

ist_status isti_gpu_describe(ist_device *device, ist_device_info *info) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(device, &scope));
    size_t free_bytes = 0, total_bytes = 0;
    int units = 0, handle = scope.device->handle;
    cu_result result = scope.calls->cuMemGetInfo_v2(&free_bytes, &total_bytes);
    if (result == ISTI_CUDA_SUCCESS)
        result = scope.calls->cuDeviceGetName(info->model, (int)sizeof info->model - 1, handle);
    if (result == ISTI_CUDA_SUCCESS)
        result =
            scope.calls->cuDeviceGetAttribute(&units, ISTI_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, handle);
    info->memory_bytes = total_bytes;
    info->free_bytes = free_bytes;
    info->compute_units = (uint32_t)units;
    return isti_gpu_leave(scope, result, "read its properties");
}

/* A driver gives 0 for a clock or a bus that it cannot see. */
static int64_t product_of(int64_t a, int64_t b) {
    int64_t product = 0;
    return a > 0 && b > 0 && !__builtin_mul_overflow(a, b, &product) ? product : IST_ABSENT;
}

/* A GPU with nothing to opt in to may give 0 for that. */
static int64_t most_block_shared_bytes(ist_device *device) {
    int64_t opted = ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    return opted > 0 ? opted : ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK);
}

static void read_identity(ist_device *device, ist_device_properties *out) {
    static const char *const modes[] = {[ISTI_CU_COMPUTEMODE_DEFAULT] = "default",
                                        "exclusive thread", /* which cuda.h no longer names */
                                        [ISTI_CU_COMPUTEMODE_PROHIBITED] = "prohibited",
                                        [ISTI_CU_COMPUTEMODE_EXCLUSIVE_PROCESS] = "exclusive process"};
    const isti_gpu_device *gpu = isti_gpu_device_of(device);
    char address[sizeof out->pci_address] = "";
    if (gpu->driver->calls->cuDeviceGetPCIBusId(address, (int)sizeof address - 1, gpu->handle) ==
        ISTI_CUDA_SUCCESS)
        for (size_t i = 0; address[i]; i++)
            out->pci_address[i] = isti_lower(address[i]); /* as in /sys and lspci */
    int64_t mode = ATTRIBUTE(COMPUTE_MODE);
    if (mode >= 0 && mode < (int64_t)ISTI_LENGTH(modes))
        snprintf(out->compute_mode, sizeof out->compute_mode, "%s", modes[mode]);
}

static void read_hardware(ist_device *device, ist_device_properties *out) {
    out->clock_hz = product_of(ATTRIBUTE(CLOCK_RATE), 1000);
    out->warp_size = ATTRIBUTE(WARP_SIZE);
    out->copy_engines = ATTRIBUTE(ASYNC_ENGINE_COUNT);
    out->constant_bytes = ATTRIBUTE(TOTAL_CONSTANT_MEMORY);
    out->l2_cache_bytes = ATTRIBUTE(L2_CACHE_SIZE);
    out->memory_bus_bits = product_of(ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH), 1);
    out->memory_clock_hz = product_of(ATTRIBUTE(MEMORY_CLOCK_RATE), 1000);
    out->peak_bytes_per_second = product_of(2 * out->memory_clock_hz / 8, out->memory_bus_bits);
    out->max_pitch_bytes = ATTRIBUTE(MAX_PITCH);
    out->texture_alignment_bytes = ATTRIBUTE(TEXTURE_ALIGNMENT);
}

void isti_gpu_read_limits(ist_device *device, ist_device_properties *out) {
    out->max_block_size = ATTRIBUTE(MAX_THREADS_PER_BLOCK);
    out->max_block_threads[0] = ATTRIBUTE(MAX_BLOCK_DIM_X);
    out->max_block_threads[1] = ATTRIBUTE(MAX_BLOCK_DIM_Y);
    out->max_block_threads[2] = ATTRIBUTE(MAX_BLOCK_DIM_Z);
    out->max_grid_blocks[0] = ATTRIBUTE(MAX_GRID_DIM_X);
    out->max_grid_blocks[1] = ATTRIBUTE(MAX_GRID_DIM_Y);
    out->max_grid_blocks[2] = ATTRIBUTE(MAX_GRID_DIM_Z);
    out->registers_per_block = ATTRIBUTE(MAX_REGISTERS_PER_BLOCK);
    out->shared_bytes_per_block = ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK);
    out->max_shared_bytes_per_block = most_block_shared_bytes(device);
    out->reserved_shared_bytes_per_block = ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK);
    out->max_threads_per_sm = ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR);
    out->max_blocks_per_sm = ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR);
    out->registers_per_sm = ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR);
    out->shared_bytes_per_sm = ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
}

static void read_features(ist_device *device, ist_device_properties *out) {
    out->concurrent_copy = ATTRIBUTE(GPU_OVERLAP);
    out->concurrent_kernels = ATTRIBUTE(CONCURRENT_KERNELS);
    out->kernel_time_limit = ATTRIBUTE(KERNEL_EXEC_TIMEOUT);
    out->integrated = ATTRIBUTE(INTEGRATED);
    out->ecc = ATTRIBUTE(ECC_ENABLED);
    out->maps_host_memory = ATTRIBUTE(CAN_MAP_HOST_MEMORY);
    out->pageable_access = ATTRIBUTE(PAGEABLE_MEMORY_ACCESS);
    out->unified_addressing = ATTRIBUTE(UNIFIED_ADDRESSING);
    out->managed_memory = ATTRIBUTE(MANAGED_MEMORY);
    out->managed_on_demand = ATTRIBUTE(CONCURRENT_MANAGED_ACCESS);
}

ist_status isti_gpu_read_properties(ist_device *device, ist_device_properties *out) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(device, &scope));
    read_identity(device, out);
    read_hardware(device, out);
    isti_gpu_read_limits(device, out);
    read_features(device, out);
    isti_gpu_leave_quietly(scope, ISTI_CUDA_SUCCESS);
    return IST_OK;
}
