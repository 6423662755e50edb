/* A stand-in for NVIDIA's driver. It does all work at once in host memory, and runs the host's code for the
 * device tests' kernel. It ends the process on what a real driver may punish: a call in the wrong context,
 * in a forked child or after its own exit handler, or one that would ruin a capture. */
#include "fake_cuda_state.h"

#include <isthmus/kernel.h>
#include <isthmus/program.h>

#include <stdio.h>
#include <unistd.h>

#define MAX_CONTEXT_DEPTH 4
#define PREFIX "ist_entry_"

cu_result cuCtxCreate_v2(cu_context *context, unsigned flags, int device);
IST_DECLARE_PROGRAM(device_test_program);
IST_DECLARE_PROGRAM(isti_bandwidth_program);
IST_DECLARE_PROGRAM(isti_probe_program);

#define ATTRIBUTE(name) [ISTI_CU_DEVICE_ATTRIBUTE_##name]

/* Its multiprocessor is an H100's. */
fake_cuda_controls fake_cuda = {
    .device_count = 1,
    .driver_version = 13000,
    .architecture = 90,
    .block_shared_bytes = 227 << 10,
    .registers = 32,
    .max_block_size = FAKE_MAX_BLOCK_SIZE,
    .attributes =
        {
            ATTRIBUTE(WARP_SIZE) = 32,
            ATTRIBUTE(MAX_THREADS_PER_BLOCK) = 1024,
            ATTRIBUTE(MAX_REGISTERS_PER_BLOCK) = 65536,
            ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK) = 48 << 10,
            ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK) = 1024,
            ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR) = 2048,
            ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR) = 32,
            ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR) = 65536,
            ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) = 228 << 10,
            ATTRIBUTE(COMPUTE_MODE) = ISTI_CU_COMPUTEMODE_EXCLUSIVE_PROCESS,
        },
};
const ist_program_entry fake_tiles, fake_stranger;

static pid_t owner;
static bool has_shut_down;
static struct CUctx_st primary_contexts[FAKE_MAX_DEVICES] = {{0}, {1}}, private_context;
static PER_THREAD cu_context context_stack[MAX_CONTEXT_DEPTH + 1];
static PER_THREAD int depth;
PER_THREAD bool fake_is_drivers_thread;

void fake_object_to(const char *mistake) {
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

cu_result cuDriverGetVersion(int *version) {
    *version = fake_cuda.driver_version;
    return 0;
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

cu_result cuDeviceGetPCIBusId(char *address, int bytes, int device) {
    snprintf(address, (size_t)bytes, "0000:%02X:00.0", 0x3B + device);
    return 0;
}

cu_result cuDeviceGetUuid_v2(struct CUuuid_st *uuid, int device) {
    for (int i = 0; i < ISTI_CU_UUID_BYTES; i++)
        ((unsigned char *)uuid)[i] = (unsigned char)(0x11 * i + device);
    return 0;
}

cu_result cuDeviceTotalMem_v2(size_t *bytes, int device) {
    (void)device;
    *bytes = FAKE_MEMORY_BYTES;
    return 0;
}

cu_result cuDeviceGetAttribute(int *value, cu_enum attribute, int device) {
    fake_insist(device < fake_cuda.device_count, "a device that it does not have");
    fake_insist(attribute < FAKE_ATTRIBUTES, "an unknown attribute");
    if (fake_cuda.first_unknown_attribute && attribute >= fake_cuda.first_unknown_attribute)
        return ISTI_CUDA_ERROR_INVALID_VALUE;
    *value = fake_cuda.attributes[attribute] ? fake_cuda.attributes[attribute] : (int)attribute;
    if (attribute == fake_cuda.lacking_attribute)
        *value = 0;
    if (attribute == ISTI_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
        *value = fake_cuda.block_shared_bytes;
    if (fake_cuda.architecture && attribute == ISTI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        *value = fake_cuda.architecture / 10;
    if (fake_cuda.architecture && attribute == ISTI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
        *value = fake_cuda.architecture % 10;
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

/* A kernel that it has no code for can be loaded and described, but not launched. */
cu_result cuModuleGetFunction(cu_function *function, cu_module module, const char *name) {
    (void)module;
    const ist_program *known[] = {device_test_program(), isti_probe_program(), isti_bandwidth_program()};
    const ist_program_entry *found = strcmp(name, "ist_entry_tiles") == 0 ? &fake_tiles : &fake_stranger;
    for (size_t i = 0; i < sizeof known / sizeof(void *); i++)
        if (strncmp(name, PREFIX, strlen(PREFIX)) == 0 &&
            strcmp(name + strlen(PREFIX), known[i]->entries->name) == 0)
            found = known[i]->entries;
    *function = (cu_function)found;
    return fake_state() ? fake_state() : fake_cuda.find_result;
}

cu_result cuFuncGetAttribute(int *value, cu_enum attribute, cu_function function) {
    const int values[] = {[ISTI_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = fake_cuda.max_block_size,
                          [ISTI_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = FAKE_STATIC_SHARED_BYTES,
                          [ISTI_CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = FAKE_LOCAL_BYTES,
                          [ISTI_CU_FUNC_ATTRIBUTE_NUM_REGS] = fake_cuda.registers};
    fake_insist(function && attribute < sizeof values / sizeof *values && values[attribute],
                "an unknown attribute");
    *value = values[attribute];
    return fake_state();
}

cu_result cuFuncSetAttribute(cu_function function, cu_enum attribute, int value) {
    fake_insist(function && attribute == ISTI_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                "an unknown attribute");
    fake_insist(value + FAKE_STATIC_SHARED_BYTES <= fake_cuda.block_shared_bytes,
                "more shared memory than the card has");
    fake_cuda.allowed_shared_bytes = value;
    return fake_state_if_relaxed();
}
