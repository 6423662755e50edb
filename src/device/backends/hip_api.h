/* The part of HIP's interface that the library uses, as HIP 5 to 7 have it. Handles have CUDA's types here.
 * tests/device/test_hip_api.c checks it all against AMD's headers. */
#ifndef ISTI_DEVICE_BACKENDS_HIP_API_H
#define ISTI_DEVICE_BACKENDS_HIP_API_H

#include "device/backends/cuda_api.h"

/* X(HIP's symbol, the CUDA function that has the same parameters and meaning) */
#define ISTI_HIP_TWINS(X)                                                                                    \
    X(hipGetDeviceCount, cuDeviceGetCount)                                                                   \
    X(hipDeviceGet, cuDeviceGet)                                                                             \
    X(hipDeviceGetName, cuDeviceGetName)                                                                     \
    X(hipDeviceGetPCIBusId, cuDeviceGetPCIBusId)                                                             \
    X(hipDeviceTotalMem, cuDeviceTotalMem_v2)                                                                \
    X(hipDeviceCanAccessPeer, cuDeviceCanAccessPeer)                                                         \
    X(hipMemGetInfo, cuMemGetInfo_v2)                                                                        \
    X(hipHostFree, cuMemFreeHost)                                                                            \
    X(hipHostRegister, cuMemHostRegister_v2)                                                                 \
    X(hipHostUnregister, cuMemHostUnregister)                                                                \
    X(hipStreamCreateWithFlags, cuStreamCreate)                                                              \
    X(hipStreamDestroy, cuStreamDestroy_v2)                                                                  \
    X(hipStreamSynchronize, cuStreamSynchronize)                                                             \
    X(hipStreamWaitEvent, cuStreamWaitEvent)                                                                 \
    X(hipEventCreateWithFlags, cuEventCreate)                                                                \
    X(hipEventDestroy, cuEventDestroy_v2)                                                                    \
    X(hipEventRecord, cuEventRecord)                                                                         \
    X(hipEventSynchronize, cuEventSynchronize)                                                               \
    X(hipEventElapsedTime, cuEventElapsedTime)                                                               \
    X(hipModuleUnload, cuModuleUnload)                                                                       \
    X(hipModuleGetFunction, cuModuleGetFunction)                                                             \
    X(hipFuncGetAttribute, cuFuncGetAttribute)                                                               \
    X(hipModuleLaunchKernel, cuLaunchKernel)

/* Early releases of ROCm 5 lack these. */
#define ISTI_HIP_CAPTURE_TWINS(X)                                                                            \
    X(hipStreamIsCapturing, cuStreamIsCapturing)                                                             \
    X(hipThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode)

/* X(HIP's constant, CUDA's that has the same value and meaning) */
#define ISTI_HIP_TWIN_CONSTANTS(X)                                                                           \
    X(hipSuccess, CUDA_SUCCESS)                                                                              \
    X(hipErrorInvalidValue, CUDA_ERROR_INVALID_VALUE)                                                        \
    X(hipErrorOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY)                                                         \
    X(hipErrorNoDevice, CUDA_ERROR_NO_DEVICE)                                                                \
    X(hipErrorNoBinaryForGpu, CUDA_ERROR_NO_BINARY_FOR_GPU)                                                  \
    X(hipErrorECCNotCorrectable, CUDA_ERROR_ECC_UNCORRECTABLE)                                               \
    X(hipErrorNotFound, CUDA_ERROR_NOT_FOUND)                                                                \
    X(hipErrorNotReady, CUDA_ERROR_NOT_READY)                                                                \
    X(hipErrorIllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS)                                                    \
    X(hipErrorLaunchTimeOut, CUDA_ERROR_LAUNCH_TIMEOUT)                                                      \
    X(hipErrorAssert, CUDA_ERROR_ASSERT)                                                                     \
    X(hipErrorHostMemoryAlreadyRegistered, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED)                        \
    X(hipErrorLaunchFailure, CUDA_ERROR_LAUNCH_FAILED)                                                       \
    X(hipErrorNotSupported, CUDA_ERROR_NOT_SUPPORTED)                                                        \
    X(hipErrorStreamCaptureImplicit, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)                                     \
    X(hipComputeModeDefault, CU_COMPUTEMODE_DEFAULT)                                                         \
    X(hipComputeModeProhibited, CU_COMPUTEMODE_PROHIBITED)                                                   \
    X(hipComputeModeExclusiveProcess, CU_COMPUTEMODE_EXCLUSIVE_PROCESS)                                      \
    X(hipCpuDeviceId, CU_DEVICE_CPU)                                                                         \
    X(hipHostMallocPortable, CU_MEMHOSTALLOC_PORTABLE)                                                       \
    X(hipHostMallocMapped, CU_MEMHOSTALLOC_DEVICEMAP)                                                        \
    X(hipHostMallocWriteCombined, CU_MEMHOSTALLOC_WRITECOMBINED)                                             \
    X(hipHostRegisterPortable, CU_MEMHOSTREGISTER_PORTABLE)                                                  \
    X(hipHostRegisterMapped, CU_MEMHOSTREGISTER_DEVICEMAP)                                                   \
    X(hipMemAdviseSetReadMostly, CU_MEM_ADVISE_SET_READ_MOSTLY)                                              \
    X(hipMemAdviseUnsetReadMostly, CU_MEM_ADVISE_UNSET_READ_MOSTLY)                                          \
    X(hipMemAdviseSetPreferredLocation, CU_MEM_ADVISE_SET_PREFERRED_LOCATION)                                \
    X(hipMemAdviseUnsetPreferredLocation, CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION)                            \
    X(hipMemAdviseSetAccessedBy, CU_MEM_ADVISE_SET_ACCESSED_BY)                                              \
    X(hipMemAdviseUnsetAccessedBy, CU_MEM_ADVISE_UNSET_ACCESSED_BY)                                          \
    X(hipMemAttachGlobal, CU_MEM_ATTACH_GLOBAL)                                                              \
    X(hipStreamCaptureStatusNone, CU_STREAM_CAPTURE_STATUS_NONE)                                             \
    X(hipStreamCaptureModeRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED)                                           \
    X(hipStreamNonBlocking, CU_STREAM_NON_BLOCKING)                                                          \
    X(hipStreamPerThread, CU_STREAM_PER_THREAD)                                                              \
    X(hipEventDisableTiming, CU_EVENT_DISABLE_TIMING)                                                        \
    X(HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)                     \
    X(HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)                             \
    X(HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)                               \
    X(HIP_FUNC_ATTRIBUTE_NUM_REGS, CU_FUNC_ATTRIBUTE_NUM_REGS)

