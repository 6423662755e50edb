/* The part of OpenCL's interface that the library uses, declared here so that no SDK is needed.
 * tests/device/test_opencl_api.c checks it all against Khronos's headers. */
#ifndef ISTI_DEVICE_BACKENDS_OPENCL_API_H
#define ISTI_DEVICE_BACKENDS_OPENCL_API_H

#include <stddef.h>
#include <stdint.h>

/* The tags are Khronos's, which makes these the very types of cl.h. */
typedef struct _cl_platform_id *ocl_platform;
typedef struct _cl_device_id *ocl_device;
typedef struct _cl_context *ocl_context;
typedef struct _cl_command_queue *ocl_queue;
typedef struct _cl_mem *ocl_buffer;
typedef struct _cl_program *ocl_program;
typedef struct _cl_kernel *ocl_kernel;
typedef struct _cl_event *ocl_event;
typedef int32_t ocl_result;

/* X(Khronos's name, value). Here each is known as ISTI_ and that name. */
#define ISTI_OPENCL_CONSTANTS(X)                                                                             \
    X(CL_SUCCESS, 0)                                                                                         \
    X(CL_DEVICE_NOT_AVAILABLE, -2)                                                                           \
    X(CL_MEM_OBJECT_ALLOCATION_FAILURE, -4)                                                                  \
    X(CL_OUT_OF_RESOURCES, -5)                                                                               \
    X(CL_OUT_OF_HOST_MEMORY, -6)                                                                             \
    X(CL_PROFILING_INFO_NOT_AVAILABLE, -7)                                                                   \
    X(CL_MEM_COPY_OVERLAP, -8)                                                                               \
    X(CL_BUILD_PROGRAM_FAILURE, -11)                                                                         \
    X(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, -14)                                                     \
    X(CL_INVALID_DEVICE, -33)                                                                                \
    X(CL_INVALID_CONTEXT, -34)                                                                               \
    X(CL_INVALID_KERNEL_NAME, -46)                                                                           \
    X(CL_INVALID_WORK_GROUP_SIZE, -54)                                                                       \
    X(CL_INVALID_WORK_ITEM_SIZE, -55)                                                                        \
    X(CL_INVALID_BUFFER_SIZE, -61)                                                                           \
    X(CL_INVALID_GLOBAL_WORK_SIZE, -63)                                                                      \
    X(CL_COMPLETE, 0)                                                                                        \
    X(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, 1)                                                                  \
    X(CL_DEVICE_SVM_FINE_GRAIN_BUFFER, 2)                                                                    \
    X(CL_DEVICE_TYPE_CPU, 2)                                                                                 \
    X(CL_DEVICE_TYPE_GPU, 4)                                                                                 \
    X(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 128)                                                              \
    X(CL_FP_DENORM, 1)                                                                                       \
    X(CL_MAP_READ, 1)                                                                                        \
    X(CL_MAP_WRITE, 2)                                                                                       \
    X(CL_MEM_ALLOC_HOST_PTR, 16)                                                                             \
    X(CL_MEM_READ_WRITE, 1)                                                                                  \
    X(CL_MEM_SVM_FINE_GRAIN_BUFFER, 0x400)                                                                   \
    X(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1)                                                             \
    X(CL_QUEUE_PROFILING_ENABLE, 2)                                                                          \
    X(CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL, 1)                                                              \
    X(CL_DEVICE_TYPE, 0x1000)                                                                                \
    X(CL_DEVICE_VENDOR_ID, 0x1001)                                                                           \
    X(CL_DEVICE_MAX_COMPUTE_UNITS, 0x1002)                                                                   \
    X(CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)                                                                 \
    X(CL_DEVICE_MAX_WORK_ITEM_SIZES, 0x1005)                                                                 \
    X(CL_DEVICE_MAX_CLOCK_FREQUENCY, 0x100c)                                                                 \
    X(CL_DEVICE_ADDRESS_BITS, 0x100d)                                                                        \
    X(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010)                                                                  \
    X(CL_DEVICE_SINGLE_FP_CONFIG, 0x101b)                                                                    \
    X(CL_DEVICE_GLOBAL_MEM_SIZE, 0x101f)                                                                     \
    X(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, 0x1020)                                                            \
    X(CL_DEVICE_LOCAL_MEM_SIZE, 0x1023)                                                                      \
    X(CL_DEVICE_ERROR_CORRECTION_SUPPORT, 0x1024)                                                            \
    X(CL_DEVICE_ENDIAN_LITTLE, 0x1026)                                                                       \
    X(CL_DEVICE_AVAILABLE, 0x1027)                                                                           \
    X(CL_DEVICE_COMPILER_AVAILABLE, 0x1028)                                                                  \
    X(CL_DEVICE_NAME, 0x102b)                                                                                \
    X(CL_DRIVER_VERSION, 0x102d)                                                                             \
    X(CL_DEVICE_EXTENSIONS, 0x1030)                                                                          \
    X(CL_DEVICE_PLATFORM, 0x1031)                                                                            \
    X(CL_DEVICE_HOST_UNIFIED_MEMORY, 0x1035)                                                                 \
    X(CL_DEVICE_SVM_CAPABILITIES, 0x1053)                                                                    \
    X(CL_CONTEXT_DEVICES, 0x1081)                                                                            \
    X(CL_CONTEXT_PLATFORM, 0x1084)                                                                           \
    X(CL_QUEUE_CONTEXT, 0x1090)                                                                              \
    X(CL_QUEUE_DEVICE, 0x1091)                                                                               \
    X(CL_QUEUE_PROPERTIES, 0x1093)                                                                           \
    X(CL_PROGRAM_BUILD_LOG, 0x1183)                                                                          \
    X(CL_KERNEL_WORK_GROUP_SIZE, 0x11b0)                                                                     \
    X(CL_KERNEL_LOCAL_MEM_SIZE, 0x11b2)                                                                      \
    X(CL_KERNEL_EXEC_INFO_SVM_PTRS, 0x11b6)                                                                  \
    X(CL_EVENT_COMMAND_EXECUTION_STATUS, 0x11d3)                                                             \
    X(CL_PROFILING_COMMAND_END, 0x1283)                                                                      \
    X(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, 0x4190)                                                         \
    X(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, 0x4191)                                                       \
    X(CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, 0x4192)                                         \
    X(CL_MEM_TYPE_HOST_INTEL, 0x4197)                                                                        \
    X(CL_MEM_TYPE_DEVICE_INTEL, 0x4198)                                                                      \
    X(CL_MEM_TYPE_SHARED_INTEL, 0x4199)                                                                      \
    X(CL_MEM_ALLOC_TYPE_INTEL, 0x419a)                                                                       \
    X(CL_MEM_ALLOC_DEVICE_INTEL, 0x419d)                                                                     \
    X(CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, 0x4200)                                                \
    X(CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, 0x4201)                                              \
    X(CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, 0x4202)

