/* NVTX's memory extension, through which compute-sanitizer learns what a CUDA allocation is cut into.
 * A heap is one whole allocation of the driver's, of which only the regions may be touched. */
#ifndef ISTI_DEVICE_BACKENDS_NVTX_MEMORY_H
#define ISTI_DEVICE_BACKENDS_NVTX_MEMORY_H

#include <isthmus/device.h>

/* Whether a tool follows the space's memory. The other calls are only for such a space's device. */
bool isti_nvtx_watches(ist_space space);

/* Null if the tool refuses. */
void *isti_nvtx_add_heap(ist_device *device, const void *start, size_t bytes);

/* The allocation cannot be used afterwards, only freed. */
void isti_nvtx_remove_heap(ist_device *device, void *heap);

void isti_nvtx_add_region(ist_device *device, void *heap, const void *start, size_t bytes);
void isti_nvtx_remove_region(ist_device *device, const void *start);

#endif
