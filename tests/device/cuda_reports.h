/* The parts of the CUDA driver's interface that only tests use, to see what the library asked for. They are
 * declared as in cuda_api.h. */
#ifndef TESTS_DEVICE_CUDA_REPORTS_H
#define TESTS_DEVICE_CUDA_REPORTS_H

#include "device/backends/cuda_api.h"

#define REPORT_CONSTANTS(X)                                                                                  \
    X(CU_STREAM_CAPTURE_STATUS_INVALIDATED, 2)                                                               \
    X(CU_DEVICE_INVALID, -2)                                                                                 \
    X(CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, 17)                                                               \
    X(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, 1)                                                                 \
    X(CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, 2)                                                          \
    X(CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, 3)                                                                 \
    X(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, 4)

#define REPORT_FUNCTIONS(X)                                                                                  \
    X(cuMemHostGetFlags, (unsigned *flags, void *block))                                                     \
    X(cuMemRangeGetAttribute,                                                                                \
      (void *value, size_t value_bytes, cu_enum attribute, cu_address start, size_t bytes))

enum {
    REPORT_CONSTANTS(ISTI_CUDA_ENUMERATOR)
};

#endif
