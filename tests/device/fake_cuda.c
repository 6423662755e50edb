/* A stand-in for NVIDIA's driver. It does all work at once in host memory, and runs the host's code for the
 * device tests' kernel. It ends the process on what a real driver may punish: a call in the wrong context,
 * in a forked child, or after its own exit handler. */
#include "fake_cuda.h"

#include <isthmus/program.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_BLOCKS 256
#define MAX_CONTEXT_DEPTH 4

/* gcc 12's leak checker can crash on thread-local storage that is allocated after dlopen. */
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declarator */
#define DECLARE(symbol, parameters) cu_result symbol parameters;
ISTI_CUDA_FUNCTIONS(DECLARE)
cu_result cuCtxCreate_v2(cu_context *context, unsigned flags, int device);
IST_DECLARE_PROGRAM(device_test_program);
IST_DECLARE_PROGRAM(isti_probe_program);

/* The handle of a stream or an event is that of its context. */
struct CUctx_st {
    int device;
    _Atomic cu_result sticky;
};

typedef struct allocation {
    char *start;
    size_t bytes;
    cu_context context;
    ist_memory_kind kind;
} allocation;

fake_cuda_controls fake_cuda = {.device_count = 1};

static pid_t owner;
static bool has_shut_down;
static struct CUctx_st primary_contexts[FAKE_MAX_DEVICES] = {{0}, {1}}, private_context;
static PER_THREAD cu_context context_stack[MAX_CONTEXT_DEPTH + 1];
static PER_THREAD int depth;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static allocation allocations[MAX_BLOCKS];
static _Atomic size_t device_bytes;

static void insist(bool condition, const char *mistake) {
    if (condition)
        return;
    fprintf(stderr, "the fake CUDA driver saw %s\n", mistake);
    _Exit(1);
}

static cu_context current(void) {
    insist(getpid() == owner, "a call in a forked child, or before cuInit");
    insist(!has_shut_down, "a call after its exit handler");
    return context_stack[depth];
}

/* Gives the current context's sticky error. */
static cu_result state(void) {
    insist(current() != NULL, "a call with no context");
    return current()->sticky;
}

static cu_result state_of_stream(cu_stream stream) {
    insist(stream != NULL, "stream 0, whose meaning depends on the symbol");
    insist(stream == ISTI_CU_STREAM_LEGACY || (cu_context)stream == current(), "another context's stream");
    return state();
}

static cu_result state_of_event(cu_event event) {
    insist((cu_context)event == current(), "another context's event");
    return state();
}

static void shut_down(void) {
    has_shut_down = true;
}

cu_result cuInit(unsigned flags) {
    insist(flags == 0, "flags for cuInit");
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

/* Each attribute's value is its own number. */
cu_result cuDeviceGetAttribute(int *value, cu_enum attribute, int device) {
    insist(device < fake_cuda.device_count, "a device that it does not have");
    *value = (int)attribute;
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
    *context = current();
    return 0;
}

cu_result cuCtxPushCurrent_v2(cu_context context) {
    insist(depth < MAX_CONTEXT_DEPTH, "pushes without pops");
    context_stack[++depth] = context;
    return 0;
}

cu_result cuCtxPopCurrent_v2(cu_context *context) {
    insist(depth > 0, "a pop without a push");
    *context = context_stack[depth--];
    return 0;
}

static allocation find(cu_address address) {
    allocation found = {0};
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < MAX_BLOCKS; i++)
        if (address - (uintptr_t)allocations[i].start < allocations[i].bytes)
            found = allocations[i];
    pthread_mutex_unlock(&lock);
    return found;
}

cu_result cuPointerGetAttributes(unsigned count, cu_enum *attributes, void **values, cu_address address) {
    current();
    allocation found = find(address);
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
    *free_bytes = FAKE_MEMORY_BYTES - device_bytes;
    *total_bytes = FAKE_MEMORY_BYTES;
    return state();
}

static cu_result allocate(ist_memory_kind kind, size_t bytes, void *address) {
    void *start = NULL;
    if (state())
        return state();
    if (bytes > FAKE_MEMORY_BYTES - device_bytes || posix_memalign(&start, 256, bytes) != 0)
        return ISTI_CUDA_ERROR_OUT_OF_MEMORY;
    device_bytes += kind == IST_MEMORY_DEVICE ? bytes : 0;
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (allocations[i].start)
        insist(++i < MAX_BLOCKS, "too many blocks");
    allocations[i] = (allocation){start, bytes, current(), kind};
    pthread_mutex_unlock(&lock);
    memcpy(address, &start, sizeof start);
    return 0;
}

static cu_result release(void *start, bool is_pinned) {
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (allocations[i].start != start)
        insist(++i < MAX_BLOCKS, "a free of no block");
    insist((allocations[i].kind == IST_MEMORY_PINNED) == is_pinned, "a block freed by the wrong function");
    device_bytes -= allocations[i].kind == IST_MEMORY_DEVICE ? allocations[i].bytes : 0;
    allocations[i] = (allocation){0};
    pthread_mutex_unlock(&lock);
    free(start);
    return state();
}

