/* The tool keeps allocations by context, so each call is made with the device's current. */
#include "device/backends/nvtx_memory.h"

#include "device/backends/cuda.h"
#include "device/backends/nvtx.h"

static pthread_once_t attach_once = PTHREAD_ONCE_INIT;
static intptr_t slots[ISTI_NVTX_EXT_MEM_SLOT_COUNT];
static bool is_attached;

#define SLOT(name) slots[ISTI_NVTX3EXT_CBID_nvtxMem##name]

static bool is_filled(intptr_t slot) {
    return slot != 0 && slot != ISTI_NVTX_EXTENSION_DISABLED;
}

/* A profiler may accept the extension, and fill in nothing. */
static void attach(void) {
    static nvtx_segment segment = {1, ISTI_NVTX_EXT_MEM_SLOT_COUNT, slots};
    static nvtx_extension extension = {ISTI_NVTX_VERSION,          sizeof extension,
                                       ISTI_NVTX_EXT_MODULEID_MEM, ISTI_NVTX_EXT_COMPATID_MEM,
                                       .segment_count = 1,         .segments = &segment};
    is_attached = isti_nvtx_extend(&extension) && is_filled(SLOT(HeapRegister)) &&
                  is_filled(SLOT(HeapUnregister)) && is_filled(SLOT(RegionsRegister)) &&
                  is_filled(SLOT(RegionsUnregister));
}

/* compute-sanitizer promises heaps only in device memory. */
bool isti_nvtx_watches(ist_space space) {
    isti_gpu_scope scope;
    if (space.device->backend != &isti_cuda_backend || space.kind != IST_MEMORY_DEVICE ||
        isti_cuda_is_gone() || !isti_gpu_enter_quietly(space.device, &scope))
        return false;
    pthread_once(&attach_once, attach);
    isti_gpu_leave_quietly(scope, ISTI_CUDA_SUCCESS);
    return is_attached;
}

void *isti_nvtx_add_heap(ist_device *device, const void *start, size_t bytes) {
    isti_gpu_scope scope;
    if (!isti_gpu_enter_quietly(device, &scope))
        return NULL;
    nvtx_heap heap = {ISTI_NVTX_EXT_COMPATID_MEM,
                      sizeof heap,
                      .usage = ISTI_NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR,
                      .type = ISTI_NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                      .range_bytes = sizeof(nvtx_range),
                      .range = &(nvtx_range){bytes, start}};
    void *handle = ((nvtx_register_heap *)SLOT(HeapRegister))(isti_nvtx_domain(), &heap);
    isti_gpu_leave_quietly(scope, ISTI_CUDA_SUCCESS);
    return handle;
}

void isti_nvtx_remove_heap(ist_device *device, void *heap) {
    isti_gpu_scope scope;
    if (!isti_gpu_enter_quietly(device, &scope))
        return;
    ((nvtx_unregister_heap *)SLOT(HeapUnregister))(isti_nvtx_domain(), heap);
    isti_gpu_leave_quietly(scope, ISTI_CUDA_SUCCESS);
}

void isti_nvtx_add_region(ist_device *device, void *heap, const void *start, size_t bytes) {
    isti_gpu_scope scope;
    if (!isti_gpu_enter_quietly(device, &scope))
        return;
    nvtx_new_regions regions = {ISTI_NVTX_EXT_COMPATID_MEM,
                                sizeof regions,
                                ISTI_NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                heap,
                                .count = 1,
                                .element_bytes = sizeof(nvtx_range),
                                .ranges = &(nvtx_range){bytes, start}};
    ((nvtx_register_regions *)SLOT(RegionsRegister))(isti_nvtx_domain(), &regions);
    isti_gpu_leave_quietly(scope, ISTI_CUDA_SUCCESS);
}

void isti_nvtx_remove_region(ist_device *device, const void *start) {
    isti_gpu_scope scope;
    if (!isti_gpu_enter_quietly(device, &scope))
        return;
    nvtx_old_regions regions = {
        ISTI_NVTX_EXT_COMPATID_MEM,    sizeof regions,  ISTI_NVTX_MEM_REGION_REF_TYPE_POINTER, .count = 1,
        .element_bytes = sizeof start, .starts = &start};
    ((nvtx_unregister_regions *)SLOT(RegionsUnregister))(isti_nvtx_domain(), &regions);
    isti_gpu_leave_quietly(scope, ISTI_CUDA_SUCCESS);
}
