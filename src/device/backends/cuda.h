/* The parts of the CUDA back end that have files of their own. */
#ifndef ISTI_DEVICE_BACKENDS_CUDA_H
#define ISTI_DEVICE_BACKENDS_CUDA_H

#include "device/backends/cuda_driver.h"
#include "device/backends/gpu.h"

extern const isti_range_table isti_cuda_ranges;
extern const isti_graph_table isti_cuda_graphs;
extern const isti_driver_pool_table isti_cuda_pools;

ist_status isti_cuda_describe(ist_device *device, ist_device_info *info);
ist_status isti_cuda_read_properties(ist_device *device, ist_device_properties *out);
isti_multiprocessor isti_cuda_multiprocessor(ist_device *device);

bool isti_cuda_is_gone(void);

#endif
