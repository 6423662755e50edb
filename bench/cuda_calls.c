#include "cuda_calls.h"

#include "report.h"

#include <dlfcn.h>
#include <string.h>

struct cuda_calls cuda;

void cuda_require(CUresult result, const char *call) {
    if (result == CUDA_SUCCESS)
        return;
    const char *words = "";
    cuda.cuGetErrorString(result, &words);
    require(ist_fail(IST_DEVICE_ERROR, "%s: %s (CUDA error %d)", call, words ? words : "", (int)result));
}

static void find(void *library, const char *name, void *member) {
    void *address = library ? dlsym(library, name) : NULL;
    if (!address)
        require(ist_fail(IST_UNAVAILABLE, "the NVIDIA driver lacks %s", name));
    memcpy(member, &address, sizeof address);
}

#define QUOTE(name) #name
#define FIND(name) find(library, QUOTE(name), &cuda.name);

void cuda_start(int ordinal, CUdevice *device, CUcontext *context) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    CUDA_FUNCTIONS(FIND)
    CALL(cuDeviceGet(device, ordinal));
    CALL(cuDevicePrimaryCtxRetain(context, *device));
    CALL(cuCtxSetCurrent(*context));
}
