/* The CUDA driver, called directly, so that a peer pays for nothing of ours. */
#ifndef BENCH_CUDA_CALLS_H
#define BENCH_CUDA_CALLS_H

#include <cuda.h>

/* cuda.h turns some of these names into those of later versions. */
#define CUDA_FUNCTIONS(X)                                                                                    \
    X(cuCtxSetCurrent)                                                                                       \
    X(cuDeviceGet)                                                                                           \
    X(cuDeviceGetDefaultMemPool)                                                                             \
    X(cuDevicePrimaryCtxRetain)                                                                              \
    X(cuEventCreate)                                                                                         \
    X(cuEventRecord)                                                                                         \
    X(cuGetErrorString)                                                                                      \
    X(cuLaunchKernel)                                                                                        \
    X(cuMemAllocAsync)                                                                                       \
    X(cuMemcpyDtoH)                                                                                          \
    X(cuMemcpyHtoD)                                                                                          \
    X(cuMemFreeAsync)                                                                                        \
    X(cuMemPoolGetAttribute)                                                                                 \
    X(cuMemPoolSetAttribute)                                                                                 \
    X(cuMemPoolTrimTo)                                                                                       \
    X(cuModuleGetFunction)                                                                                   \
    X(cuModuleLoadData)                                                                                      \
    X(cuStreamCreate)                                                                                        \
    X(cuStreamDestroy)                                                                                       \
    X(cuStreamSynchronize)                                                                                   \
    X(cuStreamWaitEvent)

#define CUDA_MEMBER(name) __typeof__(name) *(name);
extern struct cuda_calls { CUDA_FUNCTIONS(CUDA_MEMBER) } cuda;

/* Opens the driver, which the library has started, and makes a GPU's primary context current. */
void cuda_start(int ordinal, CUdevice *device, CUcontext *context);

/* Ends the program if the call fails. */
#define CALL(call) cuda_require(cuda.call, #call)
void cuda_require(CUresult result, const char *call);

#endif
