/* PyTorch's caching allocator, with no Python and no tensors in the way. An exception ends the program. */
#include <isthmus/device.h>

extern "C" {
#include "driver.h"
}

#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>

/* Exported, but in no header. The rest of PyTorch calls it when it loads; until then recordStream throws. */
namespace c10::cuda::_internal {
void setHasPrimaryContext(bool (*answer)(DeviceIndex));
}

namespace {

namespace cache = c10::cuda::CUDACachingAllocator;

c10::DeviceIndex device() {
    return static_cast<c10::DeviceIndex>(driver_ordinal());
}

void open_cache(const setup *, int streams) {
    c10::cuda::_internal::setHasPrimaryContext([](c10::DeviceIndex) { return true; });
    cache::init(c10::cuda::device_count_ensure_non_zero());
    cache::resetPeakStats(device());
    driver_open_streams(streams);
}

void close_cache() {
    cache::emptyCache();
    driver_close_streams();
}

void *allocate(size_t bytes, int stream) {
    return cache::raw_alloc_with_stream(bytes, driver_streams[stream]);
}

void deallocate(void *block, size_t, int) {
    cache::raw_delete(block);
}

/* Without recordStream, the allocating stream could reuse the block while the other still works on it. */
void deallocate_elsewhere(void *block, size_t, int stream) {
    c10::DataPtr owner(block, block, cache::get()->raw_deleter(), c10::Device(c10::kCUDA, device()));
    cache::recordStream(owner, c10::cuda::getStreamFromExternal(driver_streams[stream], device()));
}

uint64_t peak_reserved_bytes() {
    auto all_pools = static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE);
    return static_cast<uint64_t>(cache::getDeviceStats(device()).reserved_bytes[all_pools].peak);
}

} // namespace

const contender torch_cache = {"PyTorch",  open_cache,           close_cache,  allocate,
                               deallocate, deallocate_elsewhere, driver_order, peak_reserved_bytes};
