/* The fake driver's blocks and pools. Advice and prefetches are noted for a whole block. */
#include "fake_cuda_state.h"

#include "base/checked.h"

#include <pthread.h>

#define MAX_BLOCKS 256

/* It holds on to the size of its largest use, and no memory. */
struct CUmemPoolHandle_st {
    uint64_t attributes[ISTI_CU_MEMPOOL_ATTR_USED_MEM_CURRENT + 1];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static fake_block allocations[MAX_BLOCKS];

fake_block fake_find(cu_address address) {
    fake_block found = {0};
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < MAX_BLOCKS; i++)
        if (address - (uintptr_t)allocations[i].start < allocations[i].bytes)
            found = allocations[i];
    pthread_mutex_unlock(&lock);
    return found;
}

cu_result cuPointerGetAttributes(unsigned count, cu_enum *attributes, void **values, cu_address address) {
    fake_current();
    fake_block found = fake_find(address);
    unsigned type = found.kind == IST_MEMORY_PINNED ? ISTI_CU_MEMORYTYPE_HOST : ISTI_CU_MEMORYTYPE_DEVICE;
    for (unsigned i = 0; i < count; i++)
        if (attributes[i] == ISTI_CU_POINTER_ATTRIBUTE_CONTEXT)
            *(cu_context *)values[i] = found.context;
        else if (attributes[i] == ISTI_CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)values[i] = found.start ? type : 0;
        else if (attributes[i] == ISTI_CU_POINTER_ATTRIBUTE_IS_MANAGED)
            *(unsigned *)values[i] = found.kind == IST_MEMORY_MANAGED;
        else if (attributes[i] == ISTI_CU_POINTER_ATTRIBUTE_DEVICE_POINTER)
            *(cu_address *)values[i] = found.start ? address + fake_cuda.device_address_offset : 0;
        else if (attributes[i] == ISTI_CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE)
            *(cu_pool *)values[i] = found.pool;
        else
            *(int *)values[i] = found.start ? found.context->device : -2;
    return 0;
}

cu_result cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes) {
    *free_bytes = FAKE_MEMORY_BYTES - fake_cuda.device_bytes;
    *total_bytes = FAKE_MEMORY_BYTES;
    return fake_state_if_relaxed();
}

static size_t bytes_on_device(fake_block block) {
    return block.kind == IST_MEMORY_DEVICE ? block.bytes : 0;
}

void fake_add(fake_block block) {
    fake_cuda.device_bytes += bytes_on_device(block);
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (allocations[i].start)
        fake_insist(++i < MAX_BLOCKS, "too many blocks");
    allocations[i] = block;
    pthread_mutex_unlock(&lock);
}

fake_block fake_remove(const void *start) {
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (allocations[i].start != start)
        fake_insist(++i < MAX_BLOCKS, "a free of no block");
    fake_block removed = allocations[i];
    allocations[i] = (fake_block){0};
    pthread_mutex_unlock(&lock);
    fake_cuda.device_bytes -= bytes_on_device(removed);
    return removed;
}

static void count_use(cu_pool pool, size_t added_bytes, size_t removed_bytes) {
    if (!pool)
        return;
    pthread_mutex_lock(&lock);
    uint64_t *values = pool->attributes;
    uint64_t used = values[ISTI_CU_MEMPOOL_ATTR_USED_MEM_CURRENT] += added_bytes - removed_bytes;
    for (size_t i = ISTI_CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT; i <= ISTI_CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH;
         i++)
        values[i] = isti_max(values[i], used);
    pthread_mutex_unlock(&lock);
}

static cu_result allocate(fake_block block, void *address) {
    void *start = NULL;
    size_t bytes = block.bytes;
    if (fake_state_if_relaxed())
        return fake_state();
    if (bytes > FAKE_MEMORY_BYTES - fake_cuda.device_bytes || posix_memalign(&start, 256, bytes) != 0)
        return ISTI_CUDA_ERROR_OUT_OF_MEMORY;
    block.start = start;
    block.context = fake_current();
    for (size_t i = ISTI_CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION; i < ISTI_LENGTH(block.range_attributes);
         i++)
        block.range_attributes[i] = ISTI_CU_DEVICE_INVALID;
    fake_add(block);
    count_use(block.pool, bytes, 0);
    memcpy(address, &start, sizeof start);
    return 0;
}

static cu_result release(void *start, bool is_pinned) {
    fake_block block = fake_remove(start);
    count_use(block.pool, 0, block.bytes);
    fake_insist((block.kind == IST_MEMORY_PINNED) == is_pinned, "a block freed by the wrong function");
    free(start);
    return fake_state_if_relaxed();
}

cu_result cuMemAlloc_v2(cu_address *block, size_t bytes) {
    return allocate((fake_block){.bytes = bytes, .kind = IST_MEMORY_DEVICE}, block);
}

cu_result cuMemAllocManaged(cu_address *block, size_t bytes, unsigned flags) {
    fake_insist(flags == ISTI_CU_MEM_ATTACH_GLOBAL, "managed memory that not every stream may use");
    fake_cuda.managed_allocations++;
    return allocate((fake_block){.bytes = bytes, .kind = IST_MEMORY_MANAGED}, block);
}