cu_result cuMemAlloc_v2(cu_address *block, size_t bytes) {
    return allocate(IST_MEMORY_DEVICE, bytes, block);
}

cu_result cuMemAllocManaged(cu_address *block, size_t bytes, unsigned flags) {
    insist(flags == ISTI_CU_MEM_ATTACH_GLOBAL, "managed memory that not every stream may use");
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

cu_result cuMemcpyAsync(cu_address destination, cu_address source, size_t bytes, cu_stream stream) {
    memcpy((void *)destination, (void *)source, bytes);
    return state_of_stream(stream);
}

cu_result cuMemsetD8Async(cu_address destination, unsigned char value, size_t bytes, cu_stream stream) {
    insist(find(destination).start != NULL, "a fill of pageable memory");
    memset((void *)destination, value, bytes);
    return state_of_stream(stream);
}

cu_result cuStreamCreate(cu_stream *stream, unsigned flags) {
    insist(flags == ISTI_CU_STREAM_NON_BLOCKING, "a stream that waits for the default one");
    *stream = (cu_stream)current();
    return state();
}

cu_result cuStreamDestroy_v2(cu_stream stream) {
    return state_of_stream(stream);
}

cu_result cuStreamSynchronize(cu_stream stream) {
    return state_of_stream(stream);
}

cu_result cuStreamWaitEvent(cu_stream stream, cu_event event, unsigned flags) {
    insist(event && flags == 0, "a malformed wait");
    return state_of_stream(stream);
}

cu_result cuEventCreate(cu_event *event, unsigned flags) {
    (void)flags;
    *event = (cu_event)current();
    return state();
}

cu_result cuEventDestroy_v2(cu_event event) {
    return state_of_event(event);
}

cu_result cuEventRecord(cu_event event, cu_stream stream) {
    state_of_event(event);
    return state_of_stream(stream);
}

cu_result cuEventSynchronize(cu_event event) {
    return state_of_event(event);
}

cu_result cuEventQuery(cu_event event) {
    return state_of_event(event);
}

cu_result cuEventElapsedTime(float *milliseconds, cu_event start, cu_event end) {
    *milliseconds = 1;
    state_of_event(start);
    return state_of_event(end);
}

cu_result cuModuleLoadDataEx(cu_module *module, const void *image, unsigned count, cu_enum *options,
                             void **values) {
    insist(count == 2 && options[0] == ISTI_CU_JIT_ERROR_LOG_BUFFER, "a load without a log");
    if (fake_cuda.load_result)
        snprintf(values[0], (size_t)values[1], "line 5; fatal\nassembly aborted");
    fake_cuda.loads++;
    *module = (cu_module)image;
    return state() ? state() : fake_cuda.load_result;
}

cu_result cuModuleUnload(cu_module module) {
    (void)module;
    fake_cuda.unloads++;
    return state();
}

/* The only other kernel that the device tests load is the library's probe. */
cu_result cuModuleGetFunction(cu_function *function, cu_module module, const char *name) {
    (void)module;
    bool is_probe = strcmp(name, "ist_kernel_square") == 0;
    insist(is_probe || strcmp(name, "ist_kernel_scramble") == 0, "an unknown kernel");
    *function = (cu_function)(is_probe ? isti_probe_program() : device_test_program())->entries;
    return state() ? state() : fake_cuda.find_result;
}

cu_result cuFuncGetAttribute(int *value, cu_enum attribute, cu_function function) {
    insist(function && attribute == ISTI_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, "an unknown attribute");
    *value = FAKE_MAX_BLOCK_SIZE;
    return state();
}

cu_result cuLaunchKernel(cu_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                         unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                         cu_stream stream, void **parameters, void **extra) {
    uint64_t first = *(uint64_t *)parameters[1], threads = (uint64_t)grid_x * block_x;
    uint32_t count = *(uint32_t *)parameters[2];
    insist(grid_y * grid_z * block_y * block_z == 1 && !shared_bytes && !extra, "a malformed launch");
    insist(grid_x <= INT32_MAX && threads <= UINT32_MAX, "a grid that is too large");
    insist(threads >= count && threads - count < block_x, "a grid that does not fit the count");
    if (state_of_stream(stream))
        return state();
    fake_cuda.launches++;
    fake_cuda.launched_items += count;
    fake_cuda.launched_end = first + count;
    fake_cuda.block_size = block_x;
    /* The arguments of both kernels begin with the pointer that they write through. */
    if (!find(*(cu_address *)parameters[0]).start)
        current()->sticky = ISTI_CUDA_ERROR_ILLEGAL_ADDRESS;
    else if (!fake_cuda.skips_kernels)
        ((const ist_program_entry *)function)->run(parameters[0], first, first + count);
    return 0;
}
