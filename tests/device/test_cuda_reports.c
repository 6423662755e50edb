/* What the driver says of the upstreams' blocks. The argument names the device. */
#include "cuda_reports.h"
#include "device/backends/cuda_driver.h"
#include "memory/rig.h"

#include <dlfcn.h>

#define BYTES (2 * MIB)
#define GPU 0

static ist_device *device;
static struct { REPORT_FUNCTIONS(ISTI_CUDA_MEMBER) } reports;

static void find_function(const char *name, void *member) {
    void *address = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name);
    CHECK(address != NULL);
    memcpy(member, &address, sizeof address);
}

static unsigned flags_of(const char *spec) {
    ist_resource *resource = resource_from(spec, device);
    void *block = allocate(resource, BYTES, NULL);
    unsigned flags = 0;
    CHECK_EQUAL(reports.cuMemHostGetFlags(&flags, block), ISTI_CUDA_SUCCESS);
    ist_deallocate(resource, block, BYTES, NULL);
    ist_resource_release(resource);
    return flags;
}

static void pinned_blocks_have_the_flags_of_their_spec(void) {
    CHECK(flags_of("pinned(@)") & ISTI_CU_MEMHOSTALLOC_PORTABLE);
    CHECK(!(flags_of("pinned(@, mapped)") & ISTI_CU_MEMHOSTALLOC_WRITECOMBINED));
    CHECK(flags_of("pinned(@, mapped)") & ISTI_CU_MEMHOSTALLOC_DEVICEMAP);
    CHECK(flags_of("pinned(@, write_combined)") & ISTI_CU_MEMHOSTALLOC_WRITECOMBINED);
}

static void read_pointer_attribute(const void *pointer, cu_enum attribute, void *value) {
    CHECK_EQUAL(isti_cuda.cuPointerGetAttributes(1, &attribute, &value, (cu_address)pointer),
                ISTI_CUDA_SUCCESS);
}

static void the_driver_knows_registered_memory_until_it_is_unregistered(void) {
    char *memory = zeroed(BYTES);
    unsigned type = 0;
    CHECK_OK(ist_pinned_register(device, memory, BYTES, NULL));
    read_pointer_attribute(memory + 1, ISTI_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, &type);
    CHECK_EQUAL(type, ISTI_CU_MEMORYTYPE_HOST);
    CHECK_OK(ist_pinned_unregister(device, memory, NULL));
    CHECK_EQUAL(ist_space_of(memory).kind, IST_MEMORY_HOST);
    CHECK_EQUAL(isti_cuda.cuMemHostRegister_v2(memory + MIB, MIB, 0), ISTI_CUDA_SUCCESS);
    CHECK_FAILS(ist_pinned_register(device, memory, BYTES, NULL), IST_INVALID_ARGUMENT, "pinned already");
    CHECK_EQUAL(ist_space_of(memory).kind, IST_MEMORY_HOST);
    CHECK_EQUAL(isti_cuda.cuMemHostUnregister(memory + MIB), ISTI_CUDA_SUCCESS);
    free(memory);
}

static int range_attribute(const void *block, cu_enum attribute) {
    int value = 0;
    CHECK_EQUAL(reports.cuMemRangeGetAttribute(&value, sizeof value, attribute, (cu_address)block, BYTES),
                ISTI_CUDA_SUCCESS);
    return value;
}

static void check_advice(const void *block, bool is_read_mostly, int preferred, int accessed_by) {
    CHECK_EQUAL(range_attribute(block, ISTI_CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY), is_read_mostly);
    CHECK_EQUAL(range_attribute(block, ISTI_CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION), preferred);
    CHECK_EQUAL(range_attribute(block, ISTI_CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY), accessed_by);
}

static void managed_blocks_have_the_latest_advice_and_prefetch(void) {
    ist_resource *resource =
        resource_from("managed(@, prefetch=device, advice=prefer_host, accessed_by=device)", device);
    void *block = allocate(resource, BYTES, NULL);
    CHECK_OK(ist_stream_wait(ist_stream_default(device)));
    check_advice(block, false, ISTI_CU_DEVICE_CPU, GPU);
    CHECK_EQUAL(range_attribute(block, ISTI_CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION), GPU);
    CHECK_OK(ist_managed_prefetch(block, BYTES, IST_SIDE_HOST, NULL));
    CHECK_OK(ist_stream_wait(ist_stream_default(device)));
    CHECK_EQUAL(range_attribute(block, ISTI_CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION),
                ISTI_CU_DEVICE_CPU);
    CHECK_OK(ist_managed_advise(block, BYTES, IST_ADVICE_READ_MOSTLY, IST_SIDE_NONE));
    check_advice(block, true, ISTI_CU_DEVICE_INVALID, ISTI_CU_DEVICE_INVALID);
    CHECK_OK(ist_managed_advise(block, BYTES, IST_ADVICE_PREFER_DEVICE, IST_SIDE_HOST));
    check_advice(block, false, GPU, ISTI_CU_DEVICE_CPU);
    ist_deallocate(resource, block, BYTES, NULL);
    ist_resource_release(resource);
}

static uint64_t pool_attribute(const void *block, cu_enum attribute) {
    cu_pool pool = NULL;
    uint64_t value = 0;
    read_pointer_attribute(block, ISTI_CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, &pool);
    CHECK(pool != NULL);
    CHECK_EQUAL(isti_cuda.cuMemPoolGetAttribute(pool, attribute, &value), ISTI_CUDA_SUCCESS);
    return value;
}

static void check_pool(const char *spec, uint64_t threshold) {
    ist_resource *resource = resource_from(spec, device);
    ist_resource_stats stats;
    void *block = allocate(resource, BYTES, NULL);
    CHECK_OK(ist_resource_measure(resource, &stats));
    CHECK_EQUAL(pool_attribute(block, ISTI_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD), threshold);
    CHECK_EQUAL(pool_attribute(block, ISTI_CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), stats.reserved_bytes);
    CHECK(ist_space_of(block).device == device);
    ist_deallocate(resource, block, BYTES, NULL);
    ist_resource_release(resource);
}

static void a_driver_pools_blocks_lie_in_a_pool_with_its_threshold(void) {
    check_pool("driver_pool(@)", UINT64_MAX);
    check_pool("driver_pool(@, release_threshold=64MiB)", 64 * MIB);
}

#define FIND(symbol, parameters) find_function(#symbol, &reports.symbol);

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    REPORT_FUNCTIONS(FIND)
    cu_context primary = NULL;
    CHECK_EQUAL(isti_cuda.cuDevicePrimaryCtxRetain(&primary, GPU), ISTI_CUDA_SUCCESS);
    CHECK_EQUAL(isti_cuda.cuCtxPushCurrent_v2(primary), ISTI_CUDA_SUCCESS);
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(pinned_blocks_have_the_flags_of_their_spec);
    RUN(a_driver_pools_blocks_lie_in_a_pool_with_its_threshold);
    RUN(managed_blocks_have_the_latest_advice_and_prefetch);
    RUN(the_driver_knows_registered_memory_until_it_is_unregistered);
    return 0;
}
