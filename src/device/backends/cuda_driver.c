#include "device/backends/cuda_driver.h"

#include "base/internal.h"
#include "device/backends/explanation.h"
#include "device/backends/symbols.h"

#include <dlfcn.h>

#define LIBRARY "libcuda.so.1"

isti_cuda_functions isti_cuda;
const char *isti_cuda_missing[ISTI_CUDA_FEATURE_COUNT];

#define SYMBOL(name, parameters) {#name, &isti_cuda.name},
static const isti_symbol required[] = {ISTI_CUDA_FUNCTIONS(SYMBOL)};
static const isti_symbol ranges[] = {ISTI_CUDA_RANGE_FUNCTIONS(SYMBOL)};
static const isti_symbol captures[] = {ISTI_CUDA_CAPTURE_FUNCTIONS(SYMBOL)};
static const isti_symbol pools[] = {ISTI_CUDA_POOL_FUNCTIONS(SYMBOL)};
static const isti_symbol uuids[] = {ISTI_CUDA_UUID_FUNCTIONS(SYMBOL)};

ist_status isti_cuda_driver_open(void) {
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return ist_fail(IST_UNAVAILABLE, "no NVIDIA driver was found (%s)", dlerror());
    const char *missing = isti_find_symbols(library, required, ISTI_LENGTH(required));
    if (missing)
        return ist_fail(IST_UNAVAILABLE, LIBRARY " lacks %s; update the NVIDIA driver", missing);
    isti_cuda_missing[ISTI_CUDA_RANGES] = isti_find_symbols(library, ranges, ISTI_LENGTH(ranges));
    isti_cuda_missing[ISTI_CUDA_CAPTURES] = isti_find_symbols(library, captures, ISTI_LENGTH(captures));
    isti_cuda_missing[ISTI_CUDA_POOLS] = isti_find_symbols(library, pools, ISTI_LENGTH(pools));
    isti_cuda_missing[ISTI_CUDA_UUIDS] = isti_find_symbols(library, uuids, ISTI_LENGTH(uuids));
    return IST_OK;
}

ist_status isti_cuda_require(isti_cuda_feature feature, const char *device_name, const char *action) {
    if (isti_cuda_missing[feature])
        return ist_fail(IST_UNAVAILABLE, "%s: cannot %s: " LIBRARY " lacks %s; update the NVIDIA driver",
                        device_name, action, isti_cuda_missing[feature]);
    return IST_OK;
}

/* The results for which the driver has no words, or none that say what to do. */
static const isti_explanation explanations[] = {
    {ISTI_CUDA_ERROR_OUT_OF_MEMORY, IST_OUT_OF_MEMORY, "out of memory"},
    {ISTI_CUDA_ERROR_NOT_INITIALIZED, IST_UNAVAILABLE,
     "the driver does not start, as happens in a forked child of a process that had used CUDA"},
    {ISTI_CUDA_ERROR_DEINITIALIZED, IST_UNAVAILABLE,
     "the driver has shut down, since the process is exiting"},
    {ISTI_CUDA_ERROR_STUB_LIBRARY, IST_UNAVAILABLE,
     LIBRARY " is the toolkit's stub, not a driver; take its folder off the library path"},
    {ISTI_CUDA_ERROR_DEVICE_UNAVAILABLE, IST_UNAVAILABLE,
     "the GPU is reserved by another process, or its compute mode forbids use"},
    {ISTI_CUDA_ERROR_NO_DEVICE, IST_UNAVAILABLE,
     "the driver finds no GPU; there is none, or CUDA_VISIBLE_DEVICES or a container hides it"},
    {ISTI_CUDA_ERROR_NO_BINARY_FOR_GPU, IST_UNAVAILABLE,
     "this build has no code for this GPU; build with clang, whose code runs from compute capability 6.0 on"},
    {ISTI_CUDA_ERROR_JIT_COMPILER_NOT_FOUND, IST_UNAVAILABLE,
     "the driver's PTX compiler, libnvidia-ptxjitcompiler.so.1, is missing"},
    {ISTI_CUDA_ERROR_UNSUPPORTED_PTX_VERSION, IST_UNAVAILABLE,
     "the driver is older than the nvcc that compiled the kernels; update it, or build with clang"},
    {ISTI_CUDA_ERROR_JIT_COMPILATION_DISABLED, IST_UNAVAILABLE,
     "the driver's PTX compiler is turned off; unset CUDA_DISABLE_PTX_JIT"},
    {ISTI_CUDA_ERROR_CONTEXT_IS_DESTROYED, IST_UNAVAILABLE,
     "the context has been destroyed, as by cudaDeviceReset, and with it all memory, streams and kernels"},
    {ISTI_CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, IST_INVALID_ARGUMENT,
     "some of those pages are pinned already"},
    {ISTI_CUDA_ERROR_NOT_SUPPORTED, IST_UNAVAILABLE, "this GPU or system does not support that"},
    {ISTI_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, IST_UNAVAILABLE,
     LIBRARY " and the kernel's NVIDIA module differ in version, as after an update without a reboot"},
    {ISTI_CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, IST_INVALID_ARGUMENT,
     "the capture was ruined by an earlier call"},
    {ISTI_CUDA_ERROR_STREAM_CAPTURE_UNJOINED, IST_INVALID_ARGUMENT,
     "a stream that joined it has work that was not waited for"},
    {ISTI_CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, IST_INVALID_ARGUMENT,
     "a stream that the default one waits for is capturing"},
};

ist_status isti_cuda_fail(cu_result result) {
    const char *words = NULL;
    isti_cuda.cuGetErrorString(result, &words);
    return isti_explain(explanations, ISTI_LENGTH(explanations), "CUDA", (int)result, words);
}
