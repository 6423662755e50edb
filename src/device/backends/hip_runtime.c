#include "device/backends/hip_runtime.h"

#include "base/internal.h"
#include "base/settings.h"
#include "device/backends/explanation.h"
#include "device/backends/symbols.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

/* These are HIP's own numbers, which were ROCm's until ROCm 10 came with HIP 7.15. */
#define OLDEST_MAJOR 5
#define NEWEST_MAJOR 7

isti_hip_runtime isti_hip;

/* HIP keeps a thread's last failure, which the caller's own hipGetLastError would take for its kernel's. */
static cu_result forget(cu_result result) {
    if (result != ISTI_CUDA_SUCCESS)
        isti_hip.hipGetLastError();
    return result;
}

/* With no GPU, hipInit of ROCm 5 blames a device's number. The count says it plainly. */
static cu_result start(unsigned flags) {
    int count = 0;
    cu_result result = isti_hip.as_cuda.cuDeviceGetCount(&count);
    return result == ISTI_CUDA_SUCCESS ? isti_hip.hipInit(flags) : result;
}

#define ATTRIBUTE_PAIR(name, value, cuda_name) {ISTI_CU_DEVICE_ATTRIBUTE_##cuda_name, value},

static cu_result get_attribute(int *value, cu_enum attribute, int device) {
    static const cu_enum pairs[][2] = {ISTI_HIP_ATTRIBUTES(ATTRIBUTE_PAIR)};
    for (size_t i = 0; i < ISTI_LENGTH(pairs); i++)
        if (pairs[i][0] == attribute)
            return forget(isti_hip.hipDeviceGetAttribute(value, pairs[i][1], device));
    return ISTI_CUDA_ERROR_INVALID_VALUE;
}

/* HIP has a current device in place of a stack of contexts. A context here is a device's number plus one. */
static _Thread_local int callers_device;

static cu_result context_of(cu_context *context, int device) {
    *context = (cu_context)(uintptr_t)(device + 1); /* NOLINT(bugprone-misplaced-widening-cast) */
    return ISTI_CUDA_SUCCESS;
}

static int device_of(cu_context context) {
    return (int)(uintptr_t)context - 1;
}

static cu_result get_context(cu_context *context) {
    int device = 0;
    cu_result result = isti_hip.hipGetDevice(&device);
    return result == ISTI_CUDA_SUCCESS ? context_of(context, device) : result;
}

static cu_result push_context(cu_context context) {
    cu_result result = isti_hip.hipGetDevice(&callers_device);
    return result == ISTI_CUDA_SUCCESS ? isti_hip.hipSetDevice(device_of(context)) : result;
}

static cu_result pop_context(cu_context *context) {
    *context = NULL;
    return forget(isti_hip.hipSetDevice(callers_device));
}

/* HIP has pointers where CUDA has integers. */
static void *pointer_of(cu_address address) {
    return (void *)(uintptr_t)address;
}

static cu_result allocate(cu_address *address, size_t bytes) {
    void *block = NULL;
    cu_result result = isti_hip.hipMalloc(&block, bytes);
    *address = (uintptr_t)block;
    return result;
}

static cu_result allocate_managed(cu_address *address, size_t bytes, unsigned flags) {
    void *block = NULL;
    cu_result result = isti_hip.hipMallocManaged(&block, bytes, flags);
    *address = (uintptr_t)block;
    return result;
}

/* Without the flag, a wait for an event would not show the host what a kernel wrote. */
static cu_result allocate_pinned(void **block, size_t bytes, unsigned flags) {
    return isti_hip.hipHostMalloc(block, bytes, flags | ISTI_hipHostMallocCoherent);
}

static cu_result free_block(cu_address block) {
    return forget(isti_hip.hipFree(pointer_of(block)));
}

/* The shared code asks only for the device's address of pinned memory. */
static cu_result get_pointer_attributes(unsigned count, cu_enum *attributes, void **values,
                                        cu_address address) {
    if (count != 1 || attributes[0] != ISTI_CU_POINTER_ATTRIBUTE_DEVICE_POINTER)
        return ISTI_CUDA_ERROR_INVALID_VALUE;
    void *mapped = NULL;
    cu_result result = isti_hip.hipHostGetDevicePointer(&mapped, pointer_of(address), 0);
    *(cu_address *)values[0] = (uintptr_t)mapped;
    return result;
}

static cu_result prefetch(cu_address start, size_t bytes, int device, cu_stream stream) {
    return isti_hip.hipMemPrefetchAsync(pointer_of(start), bytes, device, stream);
}

static cu_result advise(cu_address start, size_t bytes, cu_enum advice, int device) {
    return isti_hip.hipMemAdvise(pointer_of(start), bytes, advice, device);
}