/* X(the end of HIP's name, its value, the end of CUDA's name). AMD's GPUs have nothing to opt in to. */
#define ISTI_HIP_ATTRIBUTES(X)                                                                               \
    X(EccEnabled, 0, ECC_ENABLED)                                                                            \
    X(CanMapHostMemory, 3, CAN_MAP_HOST_MEMORY)                                                              \
    X(ClockRate, 5, CLOCK_RATE)                                                                              \
    X(ComputeMode, 6, COMPUTE_MODE)                                                                          \
    X(ConcurrentKernels, 8, CONCURRENT_KERNELS)                                                              \
    X(ConcurrentManagedAccess, 9, CONCURRENT_MANAGED_ACCESS)                                                 \
    X(Integrated, 16, INTEGRATED)                                                                            \
    X(KernelExecTimeout, 18, KERNEL_EXEC_TIMEOUT)                                                            \
    X(L2CacheSize, 19, L2_CACHE_SIZE)                                                                        \
    X(ManagedMemory, 24, MANAGED_MEMORY)                                                                     \
    X(MaxBlockDimX, 26, MAX_BLOCK_DIM_X)                                                                     \
    X(MaxBlockDimY, 27, MAX_BLOCK_DIM_Y)                                                                     \
    X(MaxBlockDimZ, 28, MAX_BLOCK_DIM_Z)                                                                     \
    X(MaxGridDimX, 29, MAX_GRID_DIM_X)                                                                       \
    X(MaxGridDimY, 30, MAX_GRID_DIM_Y)                                                                       \
    X(MaxGridDimZ, 31, MAX_GRID_DIM_Z)                                                                       \
    X(MaxThreadsPerBlock, 56, MAX_THREADS_PER_BLOCK)                                                         \
    X(MaxThreadsPerMultiProcessor, 57, MAX_THREADS_PER_MULTIPROCESSOR)                                       \
    X(MaxPitch, 58, MAX_PITCH)                                                                               \
    X(MemoryBusWidth, 59, GLOBAL_MEMORY_BUS_WIDTH)                                                           \
    X(MemoryClockRate, 60, MEMORY_CLOCK_RATE)                                                                \
    X(MultiprocessorCount, 63, MULTIPROCESSOR_COUNT)                                                         \
    X(PageableMemoryAccess, 65, PAGEABLE_MEMORY_ACCESS)                                                      \
    X(MaxRegistersPerBlock, 71, MAX_REGISTERS_PER_BLOCK)                                                     \
    X(MaxSharedMemoryPerBlock, 74, MAX_SHARED_MEMORY_PER_BLOCK)                                              \
    X(MaxSharedMemoryPerBlock, 74, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)                                        \
    X(TextureAlignment, 81, TEXTURE_ALIGNMENT)                                                               \
    X(TotalConstantMemory, 83, TOTAL_CONSTANT_MEMORY)                                                        \
    X(WarpSize, 87, WARP_SIZE)                                                                               \
    X(MaxSharedMemoryPerMultiprocessor, 10002, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)

