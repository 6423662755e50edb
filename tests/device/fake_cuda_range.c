/* The fake driver's virtual memory, and its peers. A handle is the size of its allocation. */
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
    fake_add((fake_block){(char *)start, bytes, fake_current(), IST_MEMORY_DEVICE, .is_piece = true});
    return fake_state_if_relaxed();
}

cu_result cuMemSetAccess(cu_address start, size_t bytes, const struct CUmemAccessDesc_st *untyped,
                         size_t count) {
    const cu_access *access = (const void *)untyped;
    fake_insist(count == 1 && (is_current_device(access->location) || fake_cuda.has_links) &&
                    access->flags == ISTI_CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
                "a malformed grant of access");
    if (!is_current_device(access->location)) {
        fake_block piece = fake_remove((void *)start);
        fake_insist(piece.bytes == bytes, "a peer's access to part of a mapping");
        piece.has_peer = true;
        fake_add(piece);
    }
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

cu_result cuMemGetAddressRange_v2(cu_address *start, size_t *bytes, cu_address address) {
    fake_block block = fake_find(address);
    *start = (cu_address)block.start;
    *bytes = block.bytes;
    return block.start ? fake_state() : ISTI_CUDA_ERROR_NOT_FOUND;
}

cu_result cuMemGetAccess(unsigned long long *flags, const struct CUmemLocation_st *location,
                         cu_address address) {
    fake_block block = fake_find(address);
    *flags = block.has_peer || is_current_device(*(const cu_location *)location)
                 ? ISTI_CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                 : 0;
    return block.is_piece ? fake_state() : ISTI_CUDA_ERROR_INVALID_VALUE;
}

cu_result cuDeviceCanAccessPeer(int *can, int device, int peer) {
    *can = fake_cuda.has_links && device != peer;
    return 0;
}

cu_result cuCtxEnablePeerAccess(cu_context peer, unsigned flags) {
    fake_insist(fake_cuda.has_links && peer != fake_current() && !flags && !fake_current()->reaches_peer,
                "a malformed request for a peer");
    fake_current()->reaches_peer = true;
    return fake_state_if_relaxed();
}

static bool is_open_to_peer(cu_address start, size_t bytes, cu_context owner, cu_context peer) {
    bool is_open = true;
    for (fake_block block; bytes; bytes -= block.bytes, start += block.bytes) {
        block = fake_find(start);
        fake_insist(block.start && block.context == owner, "a peer's copy with the wrong context");
        is_open &= block.is_piece ? block.has_peer : peer->reaches_peer;
        block.bytes -= start - (cu_address)block.start;
        block.bytes = block.bytes < bytes ? block.bytes : bytes;
    }
    return is_open;
}

cu_result cuMemcpyPeerAsync(cu_address destination, cu_context to, cu_address source, cu_context from,
                            size_t bytes, cu_stream stream) {
    bool is_source_open = is_open_to_peer(source, bytes, from, to);
    fake_cuda.direct_copies += is_open_to_peer(destination, bytes, to, from) && is_source_open;
    return cuMemcpyAsync(destination, source, bytes, stream);
}