#define ISTI_CL_DEVICE_TYPE_ALL UINT32_MAX

/* The parameters that end a question, and a command. */
#define ISTI_OCL_ANSWER size_t room, void *value, size_t *bytes
#define ISTI_OCL_EVENTS uint32_t wait_count, const ocl_event *waits, ocl_event *event

/* X(result, symbol, parameters). Any loader of OpenCL 2.0 or later has these. */
#define ISTI_OPENCL_FUNCTIONS(X)                                                                             \
    X(ocl_result, clGetPlatformIDs, (uint32_t room, ocl_platform * platforms, uint32_t * count))             \
    X(ocl_result, clGetPlatformInfo, (ocl_platform platform, uint32_t name, ISTI_OCL_ANSWER))                \
    X(void *, clGetExtensionFunctionAddressForPlatform, (ocl_platform platform, const char *name))           \
    X(ocl_result, clGetDeviceIDs,                                                                            \
      (ocl_platform platform, uint64_t type, uint32_t room, ocl_device * devices, uint32_t * count))         \
    X(ocl_result, clGetDeviceInfo, (ocl_device device, uint32_t name, ISTI_OCL_ANSWER))                      \
    X(ocl_context, clCreateContext,                                                                          \
      (const intptr_t *properties, uint32_t count, const ocl_device *devices,                                \
       void (*notify)(const char *, const void *, size_t, void *), void *data, ocl_result *result))          \
    X(ocl_result, clRetainContext, (ocl_context context))                                                    \
    X(ocl_result, clReleaseContext, (ocl_context context))                                                   \
    X(ocl_result, clGetContextInfo, (ocl_context context, uint32_t name, ISTI_OCL_ANSWER))                   \
    X(ocl_queue, clCreateCommandQueue,                                                                       \
      (ocl_context context, ocl_device device, uint64_t properties, ocl_result * result))                    \
    X(ocl_result, clRetainCommandQueue, (ocl_queue queue))                                                   \
    X(ocl_result, clReleaseCommandQueue, (ocl_queue queue))                                                  \
    X(ocl_result, clGetCommandQueueInfo, (ocl_queue queue, uint32_t name, ISTI_OCL_ANSWER))                  \
    X(ocl_result, clFlush, (ocl_queue queue))                                                                \
    X(ocl_result, clFinish, (ocl_queue queue))                                                               \
    X(void *, clSVMAlloc, (ocl_context context, uint64_t flags, size_t bytes, uint32_t alignment))           \
    X(void, clSVMFree, (ocl_context context, void *block))                                                   \
    X(ocl_result, clEnqueueSVMMemcpy, ISTI_OCL_COPY)                                                         \
    X(ocl_result, clEnqueueSVMMemFill, ISTI_OCL_FILL)                                                        \
    X(ocl_buffer, clCreateBuffer,                                                                            \
      (ocl_context context, uint64_t flags, size_t bytes, void *start, ocl_result *result))                  \
    X(ocl_result, clReleaseMemObject, (ocl_buffer buffer))                                                   \
    X(void *, clEnqueueMapBuffer,                                                                            \
      (ocl_queue queue, ocl_buffer buffer, uint32_t blocks, uint64_t flags, size_t offset, size_t bytes,     \
       ISTI_OCL_EVENTS, ocl_result * result))                                                                \
    X(ocl_result, clEnqueueUnmapMemObject,                                                                   \
      (ocl_queue queue, ocl_buffer buffer, void *start, ISTI_OCL_EVENTS))                                    \
    X(ocl_result, clEnqueueMarkerWithWaitList, (ocl_queue queue, ISTI_OCL_EVENTS))                           \
    X(ocl_result, clEnqueueBarrierWithWaitList, (ocl_queue queue, ISTI_OCL_EVENTS))                          \
    X(ocl_result, clRetainEvent, (ocl_event event))                                                          \
    X(ocl_result, clReleaseEvent, (ocl_event event))                                                         \
    X(ocl_result, clWaitForEvents, (uint32_t count, const ocl_event *events))                                \
    X(ocl_result, clGetEventInfo, (ocl_event event, uint32_t name, ISTI_OCL_ANSWER))                         \
    X(ocl_result, clGetEventProfilingInfo, (ocl_event event, uint32_t name, ISTI_OCL_ANSWER))                \
    X(ocl_program, clCreateProgramWithSource,                                                                \
      (ocl_context context, uint32_t count, const char **texts, const size_t *lengths, ocl_result *result))  \
    X(ocl_result, clBuildProgram,                                                                            \
      (ocl_program program, uint32_t count, const ocl_device *devices, const char *options,                  \
       void (*notify)(ocl_program, void *), void *data))                                                     \
    X(ocl_result, clGetProgramBuildInfo,                                                                     \
      (ocl_program program, ocl_device device, uint32_t name, ISTI_OCL_ANSWER))                              \
    X(ocl_result, clReleaseProgram, (ocl_program program))                                                   \
    X(ocl_kernel, clCreateKernel, (ocl_program program, const char *name, ocl_result *result))               \
    X(ocl_result, clReleaseKernel, (ocl_kernel kernel))                                                      \
    X(ocl_result, clGetKernelWorkGroupInfo,                                                                  \
      (ocl_kernel kernel, ocl_device device, uint32_t name, ISTI_OCL_ANSWER))                                \
    X(ocl_result, clSetKernelArg, (ocl_kernel kernel, uint32_t index, size_t bytes, const void *value))      \
    X(ocl_result, clSetKernelExecInfo, (ocl_kernel kernel, uint32_t name, size_t bytes, const void *value))  \
    X(ocl_result, clEnqueueNDRangeKernel,                                                                    \
      (ocl_queue queue, ocl_kernel kernel, uint32_t axes, const size_t *offset, const size_t *items,         \
       const size_t *group, ISTI_OCL_EVENTS))

