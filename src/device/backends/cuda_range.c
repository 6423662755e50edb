/* CUDA's virtual memory. */
#include "base/checked.h"
#include "device/backends/cuda.h"

static cu_allocation_properties properties_of(const isti_gpu_device *device) {
    return (cu_allocation_properties){.type = ISTI_CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {ISTI_CU_MEM_LOCATION_TYPE_DEVICE, device->handle}};
}

static size_t cuda_granule(ist_device *device, bool huge_pages) {
    (void)huge_pages;
    isti_gpu_scope scope;
    if (isti_cuda_missing[ISTI_CUDA_RANGES] ||
        !isti_gpu_has(device, ISTI_CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) ||
        !isti_gpu_enter_quietly(device, &scope))
        return 0;
    cu_allocation_properties properties = properties_of(scope.device);
    size_t granule = 0;
    cu_result result = isti_cuda.cuMemGetAllocationGranularity(&granule, (const void *)&properties,
                                                               ISTI_CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    isti_gpu_leave_quietly(scope, result);
    return result == ISTI_CUDA_SUCCESS && (granule & (granule - 1)) == 0 ? granule : 0;
}

static ist_status cuda_reserve(isti_range *range) {
    size_t granule = cuda_granule(range->space.device, false);
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(range->space.device, &scope));
    cu_address start = 0;
    cu_result result = isti_cuda.cuMemAddressReserve(&start, range->bytes, granule, 0, 0);
    range->start = (char *)(uintptr_t)start;
    /* The arguments are sound, so this is the driver's word for an absurd size. */
    if (result == ISTI_CUDA_ERROR_INVALID_VALUE)
        result = ISTI_CUDA_ERROR_OUT_OF_MEMORY;
    return isti_gpu_leave(scope, result, "reserve %zu addresses", range->bytes);
}

static void cuda_release(const isti_range *range) {
    isti_gpu_scope scope;
    if (isti_gpu_enter_quietly(range->space.device, &scope))
        isti_gpu_leave_quietly(scope,
                               isti_cuda.cuMemAddressFree(isti_gpu_address(range->start), range->bytes));
}

/* The mapping is left as the memory's only owner, so that unmapping frees it. */
static cu_result map_piece(const cu_allocation_properties *properties, cu_address start, size_t bytes) {
    cu_allocation allocation = 0;
    cu_result result = isti_cuda.cuMemCreate(&allocation, bytes, (const void *)properties, 0);
    if (result != ISTI_CUDA_SUCCESS)
        return result;
    result = isti_cuda.cuMemMap(start, bytes, 0, allocation, 0);
    isti_cuda.cuMemRelease(allocation);
    return result;
}

static cu_result map_pieces(const isti_gpu_device *device, cu_address start, size_t bytes,
                            size_t piece_bytes) {
    cu_allocation_properties properties = properties_of(device);
    cu_access access = {properties.location, ISTI_CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    cu_result result = ISTI_CUDA_SUCCESS;
    size_t mapped = 0;
    while (result == ISTI_CUDA_SUCCESS && mapped < bytes) {
        size_t piece = isti_min(piece_bytes, bytes - mapped);
        result = map_piece(&properties, start + mapped, piece);
        if (result == ISTI_CUDA_SUCCESS)
            mapped += piece;
    }
    if (result == ISTI_CUDA_SUCCESS)
        result = isti_cuda.cuMemSetAccess(start, bytes, (const void *)&access, 1);
    for (size_t offset = 0; result != ISTI_CUDA_SUCCESS && offset < mapped; offset += piece_bytes)
        isti_cuda.cuMemUnmap(start + offset, isti_min(piece_bytes, mapped - offset));
    return result;
}

static ist_status cuda_map(const isti_range *range, char *start, size_t bytes, size_t piece_bytes) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(range->space.device, &scope));
    /* A hopeless request would first fill the card, piece by piece. */
    cu_result result = bytes > scope.device->memory_bytes - range->mapped_bytes
                           ? ISTI_CUDA_ERROR_OUT_OF_MEMORY
                           : map_pieces(scope.device, isti_gpu_address(start), bytes, piece_bytes);
    return isti_gpu_leave_allocation(scope, result, bytes);
}

static void cuda_unmap(const isti_range *range, char *start, size_t bytes) {
    isti_gpu_scope scope;
    if (isti_gpu_enter_quietly(range->space.device, &scope))
        isti_gpu_leave_quietly(scope, isti_cuda.cuMemUnmap(isti_gpu_address(start), bytes));
}

const isti_range_table isti_cuda_ranges = {cuda_granule, cuda_reserve, cuda_release, cuda_map, cuda_unmap};
