/* The part of the CUDA driver's interface that the library uses, declared here so that no toolkit is needed.
 * tests/device/test_cuda_api.c checks it all against the toolkit's cuda.h. */
#ifndef ISTI_DEVICE_BACKENDS_CUDA_API_H
#define ISTI_DEVICE_BACKENDS_CUDA_API_H

#include <stddef.h>
#include <stdint.h>

/* The tags are the vendor's, which makes these the very types of cuda.h. */
typedef struct CUctx_st *cu_context;
typedef struct CUstream_st *cu_stream;
typedef struct CUevent_st *cu_event;
typedef struct CUmod_st *cu_module;
typedef struct CUfunc_st *cu_function;
typedef struct CUgraph_st *cu_graph;
typedef struct CUgraphExec_st *cu_executable;
typedef struct CUgraphNode_st *cu_node;
typedef struct CUuserObject_st *cu_user_object;
typedef struct CUmemPoolHandle_st *cu_pool;
typedef unsigned long long cu_address;
typedef unsigned long long cu_allocation;
typedef unsigned cu_enum;
typedef cu_enum cu_result;

/* The prototypes name the vendor's structs, and the structs below have their layouts. */
struct CUmemAllocationProp_st;
struct CUmemAccessDesc_st;
struct CUmemLocation_st;
struct CUmemPoolProps_st;
struct CUuuid_st;

#define ISTI_CU_UUID_BYTES 16

typedef struct cu_location {
    cu_enum type;
    int id;
} cu_location;

typedef struct cu_allocation_properties {
    cu_enum type, handle_types;
    cu_location location;
    unsigned long long unused[2];
} cu_allocation_properties;

typedef struct cu_pool_properties {
    cu_enum type, handle_types;
    cu_location location;
    unsigned long long unused[9];
} cu_pool_properties;

typedef struct cu_access {
    cu_location location;
    cu_enum flags;
} cu_access;

#define ISTI_CU_STREAM_LEGACY ((cu_stream)1)
#define ISTI_CU_STREAM_PER_THREAD ((cu_stream)2)