/* SVM and USM agree on these. */
#define ISTI_OCL_COPY                                                                                        \
    (ocl_queue queue, uint32_t blocks, void *destination, const void *source, size_t bytes, ISTI_OCL_EVENTS)
#define ISTI_OCL_FILL                                                                                        \
    (ocl_queue queue, void *destination, const void *pattern, size_t pattern_bytes, size_t bytes,            \
     ISTI_OCL_EVENTS)
#define ISTI_OCL_ALLOCATION const uint64_t *properties, size_t bytes, uint32_t alignment, ocl_result *result

/* Those of cl_intel_unified_shared_memory, which each platform gives for itself. */
#define ISTI_USM_FUNCTIONS(X)                                                                                \
    X(void *, clHostMemAllocINTEL, (ocl_context context, ISTI_OCL_ALLOCATION))                               \
    X(void *, clDeviceMemAllocINTEL, (ocl_context context, ocl_device device, ISTI_OCL_ALLOCATION))          \
    X(void *, clSharedMemAllocINTEL, (ocl_context context, ocl_device device, ISTI_OCL_ALLOCATION))          \
    X(ocl_result, clMemFreeINTEL, (ocl_context context, void *block))                                        \
    X(ocl_result, clGetMemAllocInfoINTEL,                                                                    \
      (ocl_context context, const void *pointer, uint32_t name, ISTI_OCL_ANSWER))                            \
    X(ocl_result, clEnqueueMemcpyINTEL, ISTI_OCL_COPY)                                                       \
    X(ocl_result, clEnqueueMemFillINTEL, ISTI_OCL_FILL)

#define ISTI_OPENCL_ENUMERATOR(name, value) ISTI_##name = (value),
enum {
    ISTI_OPENCL_CONSTANTS(ISTI_OPENCL_ENUMERATOR)
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declarator */
#define ISTI_OPENCL_MEMBER(result, symbol, parameters) result(*symbol) parameters;
typedef struct isti_opencl_functions {
    ISTI_OPENCL_FUNCTIONS(ISTI_OPENCL_MEMBER)
} isti_opencl_functions;

typedef struct isti_usm_functions {
    ISTI_USM_FUNCTIONS(ISTI_OPENCL_MEMBER)
} isti_usm_functions;

#endif