static cu_result copy(cu_address destination, cu_address source, size_t bytes, cu_stream stream) {
    return isti_hip.hipMemcpyAsync(pointer_of(destination), pointer_of(source), bytes, ISTI_hipMemcpyDefault,
                                   stream);
}

static cu_result enable_peer(cu_context peer, unsigned flags) {
    return forget(isti_hip.hipDeviceEnablePeerAccess(device_of(peer), flags));
}

static cu_result copy_from_peer(cu_address destination, cu_context to, cu_address source, cu_context from,
                                size_t bytes, cu_stream stream) {
    return isti_hip.hipMemcpyPeerAsync(pointer_of(destination), device_of(to), pointer_of(source),
                                       device_of(from), bytes, stream);
}

static cu_result fill(cu_address destination, unsigned char value, size_t bytes, cu_stream stream) {
    return isti_hip.hipMemsetD8Async(pointer_of(destination), value, bytes, stream);
}

/* From ROCm 7 on this is no failure, and forgetting it would lose one of the caller's. */
static cu_result query_event(cu_event event) {
    cu_result result = isti_hip.hipEventQuery(event);
    return result == ISTI_CUDA_ERROR_NOT_READY && isti_hip.major >= 7 ? result : forget(result);
}

/* The options are for a compiler, and this code needs none. */
static cu_result load_module(cu_module *module, const void *image, unsigned count, cu_enum *options,
                             void **values) {
    (void)count, (void)options, (void)values;
    return isti_hip.hipModuleLoadData(module, image);
}

static const isti_cuda_functions translations = {
    .cuInit = start,
    .cuDeviceGetAttribute = get_attribute,
    .cuDevicePrimaryCtxRetain = context_of,
    .cuCtxGetCurrent = get_context,
    .cuCtxPushCurrent_v2 = push_context,
    .cuCtxPopCurrent_v2 = pop_context,
    .cuMemAlloc_v2 = allocate,
    .cuMemAllocManaged = allocate_managed,
    .cuMemHostAlloc = allocate_pinned,
    .cuMemFree_v2 = free_block,
    .cuPointerGetAttributes = get_pointer_attributes,
    .cuMemPrefetchAsync = prefetch,
    .cuMemAdvise = advise,
    .cuMemcpyAsync = copy,
    .cuCtxEnablePeerAccess = enable_peer,
    .cuMemcpyPeerAsync = copy_from_peer,
    .cuMemsetD8Async = fill,
    .cuEventQuery = query_event,
    .cuModuleLoadDataEx = load_module,
};

/* `folder` ends in a slash, or is empty for the library path. */
static void *open_newest(const char *folder, int flags) {
    void *library = NULL;
    for (int major = NEWEST_MAJOR; !library && major >= OLDEST_MAJOR; major--) {
        char path[PATH_MAX + 32];
        snprintf(path, sizeof path, "%slibamdhip64.so.%d", folder, major);
        library = dlopen(path, RTLD_NOW | RTLD_LOCAL | flags);
    }
    return library;
}

static int newest_first(const void *a, const void *b) {
    return strverscmp(*(char *const *)b, *(char *const *)a);
}

/* From ROCm 7.14 on each release has a folder of its own, to which only a full installation links `lib`. */
static void *open_under(const char *home) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/lib/", home);
    void *library = open_newest(folder, 0);
    snprintf(folder, sizeof folder, "%s/core-*/lib/", home);
    glob_t found = {0};
    if (!library && glob(folder, GLOB_NOSORT, NULL, &found) == 0)
        qsort((void *)found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, newest_first);
    for (size_t i = 0; !library && i < found.gl_pathc; i++)
        library = open_newest(found.gl_pathv[i], 0);
    globfree(&found);
    return library;
}

/* Two runtimes in one process would not know each other's memory, so one that is loaded comes first. */
static ist_status open_library(void **out) {
    const char *chosen = isti_setting("ISTHMUS_HIP"), *home = isti_setting("ROCM_PATH");
    if (chosen) {
        *out = dlopen(chosen, RTLD_NOW | RTLD_LOCAL);
        return *out ? IST_OK : ist_fail(IST_UNAVAILABLE, "ISTHMUS_HIP: %s", dlerror());
    }
    *out = open_newest("", RTLD_NOLOAD);
    if (!*out && home)
        *out = open_under(home);
    if (!*out)
        *out = open_newest("", 0);
    if (!*out)
        *out = open_under("/opt/rocm");
    return *out ? IST_OK
                : ist_fail(IST_UNAVAILABLE,
                           "no HIP runtime was found (libamdhip64.so.%d to .%d, on the library path or under "
                           "ROCM_PATH or /opt/rocm)",
                           OLDEST_MAJOR, NEWEST_MAJOR);
}