/* X(the vendor's name, value). Here each is known as ISTI_ and that name. */
#define ISTI_CUDA_CONSTANTS(X)                                                                               \
    X(CUDA_SUCCESS, 0)                                                                                       \
    X(CUDA_ERROR_INVALID_VALUE, 1)                                                                           \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                           \
    X(CUDA_ERROR_NOT_INITIALIZED, 3)                                                                         \
    X(CUDA_ERROR_DEINITIALIZED, 4)                                                                           \
    X(CUDA_ERROR_STUB_LIBRARY, 34)                                                                           \
    X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46)                                                                     \
    X(CUDA_ERROR_NO_DEVICE, 100)                                                                             \
    X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                                                                     \
    X(CUDA_ERROR_ECC_UNCORRECTABLE, 214)                                                                     \
    X(CUDA_ERROR_NVLINK_UNCORRECTABLE, 220)                                                                  \
    X(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, 221)                                                                \
    X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                                                               \
    X(CUDA_ERROR_JIT_COMPILATION_DISABLED, 223)                                                              \
    X(CUDA_ERROR_CONTAINED, 226)                                                                             \
    X(CUDA_ERROR_NOT_FOUND, 500)                                                                             \
    X(CUDA_ERROR_NOT_READY, 600)                                                                             \
    X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                                                                       \
    X(CUDA_ERROR_LAUNCH_TIMEOUT, 702)                                                                        \
    X(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709)                                                                  \
    X(CUDA_ERROR_ASSERT, 710)                                                                                \
    X(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, 712)                                                        \
    X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714)                                                                  \
    X(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715)                                                                   \
    X(CUDA_ERROR_MISALIGNED_ADDRESS, 716)                                                                    \
    X(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717)                                                                 \
    X(CUDA_ERROR_INVALID_PC, 718)                                                                            \
    X(CUDA_ERROR_LAUNCH_FAILED, 719)                                                                         \
    X(CUDA_ERROR_TENSOR_MEMORY_LEAK, 721)                                                                    \
    X(CUDA_ERROR_NOT_SUPPORTED, 801)                                                                         \
    X(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803)                                                                \
    X(CUDA_ERROR_MPS_CLIENT_TERMINATED, 810)                                                                 \
    X(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, 901)                                                            \
    X(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, 904)                                                               \
    X(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, 906)                                                               \
    X(CUDA_ERROR_EXTERNAL_DEVICE, 911)                                                                       \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                                                          \
    X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                                                                \
    X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 3)                                                                \
    X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 4)                                                                \
    X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                                                                 \
    X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6)                                                                 \
    X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 7)                                                                 \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)                                                    \
    X(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 9)                                                          \
    X(CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                                                                     \
    X(CU_DEVICE_ATTRIBUTE_MAX_PITCH, 11)                                                                     \
    X(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 12)                                                       \
    X(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 13)                                                                    \
    X(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 14)                                                             \
    X(CU_DEVICE_ATTRIBUTE_GPU_OVERLAP, 15)                                                                   \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                                          \
    X(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, 17)                                                           \
    X(CU_DEVICE_ATTRIBUTE_INTEGRATED, 18)                                                                    \
    X(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 19)                                                           \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 20)                                                                  \
    X(CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 31)                                                            \
    X(CU_DEVICE_ATTRIBUTE_ECC_ENABLED, 32)                                                                   \
    X(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36)                                                             \
    X(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37)                                                       \
    X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                                                                 \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39)                                                \
    X(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 40)                                                            \
    X(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 41)                                                            \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                                      \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                                      \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81)                                          \
    X(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 82)                                              \
    X(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 83)                                                                \
    X(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 88)                                                        \
    X(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 89)                                                     \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                                             \
    X(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES, 100)                                 \
    X(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 102)                                          \
    X(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 106)                                                \
    X(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 111)                                             \
    X(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)                                                       \
    X(CU_COMPUTEMODE_DEFAULT, 0)                                                                             \
    X(CU_COMPUTEMODE_PROHIBITED, 2)                                                                          \
    X(CU_COMPUTEMODE_EXCLUSIVE_PROCESS, 3)                                                                   \
    X(CU_DEVICE_CPU, -1)                                                                                     \
    X(CU_POINTER_ATTRIBUTE_CONTEXT, 1)                                                                       \
    X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                                                                   \
    X(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                                                                \
    X(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)                                                                    \
    X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                                                \
    X(CU_MEMORYTYPE_HOST, 1)                                                                                 \
    X(CU_MEMORYTYPE_DEVICE, 2)                                                                               \
    X(CU_MEMHOSTALLOC_PORTABLE, 1)                                                                           \
    X(CU_MEMHOSTALLOC_DEVICEMAP, 2)                                                                          \
    X(CU_MEMHOSTALLOC_WRITECOMBINED, 4)                                                                      \
    X(CU_MEMHOSTREGISTER_PORTABLE, 1)                                                                        \
    X(CU_MEMHOSTREGISTER_DEVICEMAP, 2)                                                                       \
    X(CU_MEMHOSTREGISTER_READ_ONLY, 8)                                                                       \
    X(CU_MEM_ADVISE_SET_READ_MOSTLY, 1)                                                                      \
    X(CU_MEM_ADVISE_UNSET_READ_MOSTLY, 2)                                                                    \
    X(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, 3)                                                               \
    X(CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, 4)                                                             \
    X(CU_MEM_ADVISE_SET_ACCESSED_BY, 5)                                                                      \
    X(CU_MEM_ADVISE_UNSET_ACCESSED_BY, 6)                                                                    \
    X(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)                                                                  \
    X(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, 5)                                                               \
    X(CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH, 6)                                                                  \
    X(CU_MEMPOOL_ATTR_USED_MEM_CURRENT, 7)                                                                   \
    X(CU_MEM_ATTACH_GLOBAL, 1)                                                                               \
    X(CU_MEM_LOCATION_TYPE_DEVICE, 1)                                                                        \
    X(CU_MEM_ALLOCATION_TYPE_PINNED, 1)                                                                      \
    X(CU_MEM_ALLOC_GRANULARITY_RECOMMENDED, 1)                                                               \
    X(CU_MEM_ACCESS_FLAGS_PROT_READWRITE, 3)                                                                 \
    X(CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, 1)                                                                  \
    X(CU_GRAPH_USER_OBJECT_MOVE, 1)                                                                          \
    X(CU_STREAM_CAPTURE_STATUS_NONE, 0)                                                                      \
    X(CU_STREAM_CAPTURE_STATUS_ACTIVE, 1)                                                                    \
    X(CU_STREAM_CAPTURE_MODE_GLOBAL, 0)                                                                      \
    X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                                                                     \
    X(CU_STREAM_NON_BLOCKING, 1)                                                                             \
    X(CU_EVENT_DISABLE_TIMING, 2)                                                                            \
    X(CU_JIT_ERROR_LOG_BUFFER, 5)                                                                            \
    X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                                                                 \
    X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                                                            \
    X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                                                                \
    X(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)                                                                 \
    X(CU_FUNC_ATTRIBUTE_NUM_REGS, 4)                                                                         \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)

