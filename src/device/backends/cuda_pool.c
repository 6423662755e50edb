/* CUDA's stream-ordered pools. */
#include "base/internal.h"
#include "device/backends/cuda.h"
#include "device/ledger.h"

static ist_status cuda_create(isti_driver_pool *pool, size_t release_threshold) {
    ist_device *device = pool->device;
    IST_TRY(isti_cuda_require(ISTI_CUDA_POOLS, device->name, "create a stream-ordered pool"));
    if (!isti_gpu_has(device, ISTI_CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED))
        return ist_fail(IST_UNAVAILABLE, "%s has no stream-ordered pools; use pool(%s)", device->name,
                        device->name);
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(device, &scope));
    cu_pool_properties properties = {.type = ISTI_CU_MEM_ALLOCATION_TYPE_PINNED,
                                     .location = {ISTI_CU_MEM_LOCATION_TYPE_DEVICE, scope.device->handle}};
    cu_pool handle = NULL;
    uint64_t threshold = release_threshold;
    cu_result result = isti_cuda.cuMemPoolCreate(&handle, (const void *)&properties);
    if (result == ISTI_CUDA_SUCCESS) {
        result = isti_cuda.cuMemPoolSetAttribute(handle, ISTI_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
        if (result != ISTI_CUDA_SUCCESS)
            isti_cuda.cuMemPoolDestroy(handle);
    }
    pool->handle = handle;
    return isti_gpu_leave(scope, result, "create a stream-ordered pool");
}

static void cuda_release(isti_driver_pool pool) {
    isti_gpu_scope scope;
    if (isti_gpu_enter_quietly(pool.device, &scope))
        isti_gpu_leave_quietly(scope, isti_cuda.cuMemPoolDestroy(pool.handle));
}

/* For a pool's block, cuMemFree does not wait. */
static void cuda_free(isti_driver_pool pool, void *block, ist_stream *stream) {
    isti_gpu_scope scope;
    cu_address address = isti_gpu_address(block);
    isti_ledger_remove(block);
    if (isti_gpu_enter_quietly(pool.device, &scope))
        isti_gpu_leave_quietly(scope, stream ? isti_cuda.cuMemFreeAsync(address, stream->handle)
                                             : isti_cuda.cuMemFree_v2(address));
}

static ist_status cuda_allocate(isti_driver_pool pool, size_t bytes, ist_stream *stream, void **out) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(pool.device, &scope));
    cu_address block = 0;
    cu_result result = bytes > scope.device->memory_bytes
                           ? ISTI_CUDA_ERROR_OUT_OF_MEMORY
                           : isti_cuda.cuMemAllocFromPoolAsync(&block, bytes, pool.handle, stream->handle);
    *out = (void *)(uintptr_t)block;
    IST_TRY(isti_gpu_leave_allocation(scope, result, bytes));
    ist_status status = isti_ledger_add((isti_block){*out, bytes, {pool.device, IST_MEMORY_DEVICE}});
    if (status != IST_OK)
        cuda_free(pool, *out, stream);
    return status;
}

static ist_status cuda_trim(isti_driver_pool pool, size_t least_bytes) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(pool.device, &scope));
    return isti_gpu_leave(scope, isti_cuda.cuMemPoolTrimTo(pool.handle, least_bytes),
                          "trim a stream-ordered pool");
}

static ist_status cuda_measure(isti_driver_pool pool, isti_driver_pool_usage *out) {
    static const cu_enum attributes[] = {ISTI_CU_MEMPOOL_ATTR_USED_MEM_CURRENT,
                                         ISTI_CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
                                         ISTI_CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH};
    uint64_t *values[] = {&out->used_bytes, &out->reserved_bytes, &out->peak_reserved_bytes};
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(pool.device, &scope));
    cu_result result = ISTI_CUDA_SUCCESS;
    for (size_t i = 0; result == ISTI_CUDA_SUCCESS && i < ISTI_LENGTH(attributes); i++)
        result = isti_cuda.cuMemPoolGetAttribute(pool.handle, attributes[i], values[i]);
    return isti_gpu_leave(scope, result, "measure a stream-ordered pool");
}

const isti_driver_pool_table isti_cuda_pools = {cuda_create, cuda_release, cuda_allocate,
                                                cuda_free,   cuda_trim,    cuda_measure};
