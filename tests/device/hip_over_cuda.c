/* A stand-in for libamdhip64 that forwards to NVIDIA's driver, so that the hip back end can run where there
 * is no AMD GPU. It tests the library's code, not AMD's. HIP_OVER_CUDA_MAJOR is the ROCm that it poses as. */
#include "hip_over_cuda.h"

#include "device/backends/cuda_driver.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEVICES 16
#define ERROR_INVALID_DEVICE 101

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarators */
#define DECLARE_OWN(result, symbol, parameters) result symbol parameters;
#define DECLARE_TWIN(symbol, cuda_symbol) __typeof__(*isti_cuda.cuda_symbol) symbol;
/* NOLINTEND(bugprone-macro-parentheses) */
ISTI_HIP_FUNCTIONS(DECLARE_OWN)
ISTI_HIP_TWINS(DECLARE_TWIN)
ISTI_HIP_CAPTURE_TWINS(DECLARE_TWIN)
cu_result hipGetDeviceProperties(hip_properties *properties, int device);

static cu_context contexts[MAX_DEVICES];
static int device_count;
static _Thread_local int current_device;
static _Thread_local cu_result last_error;

static void start(void) {
    if (isti_cuda_driver_open() != IST_OK || isti_cuda.cuInit(0) || isti_cuda.cuDeviceGetCount(&device_count))
        device_count = 0;
    for (int i = 0; i < device_count; i++)
        if (i == MAX_DEVICES || isti_cuda.cuDevicePrimaryCtxRetain(&contexts[i], i))
            device_count = i;
}

static int major(void) {
    const char *chosen = getenv("HIP_OVER_CUDA_MAJOR");
    return chosen ? (int)strtol(chosen, NULL, 10) : 6;
}

static cu_result note(cu_result result) {
    if (result && (result != ISTI_CUDA_ERROR_NOT_READY || major() < 7))
        last_error = result;
    return result;
}

static cu_result leave(cu_result result) {
    cu_context popped = NULL;
    isti_cuda.cuCtxPopCurrent_v2(&popped);
    return note(result);
}

#define FORWARD(call) (isti_cuda.cuCtxPushCurrent_v2(contexts[current_device]), leave(isti_cuda.call))
#define ADDRESS(pointer) ((cu_address)(uintptr_t)(pointer))

/* HIP's default stream is null, and before ROCm 6.2 it had no other name. */
static cu_stream own(cu_stream stream) {
    if (stream == ISTI_CU_STREAM_LEGACY)
        abort();
    return stream ? stream : ISTI_CU_STREAM_LEGACY;
}

cu_result hipGetDeviceCount(int *count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    *count = device_count;
    return note(device_count ? ISTI_CUDA_SUCCESS : ISTI_CUDA_ERROR_NO_DEVICE);
}

cu_result hipInit(unsigned flags) {
    int count = 0;
    return hipGetDeviceCount(&count) || flags ? note(ERROR_INVALID_DEVICE) : ISTI_CUDA_SUCCESS;
}

cu_result hipRuntimeGetVersion(int *version) {
    *version = major() * ISTI_HIP_MAJOR_UNIT + 2 * ISTI_HIP_MINOR_UNIT + 345;
    return ISTI_CUDA_SUCCESS;
}

cu_result hipGetLastError(void) {
    cu_result result = last_error;
    last_error = ISTI_CUDA_SUCCESS;
    return result;
}

const char *hipGetErrorString(cu_result result) {
    const char *words = NULL;
    if (device_count)
        isti_cuda.cuGetErrorString(result, &words);
    return words ? words : "unknown error";
}

cu_result hipGetDevice(int *device) {
    *device = current_device;
    return ISTI_CUDA_SUCCESS;
}

cu_result hipSetDevice(int device) {
    if (device < 0 || device >= device_count)
        return note(ERROR_INVALID_DEVICE);
    current_device = device;
    return ISTI_CUDA_SUCCESS;
}

#define ATTRIBUTE_PAIR(name, value, cuda_name) {value, ISTI_CU_DEVICE_ATTRIBUTE_##cuda_name},

