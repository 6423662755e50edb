/* The parts of the CUDA back end that have files of their own. */
#ifndef ISTI_DEVICE_BACKENDS_CUDA_H
#define ISTI_DEVICE_BACKENDS_CUDA_H

#include "device/backends/cuda_context.h"

extern const isti_range_table isti_cuda_ranges;
extern const isti_graph_table isti_cuda_graphs;

static inline cu_address isti_cuda_address(const void *pointer) {
    return (cu_address)(uintptr_t)pointer;
}

#endif