/* X(exported symbol, parameters). Each returns a cu_result. A symbol's meaning never changes, whereas
 * cuGetProcAddress and the plain names in cuda.h follow the version. */
#define ISTI_CUDA_FUNCTIONS(X)                                                                               \
    X(cuInit, (unsigned flags))                                                                              \
    X(cuDriverGetVersion, (int *version))                                                                    \
    X(cuGetErrorString, (cu_result result, const char **text))                                               \
    X(cuDeviceGetCount, (int *count))                                                                        \
    X(cuDeviceGet, (int *device, int ordinal))                                                               \
    X(cuDeviceGetName, (char *name, int bytes, int device))                                                  \
    X(cuDeviceGetPCIBusId, (char *address, int bytes, int device))                                           \
    X(cuDeviceTotalMem_v2, (size_t * bytes, int device))                                                     \
    X(cuDeviceGetAttribute, (int *value, cu_enum attribute, int device))                                     \
    X(cuDevicePrimaryCtxRetain, (cu_context * context, int device))                                          \
    X(cuCtxGetCurrent, (cu_context * context))                                                               \
    X(cuCtxPushCurrent_v2, (cu_context context))                                                             \
    X(cuCtxPopCurrent_v2, (cu_context * context))                                                            \
    X(cuPointerGetAttributes, (unsigned count, cu_enum *attributes, void **values, cu_address address))      \
    X(cuMemGetInfo_v2, (size_t * free_bytes, size_t * total_bytes))                                          \
    X(cuMemAlloc_v2, (cu_address * block, size_t bytes))                                                     \
    X(cuMemAllocManaged, (cu_address * block, size_t bytes, unsigned flags))                                 \
    X(cuMemFree_v2, (cu_address block))                                                                      \
    X(cuMemHostAlloc, (void **block, size_t bytes, unsigned flags))                                          \
    X(cuMemFreeHost, (void *block))                                                                          \
    X(cuMemHostRegister_v2, (void *start, size_t bytes, unsigned flags))                                     \
    X(cuMemHostUnregister, (void *start))                                                                    \
    X(cuMemPrefetchAsync, (cu_address start, size_t bytes, int device, cu_stream stream))                    \
    X(cuMemAdvise, (cu_address start, size_t bytes, cu_enum advice, int device))                             \
    X(cuMemcpyAsync, (cu_address destination, cu_address source, size_t bytes, cu_stream stream))            \
    X(cuDeviceCanAccessPeer, (int *can, int device, int peer))                                               \
    X(cuCtxEnablePeerAccess, (cu_context peer, unsigned flags))                                              \
    X(cuMemcpyPeerAsync, (cu_address destination, cu_context to, cu_address source, cu_context from,         \
                          size_t bytes, cu_stream stream))                                                   \
    X(cuMemsetD8Async, (cu_address destination, unsigned char value, size_t bytes, cu_stream stream))        \
    X(cuStreamCreate, (cu_stream * stream, unsigned flags))                                                  \
    X(cuStreamDestroy_v2, (cu_stream stream))                                                                \
    X(cuStreamSynchronize, (cu_stream stream))                                                               \
    X(cuStreamWaitEvent, (cu_stream stream, cu_event event, unsigned flags))                                 \
    X(cuEventCreate, (cu_event * event, unsigned flags))                                                     \
    X(cuEventDestroy_v2, (cu_event event))                                                                   \
    X(cuEventRecord, (cu_event event, cu_stream stream))                                                     \
    X(cuEventSynchronize, (cu_event event))                                                                  \
    X(cuEventQuery, (cu_event event))                                                                        \
    X(cuEventElapsedTime, (float *milliseconds, cu_event start, cu_event end))                               \
    X(cuModuleLoadDataEx,                                                                                    \
      (cu_module * module, const void *image, unsigned count, cu_enum *options, void **values))              \
    X(cuModuleUnload, (cu_module module))                                                                    \
    X(cuModuleGetFunction, (cu_function * function, cu_module module, const char *name))                     \
    X(cuFuncGetAttribute, (int *value, cu_enum attribute, cu_function function))                             \
    X(cuFuncSetAttribute, (cu_function function, cu_enum attribute, int value))                              \
    X(cuLaunchKernel, (cu_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,              \
                       unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,          \
                       cu_stream stream, void **parameters, void **extra))