cu_result hipDeviceGetAttribute(int *value, cu_enum attribute, int device) {
    static const cu_enum pairs[][2] = {ISTI_HIP_ATTRIBUTES(ATTRIBUTE_PAIR)};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (pairs[i][0] == attribute)
            return FORWARD(cuDeviceGetAttribute(value, pairs[i][1], device));
    return note(ISTI_CUDA_ERROR_INVALID_VALUE);
}

/* The architecture lies where ROCm 5 has it. A model's name may begin like one. */
cu_result hipGetDeviceProperties(hip_properties *properties, int device) {
    int first = 0, second = 0;
    FORWARD(cuDeviceGetAttribute(&first, ISTI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    FORWARD(cuDeviceGetAttribute(&second, ISTI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    sprintf(properties->name, "gfx over CUDA");
    sprintf(properties->rest + 140, HIP_OVER_CUDA_ARCHITECTURE "%d%d", first, second);
    return ISTI_CUDA_SUCCESS;
}

int hipGetStreamDeviceId(cu_stream stream) {
    cu_context context = NULL;
    FORWARD(cuStreamGetCtx(own(stream), &context));
    int device = device_count - 1;
    while (device >= 0 && contexts[device] != context)
        device--;
    return device;
}

cu_result hipPointerGetAttributes(struct hipPointerAttribute_t *attributes, const void *pointer) {
    hip_pointer *out = (hip_pointer *)attributes;
    *out = (hip_pointer){0};
    cu_context context = NULL;
    cu_enum type = 0,
            names[] = {ISTI_CU_POINTER_ATTRIBUTE_CONTEXT, ISTI_CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                       ISTI_CU_POINTER_ATTRIBUTE_IS_MANAGED, ISTI_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *values[] = {&context, &type, &out->is_managed, &out->device};
    cu_result result = note(isti_cuda.cuPointerGetAttributes(4, names, values, ADDRESS(pointer)));
    if (result || (type != ISTI_CU_MEMORYTYPE_DEVICE && !context))
        return major() < 6 ? note(ISTI_CUDA_ERROR_INVALID_VALUE) : result;
    /* ROCm 6 has CUDA's numbers, with 3 for managed memory, and ROCm 5 counts from 0. */
    out->type = major() < 6 ? type - 1 : out->is_managed ? 3 : type;
    return ISTI_CUDA_SUCCESS;
}

cu_result hipHostGetDevicePointer(void **address, void *pointer, unsigned flags) {
    cu_enum name = ISTI_CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
    void *value = address;
    return flags ? note(ISTI_CUDA_ERROR_INVALID_VALUE)
                 : FORWARD(cuPointerGetAttributes(1, &name, &value, ADDRESS(pointer)));
}

cu_result hipHostMalloc(void **block, size_t bytes, unsigned flags) {
    return FORWARD(cuMemHostAlloc(block, bytes, flags & ~(unsigned)ISTI_hipHostMallocCoherent));
}

cu_result hipMemcpyAsync(void *destination, const void *source, size_t bytes, cu_enum kind,
                         cu_stream stream) {
    return kind == ISTI_hipMemcpyDefault
               ? FORWARD(cuMemcpyAsync(ADDRESS(destination), ADDRESS(source), bytes, own(stream)))
               : note(ISTI_CUDA_ERROR_INVALID_VALUE);
}

cu_result hipModuleLoadData(cu_module *module, const void *image) {
    char log[256];
    cu_enum options[] = {ISTI_CU_JIT_ERROR_LOG_BUFFER, ISTI_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    return FORWARD(cuModuleLoadDataEx(module, image, 2, options, values));
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a definition */
#define PASS(symbol, parameters, call)                                                                       \
    cu_result symbol parameters {                                                                            \
        return FORWARD(call);                                                                                \
    }

/* clang-format off */
PASS(hipDeviceGet, (int *device, int ordinal), cuDeviceGet(device, ordinal))
PASS(hipDeviceGetName, (char *name, int bytes, int device), cuDeviceGetName(name, bytes, device))
PASS(hipDeviceGetPCIBusId, (char *text, int bytes, int device), cuDeviceGetPCIBusId(text, bytes, device))
PASS(hipDeviceTotalMem, (size_t *bytes, int device), cuDeviceTotalMem_v2(bytes, device))
PASS(hipDeviceCanAccessPeer, (int *can, int device, int peer), cuDeviceCanAccessPeer(can, device, peer))
PASS(hipDeviceEnablePeerAccess, (int peer, unsigned flags), cuCtxEnablePeerAccess(contexts[peer], flags))
PASS(hipMemcpyPeerAsync, (void *target, int to, const void *source, int from, size_t bytes, cu_stream stream),
     cuMemcpyPeerAsync(ADDRESS(target), contexts[to], ADDRESS(source), contexts[from], bytes, own(stream)))
PASS(hipMemGetInfo, (size_t *free_bytes, size_t *bytes), cuMemGetInfo_v2(free_bytes, bytes))
PASS(hipMalloc, (void **block, size_t bytes), cuMemAlloc_v2((void *)block, bytes))
PASS(hipMallocManaged, (void **block, size_t bytes, unsigned flags),
     cuMemAllocManaged((void *)block, bytes, flags))
PASS(hipFree, (void *block), cuMemFree_v2(ADDRESS(block)))
PASS(hipHostFree, (void *block), cuMemFreeHost(block))
PASS(hipHostRegister, (void *start, size_t bytes, unsigned flags), cuMemHostRegister_v2(start, bytes, flags))
PASS(hipHostUnregister, (void *start), cuMemHostUnregister(start))
PASS(hipMemPrefetchAsync, (const void *start, size_t bytes, int device, cu_stream stream),
     cuMemPrefetchAsync(ADDRESS(start), bytes, device, own(stream)))
PASS(hipMemAdvise, (const void *start, size_t bytes, cu_enum advice, int device),
     cuMemAdvise(ADDRESS(start), bytes, advice, device))
PASS(hipMemsetD8Async, (void *start, unsigned char value, size_t bytes, cu_stream stream),
     cuMemsetD8Async(ADDRESS(start), value, bytes, own(stream)))
PASS(hipStreamCreateWithFlags, (cu_stream *stream, unsigned flags), cuStreamCreate(stream, flags))
PASS(hipStreamDestroy, (cu_stream stream), cuStreamDestroy_v2(stream))
PASS(hipStreamSynchronize, (cu_stream stream), cuStreamSynchronize(own(stream)))
PASS(hipStreamWaitEvent, (cu_stream stream, cu_event event, unsigned flags),
     cuStreamWaitEvent(own(stream), event, flags))
PASS(hipStreamIsCapturing, (cu_stream stream, cu_enum *status), cuStreamIsCapturing(own(stream), status))
PASS(hipThreadExchangeStreamCaptureMode, (cu_enum *mode), cuThreadExchangeStreamCaptureMode(mode))
PASS(hipStreamBeginCapture, (cu_stream stream, cu_enum mode), cuStreamBeginCapture_v2(stream, mode))
PASS(hipStreamEndCapture, (cu_stream stream, cu_graph *graph), cuStreamEndCapture(stream, graph))
PASS(hipGraphDestroy, (cu_graph graph), cuGraphDestroy(graph))
PASS(hipEventCreateWithFlags, (cu_event *event, unsigned flags), cuEventCreate(event, flags))
PASS(hipEventDestroy, (cu_event event), cuEventDestroy_v2(event))
PASS(hipEventRecord, (cu_event event, cu_stream stream), cuEventRecord(event, own(stream)))
PASS(hipEventSynchronize, (cu_event event), cuEventSynchronize(event))
PASS(hipEventQuery, (cu_event event), cuEventQuery(event))
PASS(hipEventElapsedTime, (float *time, cu_event from, cu_event to), cuEventElapsedTime(time, from, to))
PASS(hipModuleUnload, (cu_module module), cuModuleUnload(module))
PASS(hipModuleGetFunction, (cu_function *function, cu_module module, const char *name),
     cuModuleGetFunction(function, module, name))
PASS(hipFuncGetAttribute, (int *value, cu_enum attribute, cu_function function),
     cuFuncGetAttribute(value, attribute, function))
PASS(hipModuleLaunchKernel, (cu_function function, unsigned x, unsigned y, unsigned z, unsigned i, unsigned j,
                             unsigned k, unsigned shared, cu_stream stream, void **parameters, void **extra),
     cuLaunchKernel(function, x, y, z, i, j, k, shared, own(stream), parameters, extra))
/* clang-format on */