/* X(the vendor's name, value). Here each is known as ISTI_ and that name. */
#define ISTI_HIP_CONSTANTS(X)                                                                                \
    X(hipErrorInsufficientDriver, 35)                                                                        \
    X(hipMemcpyDefault, 4)                                                                                   \
    X(hipHostMallocCoherent, 0x40000000)                                                                     \
    X(HIPRTC_SUCCESS, 0)                                                                                     \
    X(HIPRTC_ERROR_OUT_OF_MEMORY, 1)                                                                         \
    X(HIPRTC_ERROR_COMPILATION, 6)

enum {
    ISTI_HIP_CONSTANTS(ISTI_CUDA_ENUMERATOR)
};

/* A version of the runtime is the sum of its parts times these. */
#define ISTI_HIP_MAJOR_UNIT 10000000
#define ISTI_HIP_MINOR_UNIT 100000

/* ROCm 6 renumbered the types of memory. */
#define ISTI_HIP_MEMORY_TYPE_HOST(major) ((major) < 6 ? 0u : 1u)
#define ISTI_HIP_MEMORY_TYPE_DEVICE(major) ((major) < 6 ? 1u : 2u)

struct hipPointerAttribute_t;
typedef struct hip_pointer {
    cu_enum type;
    int device;
    void *device_address, *host_address;
    int is_managed;
    unsigned flags;
} hip_pointer;

/* hipDeviceProp_t changed in ROCm 6. In each form it fits here, and begins with the model's name. */
typedef struct hip_properties {
    _Alignas(8) char name[256];
    char rest[7936];
} hip_properties;

/* X(result, symbol, parameters) */
#define ISTI_HIP_FUNCTIONS(X)                                                                                \
    X(cu_result, hipInit, (unsigned flags))                                                                  \
    X(cu_result, hipRuntimeGetVersion, (int *version))                                                       \
    X(cu_result, hipGetLastError, (void))                                                                    \
    X(const char *, hipGetErrorString, (cu_result result))                                                   \
    X(cu_result, hipGetDevice, (int *device))                                                                \
    X(cu_result, hipSetDevice, (int device))                                                                 \
    X(cu_result, hipDeviceGetAttribute, (int *value, cu_enum attribute, int device))                         \
    X(int, hipGetStreamDeviceId, (cu_stream stream))                                                         \
    X(cu_result, hipPointerGetAttributes, (struct hipPointerAttribute_t * attributes, const void *pointer))  \
    X(cu_result, hipMalloc, (void **block, size_t bytes))                                                    \
    X(cu_result, hipMallocManaged, (void **block, size_t bytes, unsigned flags))                             \
    X(cu_result, hipHostMalloc, (void **block, size_t bytes, unsigned flags))                                \
    X(cu_result, hipFree, (void *block))                                                                     \
    X(cu_result, hipHostGetDevicePointer, (void **address, void *pointer, unsigned flags))                   \
    X(cu_result, hipMemPrefetchAsync, (const void *start, size_t bytes, int device, cu_stream stream))       \
    X(cu_result, hipMemAdvise, (const void *start, size_t bytes, cu_enum advice, int device))                \
    X(cu_result, hipMemcpyAsync,                                                                             \
      (void *destination, const void *source, size_t bytes, cu_enum kind, cu_stream stream))                 \
    X(cu_result, hipMemsetD8Async, (void *destination, unsigned char value, size_t bytes, cu_stream stream)) \
    X(cu_result, hipDeviceEnablePeerAccess, (int peer, unsigned flags))                                      \
    X(cu_result, hipMemcpyPeerAsync,                                                                         \
      (void *destination, int to, const void *source, int from, size_t bytes, cu_stream stream))             \
    X(cu_result, hipEventQuery, (cu_event event))                                                            \
    X(cu_result, hipModuleLoadData, (cu_module * module, const void *image))

typedef struct _hiprtcProgram *hiprtc_program;
typedef unsigned hiprtc_result;

/* ROCm 7 made the lists of strings constant. */
#ifndef ISTI_HIPRTC_STRINGS
#define ISTI_HIPRTC_STRINGS const char **
#endif

#define ISTI_HIPRTC_FUNCTIONS(X)                                                                             \
    X(hiprtc_result, hiprtcCreateProgram,                                                                    \
      (hiprtc_program * program, const char *source, const char *name, int header_count,                     \
       ISTI_HIPRTC_STRINGS headers, ISTI_HIPRTC_STRINGS header_names))                                       \
    X(hiprtc_result, hiprtcDestroyProgram, (hiprtc_program * program))                                       \
    X(hiprtc_result, hiprtcCompileProgram,                                                                   \
      (hiprtc_program program, int option_count, ISTI_HIPRTC_STRINGS options))                               \
    X(hiprtc_result, hiprtcGetProgramLogSize, (hiprtc_program program, size_t * bytes))                      \
    X(hiprtc_result, hiprtcGetProgramLog, (hiprtc_program program, char *log))                               \
    X(hiprtc_result, hiprtcGetCodeSize, (hiprtc_program program, size_t * bytes))                            \
    X(hiprtc_result, hiprtcGetCode, (hiprtc_program program, char *code))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declarator */
#define ISTI_HIP_MEMBER(result, symbol, parameters) result(*symbol) parameters;

#endif