/* A driver that lacks any function of a list below lacks only that feature. */
#define ISTI_CUDA_RANGE_FUNCTIONS(X)                                                                         \
    X(cuMemGetAllocationGranularity,                                                                         \
      (size_t * granule, const struct CUmemAllocationProp_st *properties, cu_enum option))                   \
    X(cuMemAddressReserve,                                                                                   \
      (cu_address * start, size_t bytes, size_t alignment, cu_address wish, unsigned long long flags))       \
    X(cuMemAddressFree, (cu_address start, size_t bytes))                                                    \
    X(cuMemCreate, (cu_allocation * allocation, size_t bytes,                                                \
                    const struct CUmemAllocationProp_st *properties, unsigned long long flags))              \
    X(cuMemRelease, (cu_allocation allocation))                                                              \
    X(cuMemMap,                                                                                              \
      (cu_address start, size_t bytes, size_t offset, cu_allocation allocation, unsigned long long flags))   \
    X(cuMemGetAddressRange_v2, (cu_address * start, size_t * bytes, cu_address address))                     \
    X(cuMemGetAccess,                                                                                        \
      (unsigned long long *flags, const struct CUmemLocation_st *location, cu_address address))              \
    X(cuMemUnmap, (cu_address start, size_t bytes))                                                          \
    X(cuMemSetAccess, (cu_address start, size_t bytes, const struct CUmemAccessDesc_st *access, size_t count))

#define ISTI_CUDA_CAPTURE_FUNCTIONS(X)                                                                       \
    X(cuThreadExchangeStreamCaptureMode, (cu_enum * mode))                                                   \
    X(cuStreamGetCtx, (cu_stream stream, cu_context * context))                                              \
    X(cuStreamIsCapturing, (cu_stream stream, cu_enum * status))                                             \
    X(cuStreamGetCaptureInfo_v2, (cu_stream stream, cu_enum * status, uint64_t * id, cu_graph * graph,       \
                                  const cu_node **nodes, size_t *node_count))                                \
    X(cuStreamBeginCapture_v2, (cu_stream stream, cu_enum mode))                                             \
    X(cuStreamEndCapture, (cu_stream stream, cu_graph * graph))                                              \
    X(cuGraphDestroy, (cu_graph graph))                                                                      \
    X(cuGraphInstantiateWithFlags, (cu_executable * executable, cu_graph graph, unsigned long long flags))   \
    X(cuGraphLaunch, (cu_executable executable, cu_stream stream))                                           \
    X(cuGraphExecDestroy, (cu_executable executable))                                                        \
    X(cuUserObjectCreate, (cu_user_object * object, void *data, void (*destroy)(void *data),                 \
                           unsigned references, unsigned flags))                                             \
    X(cuUserObjectRelease, (cu_user_object object, unsigned references))                                     \
    X(cuGraphRetainUserObject, (cu_graph graph, cu_user_object object, unsigned references, unsigned flags))

#define ISTI_CUDA_POOL_FUNCTIONS(X)                                                                          \
    X(cuMemPoolCreate, (cu_pool * pool, const struct CUmemPoolProps_st *properties))                         \
    X(cuMemPoolDestroy, (cu_pool pool))                                                                      \
    X(cuMemPoolSetAttribute, (cu_pool pool, cu_enum attribute, void *value))                                 \
    X(cuMemPoolGetAttribute, (cu_pool pool, cu_enum attribute, void *value))                                 \
    X(cuMemPoolTrimTo, (cu_pool pool, size_t least_bytes))                                                   \
    X(cuMemAllocFromPoolAsync, (cu_address * block, size_t bytes, cu_pool pool, cu_stream stream))           \
    X(cuMemFreeAsync, (cu_address block, cu_stream stream))

#define ISTI_CUDA_UUID_FUNCTIONS(X) X(cuDeviceGetUuid_v2, (struct CUuuid_st * uuid, int device))

#define ISTI_CUDA_ALL_FUNCTIONS(X)                                                                           \
    ISTI_CUDA_FUNCTIONS(X)                                                                                   \
    ISTI_CUDA_RANGE_FUNCTIONS(X)                                                                             \
    ISTI_CUDA_CAPTURE_FUNCTIONS(X)                                                                           \
    ISTI_CUDA_POOL_FUNCTIONS(X)                                                                              \
    ISTI_CUDA_UUID_FUNCTIONS(X)

#define ISTI_CUDA_ENUMERATOR(name, value) ISTI_##name = (value),
enum {
    ISTI_CUDA_CONSTANTS(ISTI_CUDA_ENUMERATOR)
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declarator */
#define ISTI_CUDA_MEMBER(symbol, parameters) cu_result(*symbol) parameters;
typedef struct isti_cuda_functions {
    ISTI_CUDA_ALL_FUNCTIONS(ISTI_CUDA_MEMBER)
} isti_cuda_functions;

#endif
