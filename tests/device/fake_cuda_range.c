/* The fake driver's virtual memory. A handle is the size of its allocation. */
#include "fake_cuda_state.h"

#include "device/backends/pages.h"

#include <sys/mman.h>

#define GRANULE ((size_t)2 << 20)

static bool is_current_device(cu_location location) {
    return location.type == ISTI_CU_MEM_LOCATION_TYPE_DEVICE && location.id == fake_current()->device;
}

static void check_properties(const void *untyped) {
    const cu_allocation_properties *properties = untyped;
    fake_insist(properties->type == ISTI_CU_MEM_ALLOCATION_TYPE_PINNED &&
                    is_current_device(properties->location),
                "malformed properties of an allocation");
}

cu_result cuMemGetAllocationGranularity(size_t *granule, const struct CUmemAllocationProp_st *properties,
                                        cu_enum option) {
    (void)option;
    check_properties(properties);
    *granule = GRANULE;
    return fake_state();
}

cu_result cuMemAddressReserve(cu_address *start, size_t bytes, size_t alignment, cu_address wish,
                              unsigned long long flags) {
    fake_insist(bytes % GRANULE == 0 && !wish && !flags, "a malformed reservation");
    if (fake_state_if_relaxed())
        return fake_state();
    return isti_pages_reserve(bytes, alignment, (char **)start) ? ISTI_CUDA_ERROR_INVALID_VALUE : 0;
}

cu_result cuMemAddressFree(cu_address start, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += GRANULE)
        fake_insist(!fake_find(start + offset).start, "a range freed with a piece mapped");
    munmap((void *)start, bytes);
    return fake_state_if_relaxed();
}

cu_result cuMemCreate(cu_allocation *allocation, size_t bytes,
                      const struct CUmemAllocationProp_st *properties, unsigned long long flags) {
    check_properties(properties);
    fake_insist(bytes != 0 && bytes % GRANULE == 0 && !flags, "a malformed allocation");
    if (fake_state_if_relaxed())
        return fake_state();
    if (bytes > FAKE_MEMORY_BYTES - fake_cuda.device_bytes)
        return ISTI_CUDA_ERROR_OUT_OF_MEMORY;
    *allocation = bytes;
    fake_cuda.open_allocations++;
    return 0;
}

cu_result cuMemRelease(cu_allocation allocation) {
    fake_insist(allocation && fake_cuda.open_allocations-- > 0, "a release of no allocation");
    return fake_state_if_relaxed();
}

cu_result cuMemMap(cu_address start, size_t bytes, size_t offset, cu_allocation allocation,
                   unsigned long long flags) {
    fake_insist(start % GRANULE == 0 && bytes == allocation && !offset && !flags, "a malformed mapping");
    fake_insist(!fake_find(start).start, "a mapping over another");
    fake_add((fake_block){(char *)start, bytes, fake_current(), IST_MEMORY_DEVICE});
    return fake_state_if_relaxed();
}

cu_result cuMemSetAccess(cu_address start, size_t bytes, const struct CUmemAccessDesc_st *untyped,
                         size_t count) {
    const cu_access *access = (const void *)untyped;
    fake_insist(count == 1 && is_current_device(access->location) &&
                    access->flags == ISTI_CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
                "a malformed grant of access");
    fake_cuda.access_grants++;
    if (fake_cuda.access_result)
        return fake_cuda.access_result;
    fake_insist(isti_pages_open((char *)start, bytes, false) == IST_OK, "access to no range");
    return fake_state_if_relaxed();
}

cu_result cuMemUnmap(cu_address start, size_t bytes) {
    fake_insist(fake_remove((void *)start).bytes == bytes, "part of a mapping unmapped");
    isti_pages_discard((char *)start, bytes);
    return fake_state_if_relaxed();
}