#define OWN(result, name, parameters) {#name, &isti_hip.name},
#define TWIN(name, cuda_name) {#name, &isti_hip.as_cuda.cuda_name},

static ist_status find_functions(void *library) {
    static const isti_symbol required[] = {ISTI_HIP_FUNCTIONS(OWN) ISTI_HIP_TWINS(TWIN)};
    static const isti_symbol captures[] = {ISTI_HIP_CAPTURE_TWINS(TWIN)};
    static const isti_symbol properties[] = {{"hipGetDevicePropertiesR0600", &isti_hip.get_properties},
                                             {"hipGetDeviceProperties", &isti_hip.get_properties}};
    isti_hip.as_cuda = translations;
    isti_find_symbols(library, captures, ISTI_LENGTH(captures));
    const char *missing = isti_find_symbols(library, required, ISTI_LENGTH(required));
    if (!missing && isti_find_symbols(library, &properties[0], 1))
        missing = isti_find_symbols(library, &properties[1], 1);
    return missing ? ist_fail(IST_UNAVAILABLE, "the HIP runtime lacks %s; update ROCm", missing) : IST_OK;
}

ist_status isti_hip_open(void) {
    IST_TRY(open_library(&isti_hip.library));
    IST_TRY(find_functions(isti_hip.library));
    Dl_info place;
    if (!dladdr(dlsym(isti_hip.library, "hipInit"), &place) || !realpath(place.dli_fname, isti_hip.path))
        return ist_fail(IST_UNAVAILABLE, "the HIP runtime's file cannot be found again");
    cu_result result = isti_hip.hipRuntimeGetVersion(&isti_hip.version);
    if (result != ISTI_CUDA_SUCCESS)
        return isti_hip_fail(result);
    isti_hip.major = isti_hip.version / ISTI_HIP_MAJOR_UNIT;
    if (isti_hip.major < OLDEST_MAJOR || isti_hip.major > NEWEST_MAJOR)
        return ist_fail(IST_UNAVAILABLE, "%.256s is of HIP %d, and this library knows %d to %d",
                        isti_hip.path, isti_hip.major, OLDEST_MAJOR, NEWEST_MAJOR);
    return IST_OK;
}

/* ROCm 5 refuses a pageable address, and later ones call it unregistered. */
bool isti_hip_find_pointer(const void *pointer, hip_pointer *out) {
    *out = (hip_pointer){0};
    return forget(isti_hip.hipPointerGetAttributes((void *)out, pointer)) == ISTI_CUDA_SUCCESS &&
           (out->is_managed || out->type == ISTI_HIP_MEMORY_TYPE_HOST(isti_hip.major) ||
            out->type == ISTI_HIP_MEMORY_TYPE_DEVICE(isti_hip.major));
}

/* No other call gives it. A search serves each layout of the struct. */
void isti_hip_read_architecture(int device, char out[ISTI_HIP_ARCHITECTURE_BYTES]) {
    hip_properties properties = {0};
    const char *name = NULL;
    if (forget(isti_hip.get_properties(&properties, device)) == ISTI_CUDA_SUCCESS)
        name = memmem(properties.rest, sizeof properties.rest - ISTI_HIP_ARCHITECTURE_BYTES, "gfx",
                      strlen("gfx"));
    snprintf(out, ISTI_HIP_ARCHITECTURE_BYTES, "%.*s", ISTI_HIP_ARCHITECTURE_BYTES - 1, name ? name : "");
}

static const char no_gpu[] =
    "the HIP runtime finds no GPU; there is none, this user may not open /dev/kfd, or "
    "HIP_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES or a container hides it";

static const isti_explanation explanations[] = {
    {ISTI_CUDA_ERROR_OUT_OF_MEMORY, IST_OUT_OF_MEMORY, "out of memory"},
    {ISTI_hipErrorInsufficientDriver, IST_UNAVAILABLE,
     "the kernel's amdgpu module is too old for this runtime"},
    {ISTI_CUDA_ERROR_NO_DEVICE, IST_UNAVAILABLE, no_gpu},
    {ISTI_CUDA_ERROR_NO_BINARY_FOR_GPU, IST_UNAVAILABLE, "this ROCm makes no code for this GPU"},
    {ISTI_CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, IST_INVALID_ARGUMENT,
     "some of those pages are pinned already"},
    {ISTI_CUDA_ERROR_NOT_SUPPORTED, IST_UNAVAILABLE, "this GPU or system does not support that"},
};

ist_status isti_hip_fail(cu_result result) {
    forget(result);
    return isti_explain(explanations, ISTI_LENGTH(explanations), "HIP", (int)result,
                        isti_hip.hipGetErrorString(result));
}