cu_result cuMemHostAlloc(void **block, size_t bytes, unsigned flags) {
    return allocate((fake_block){.bytes = bytes, .kind = IST_MEMORY_PINNED, .flags = flags}, block);
}

cu_result cuMemFree_v2(cu_address block) {
    return release((void *)block, false);
}

cu_result cuMemFreeHost(void *block) {
    return release(block, true);
}

cu_result cuMemHostGetFlags(unsigned *flags, void *block) {
    *flags = fake_find((cu_address)block).flags;
    return fake_state();
}

cu_result cuMemHostRegister_v2(void *start, size_t bytes, unsigned flags) {
    if (fake_state_if_relaxed())
        return fake_state();
    if (fake_find((cu_address)start + bytes - 1).start)
        return ISTI_CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    fake_add((fake_block){start, bytes, fake_current(), IST_MEMORY_PINNED, flags});
    return 0;
}

cu_result cuMemHostUnregister(void *start) {
    fake_remove(start);
    return fake_state_if_relaxed();
}

static fake_block take_managed(cu_address start, size_t bytes) {
    fake_block block = fake_remove(fake_find(start).start);
    fake_insist(block.kind == IST_MEMORY_MANAGED && start + bytes <= (cu_address)block.start + block.bytes,
                "a range that is not managed");
    return block;
}

cu_result cuMemPrefetchAsync(cu_address start, size_t bytes, int device, cu_stream stream) {
    fake_insist(!fake_stream(stream)->capture, "a captured prefetch");
    fake_block block = take_managed(start, bytes);
    block.range_attributes[ISTI_CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION] = device;
    fake_add(block);
    return fake_state_if_relaxed();
}

/* Advice comes in pairs of set and unset, in the order of the attributes. */
cu_result cuMemAdvise(cu_address start, size_t bytes, cu_enum advice, int device) {
    fake_block block = take_managed(start, bytes);
    cu_enum attribute = (advice + 1) / 2;
    int *value = &block.range_attributes[attribute];
    if (attribute == ISTI_CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY)
        *value = advice % 2 == 1;
    else if (advice % 2 == 1)
        *value = device;
    else if (attribute == ISTI_CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION || *value == device)
        *value = ISTI_CU_DEVICE_INVALID;
    fake_add(block);
    return fake_state_if_relaxed();
}

cu_result cuMemRangeGetAttribute(void *value, size_t value_bytes, cu_enum attribute, cu_address start,
                                 size_t bytes) {
    fake_insist(value_bytes == sizeof(int) && bytes != 0, "a malformed question about a range");
    *(int *)value = fake_find(start).range_attributes[attribute];
    return fake_state();
}

cu_result cuMemPoolCreate(cu_pool *pool, const struct CUmemPoolProps_st *untyped) {
    const cu_pool_properties *properties = (const void *)untyped;
    fake_insist(properties->type == ISTI_CU_MEM_ALLOCATION_TYPE_PINNED &&
                    properties->location.id == fake_current()->device,
                "malformed properties of a pool");
    *pool = calloc(1, sizeof **pool);
    return fake_state_if_relaxed();
}

cu_result cuMemPoolDestroy(cu_pool pool) {
    fake_insist(pool->attributes[ISTI_CU_MEMPOOL_ATTR_USED_MEM_CURRENT] == 0,
                "a pool destroyed with live blocks");
    free(pool);
    return fake_state_if_relaxed();
}

cu_result cuMemPoolSetAttribute(cu_pool pool, cu_enum attribute, void *value) {
    pool->attributes[attribute] = *(uint64_t *)value;
    return fake_state_if_relaxed();
}

cu_result cuMemPoolGetAttribute(cu_pool pool, cu_enum attribute, void *value) {
    pthread_mutex_lock(&lock);
    *(uint64_t *)value = pool->attributes[attribute];
    pthread_mutex_unlock(&lock);
    return fake_state();
}

cu_result cuMemPoolTrimTo(cu_pool pool, size_t least_bytes) {
    pthread_mutex_lock(&lock);
    uint64_t *reserved = &pool->attributes[ISTI_CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT];
    *reserved =
        isti_min(*reserved, isti_max(least_bytes, pool->attributes[ISTI_CU_MEMPOOL_ATTR_USED_MEM_CURRENT]));
    pthread_mutex_unlock(&lock);
    return fake_state_if_relaxed();
}

cu_result cuMemAllocFromPoolAsync(cu_address *block, size_t bytes, cu_pool pool, cu_stream stream) {
    fake_insist(!fake_stream(stream)->capture, "an allocation that a graph would own");
    return allocate((fake_block){.bytes = bytes, .kind = IST_MEMORY_DEVICE, .pool = pool}, block);
}

cu_result cuMemFreeAsync(cu_address block, cu_stream stream) {
    fake_insist(!fake_stream(stream)->capture && fake_find(block).pool, "a malformed free");
    return release((void *)block, false);
}
