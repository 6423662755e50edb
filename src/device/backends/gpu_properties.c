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

static void read_identity(ist_device *device, ist_device_properties *p) {
    static const char *const modes[] = {[ISTI_CU_COMPUTEMODE_DEFAULT] = "default",
                                        "exclusive thread", /* which cuda.h no longer names */
                                        [ISTI_CU_COMPUTEMODE_PROHIBITED] = "prohibited",
                                        [ISTI_CU_COMPUTEMODE_EXCLUSIVE_PROCESS] = "exclusive process"};
    const isti_gpu_device *gpu = isti_gpu_device_of(device);
    char address[sizeof p->pci_address] = "";
    if (gpu->driver->calls->cuDeviceGetPCIBusId(address, (int)sizeof address - 1, gpu->handle) ==
        ISTI_CUDA_SUCCESS)
        for (size_t i = 0; address[i]; i++)
            p->pci_address[i] = isti_lower(address[i]); /* as in /sys and lspci */
    int64_t mode = ATTRIBUTE(COMPUTE_MODE);
    if (mode >= 0 && mode < (int64_t)ISTI_LENGTH(modes))
        snprintf(p->compute_mode, sizeof p->compute_mode, "%s", modes[mode]);
}

static void read_hardware(ist_device *device, ist_device_properties *p) {
    p->clock_hz = product_of(ATTRIBUTE(CLOCK_RATE), 1000);
    p->warp_size = ATTRIBUTE(WARP_SIZE);
    p->copy_engines = ATTRIBUTE(ASYNC_ENGINE_COUNT);
    p->constant_bytes = ATTRIBUTE(TOTAL_CONSTANT_MEMORY);
    p->l2_cache_bytes = ATTRIBUTE(L2_CACHE_SIZE);
    p->memory_bus_bits = product_of(ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH), 1);
    p->memory_clock_hz = product_of(ATTRIBUTE(MEMORY_CLOCK_RATE), 1000);
    p->peak_bytes_per_second = product_of(2 * p->memory_clock_hz / 8, p->memory_bus_bits);
    p->max_pitch_bytes = ATTRIBUTE(MAX_PITCH);
    p->texture_alignment_bytes = ATTRIBUTE(TEXTURE_ALIGNMENT);
}

void isti_gpu_read_limits(ist_device *device, ist_device_properties *p) {
    p->max_block_size = ATTRIBUTE(MAX_THREADS_PER_BLOCK);
    p->max_block_threads[0] = ATTRIBUTE(MAX_BLOCK_DIM_X);
    p->max_block_threads[1] = ATTRIBUTE(MAX_BLOCK_DIM_Y);
    p->max_block_threads[2] = ATTRIBUTE(MAX_BLOCK_DIM_Z);
    p->max_grid_blocks[0] = ATTRIBUTE(MAX_GRID_DIM_X);
    p->max_grid_blocks[1] = ATTRIBUTE(MAX_GRID_DIM_Y);
    p->max_grid_blocks[2] = ATTRIBUTE(MAX_GRID_DIM_Z);
    p->registers_per_block = ATTRIBUTE(MAX_REGISTERS_PER_BLOCK);
    p->shared_bytes_per_block = ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK);
    p->max_shared_bytes_per_block = most_block_shared_bytes(device);
    p->reserved_shared_bytes_per_block = ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK);
    p->max_threads_per_sm = ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR);
    p->max_blocks_per_sm = ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR);
    p->registers_per_sm = ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR);
    p->shared_bytes_per_sm = ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
}

static void read_features(ist_device *device, ist_device_properties *p) {
    p->concurrent_copy = ATTRIBUTE(GPU_OVERLAP);
    p->concurrent_kernels = ATTRIBUTE(CONCURRENT_KERNELS);
    p->kernel_time_limit = ATTRIBUTE(KERNEL_EXEC_TIMEOUT);
    p->integrated = ATTRIBUTE(INTEGRATED);
    p->ecc = ATTRIBUTE(ECC_ENABLED);
    p->maps_host_memory = ATTRIBUTE(CAN_MAP_HOST_MEMORY);
    p->pageable_access = ATTRIBUTE(PAGEABLE_MEMORY_ACCESS);
    p->unified_addressing = ATTRIBUTE(UNIFIED_ADDRESSING);
    p->managed_memory = ATTRIBUTE(MANAGED_MEMORY);
    p->managed_on_demand = ATTRIBUTE(CONCURRENT_MANAGED_ACCESS);
}

ist_status isti_gpu_read_properties(ist_device *device, ist_device_properties *absent) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(device, &scope));
    read_identity(device, absent);
    read_hardware(device, absent);
    isti_gpu_read_limits(device, absent);
    read_features(device, absent);
    isti_gpu_leave_quietly(scope, ISTI_CUDA_SUCCESS);
    return IST_OK;
}
