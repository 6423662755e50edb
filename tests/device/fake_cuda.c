/* A stand-in for NVIDIA's driver. It does all work at once in host memory, and runs the host's code for the
 * device tests' kernel. It ends the process on what a real driver may punish: a call in the wrong context,
 * in a forked child or after its own exit handler, or one that would ruin a capture. */
#include "fake_cuda_state.h"

#include <isthmus/program.h>

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_BLOCKS 256
#define MAX_CONTEXT_DEPTH 4

cu_result cuCtxCreate_v2(cu_context *context, unsigned flags, int device);
IST_DECLARE_PROGRAM(device_test_program);
IST_DECLARE_PROGRAM(isti_probe_program);

fake_cuda_controls fake_cuda = {.device_count = 1};

static pid_t owner;
static bool has_shut_down;
static struct CUctx_st primary_contexts[FAKE_MAX_DEVICES] = {{0}, {1}}, private_context;
static PER_THREAD cu_context context_stack[MAX_CONTEXT_DEPTH + 1];
static PER_THREAD int depth;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static fake_block allocations[MAX_BLOCKS];
PER_THREAD bool fake_is_drivers_thread;

void fake_insist(bool condition, const char *mistake) {
    if (condition)
        return;
    fprintf(stderr, "the fake CUDA driver saw %s\n", mistake);
    _Exit(1);
}

cu_context fake_current(void) {
    fake_insist(getpid() == owner, "a call in a forked child, or before cuInit");
    fake_insist(!fake_is_drivers_thread, "a call from a destructor");
    fake_insist(!has_shut_down, "a call after its exit handler");
    return context_stack[depth];
}

cu_result fake_state(void) {
    fake_insist(fake_current() != NULL, "a call with no context");
    return fake_current()->sticky;
}

static void shut_down(void) {
    has_shut_down = true;
}

cu_result cuInit(unsigned flags) {
    fake_insist(flags == 0, "flags for cuInit");
    owner = getpid();
    atexit(shut_down);
    return fake_cuda.init_result;
}

cu_result cuGetErrorString(cu_result result, const char **text) {
    *text = result == ISTI_CUDA_ERROR_ILLEGAL_ADDRESS ? "an illegal memory access" : NULL;
    return *text ? 0 : 1;
}

cu_result cuDeviceGetCount(int *count) {
    *count = fake_cuda.device_count;
    return 0;
}

cu_result cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return 0;
}

cu_result cuDeviceGetName(char *name, int bytes, int device) {
    snprintf(name, (size_t)bytes, "fake %d", device);
    return 0;
}

cu_result cuDeviceTotalMem_v2(size_t *bytes, int device) {
    (void)device;
    *bytes = FAKE_MEMORY_BYTES;
    return 0;
}

/* Each attribute's value is its own number, unless it is the one lacking. */
cu_result cuDeviceGetAttribute(int *value, cu_enum attribute, int device) {
    fake_insist(device < fake_cuda.device_count, "a device that it does not have");
    *value = attribute == fake_cuda.lacking_attribute ? 0 : (int)attribute;
    return 0;
}

cu_result cuDevicePrimaryCtxRetain(cu_context *context, int device) {
    *context = &primary_contexts[device];
    return fake_cuda.context_results[device];
}

cu_result cuCtxCreate_v2(cu_context *context, unsigned flags, int device) {
    (void)flags;
    private_context.device = device;
    *context = &private_context;
    return cuCtxPushCurrent_v2(*context);
}

cu_result cuCtxGetCurrent(cu_context *context) {
    *context = fake_current();
    return 0;
}

cu_result cuCtxPushCurrent_v2(cu_context context) {
    fake_insist(depth < MAX_CONTEXT_DEPTH, "pushes without pops");
    context_stack[++depth] = context;
    return 0;
}

cu_result cuCtxPopCurrent_v2(cu_context *context) {
    fake_insist(depth > 0, "a pop without a push");
    *context = context_stack[depth--];
    return 0;
}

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

static cu_result allocate(ist_memory_kind kind, size_t bytes, void *address) {
    void *start = NULL;
    if (fake_state_if_relaxed())
        return fake_state();
    if (bytes > FAKE_MEMORY_BYTES - fake_cuda.device_bytes || posix_memalign(&start, 256, bytes) != 0)
        return ISTI_CUDA_ERROR_OUT_OF_MEMORY;
    fake_add((fake_block){start, bytes, fake_current(), kind});
    memcpy(address, &start, sizeof start);
    return 0;
}

static cu_result release(void *start, bool is_pinned) {
    fake_insist((fake_remove(start).kind == IST_MEMORY_PINNED) == is_pinned,
                "a block freed by the wrong function");
    free(start);
    return fake_state_if_relaxed();
}

cu_result cuMemAlloc_v2(cu_address *block, size_t bytes) {
    return allocate(IST_MEMORY_DEVICE, bytes, block);
}

cu_result cuMemAllocManaged(cu_address *block, size_t bytes, unsigned flags) {
    fake_insist(flags == ISTI_CU_MEM_ATTACH_GLOBAL, "managed memory that not every stream may use");
    fake_cuda.managed_allocations++;
    return allocate(IST_MEMORY_MANAGED, bytes, block);
}

cu_result cuMemHostAlloc(void **block, size_t bytes, unsigned flags) {
    (void)flags;
    return allocate(IST_MEMORY_PINNED, bytes, block);
}

cu_result cuMemFree_v2(cu_address block) {
    return release((void *)block, false);
}

cu_result cuMemFreeHost(void *block) {
    return release(block, true);
}

cu_result cuModuleLoadDataEx(cu_module *module, const void *image, unsigned count, cu_enum *options,
                             void **values) {
    fake_insist(count == 2 && options[0] == ISTI_CU_JIT_ERROR_LOG_BUFFER, "a load without a log");
    if (fake_cuda.load_result)
        snprintf(values[0], (size_t)values[1], "line 5; fatal\nassembly aborted");
    fake_cuda.loads++;
    *module = (cu_module)image;
    return fake_state_if_relaxed() ? fake_state() : fake_cuda.load_result;
}

cu_result cuModuleUnload(cu_module module) {
    (void)module;
    fake_cuda.unloads++;
    return fake_state();
}

/* The only other kernel that the device tests load is the library's probe. */
cu_result cuModuleGetFunction(cu_function *function, cu_module module, const char *name) {
    (void)module;
    bool is_probe = strcmp(name, "ist_kernel_square") == 0;
    fake_insist(is_probe || strcmp(name, "ist_kernel_scramble") == 0, "an unknown kernel");
    *function = (cu_function)(is_probe ? isti_probe_program() : device_test_program())->entries;
    return fake_state() ? fake_state() : fake_cuda.find_result;
}

cu_result cuFuncGetAttribute(int *value, cu_enum attribute, cu_function function) {
    fake_insist(function && attribute == ISTI_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                "an unknown attribute");
    *value = FAKE_MAX_BLOCK_SIZE;
    return fake_state();
}
