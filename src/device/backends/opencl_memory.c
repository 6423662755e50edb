/* OpenCL's blocks of each kind, and copies and fills of them.
 *
 *                device          pinned             managed
 *     USM        device          host               shared
 *     fine SVM   coarse buffer   fine buffer        fine buffer
 *     coarse     coarse buffer   a mapped cl_mem    none */
#include "base/checked.h"
#include "device/backends/opencl.h"

#include <inttypes.h>

static ist_memory_kind kind_in(isti_opencl_device *device, const void *pointer) {
    uint32_t type = 0;
    ocl_device owner = NULL;
    if (!device->is_open || device->model != ISTI_OPENCL_USM ||
        device->usm.clGetMemAllocInfoINTEL(device->context, pointer, ISTI_CL_MEM_ALLOC_TYPE_INTEL,
                                           sizeof type, &type, NULL) != ISTI_CL_SUCCESS)
        return IST_MEMORY_HOST;
    if (type == ISTI_CL_MEM_TYPE_HOST_INTEL)
        return IST_MEMORY_PINNED;
    if (type != ISTI_CL_MEM_TYPE_DEVICE_INTEL && type != ISTI_CL_MEM_TYPE_SHARED_INTEL)
        return IST_MEMORY_HOST;
    device->usm.clGetMemAllocInfoINTEL(device->context, pointer, ISTI_CL_MEM_ALLOC_DEVICE_INTEL,
                                       sizeof(ocl_device), &owner, NULL);
    if (owner && owner != device->id)
        return IST_MEMORY_HOST;
    return type == ISTI_CL_MEM_TYPE_DEVICE_INTEL ? IST_MEMORY_DEVICE : IST_MEMORY_MANAGED;
}

/* SVM has no such question. */
bool isti_opencl_locate(const void *pointer, ist_space *out) {
    isti_opencl_device *device = NULL;
    for (uint32_t i = 0; (device = isti_opencl_listed_device(i)) != NULL; i++) {
        *out = (ist_space){&device->base, kind_in(device, pointer)};
        if (out->kind != IST_MEMORY_HOST)
            return true;
    }
    return false;
}

static ocl_result take_usm(isti_opencl_device *device, ist_memory_kind kind, size_t bytes, isti_block *out) {
    ocl_result result = ISTI_CL_SUCCESS;
    if (kind == IST_MEMORY_PINNED)
        out->start = device->usm.clHostMemAllocINTEL(device->context, NULL, bytes, 0, &result);
    else if (kind == IST_MEMORY_MANAGED)
        out->start = device->usm.clSharedMemAllocINTEL(device->context, device->id, NULL, bytes, 0, &result);
    else
        out->start = device->usm.clDeviceMemAllocINTEL(device->context, device->id, NULL, bytes, 0, &result);
    return result;
}

static ocl_result take_mapped(isti_opencl_device *device, size_t bytes, isti_block *out) {
    ocl_result result = ISTI_CL_SUCCESS;
    out->handle = isti_opencl.clCreateBuffer(
        device->context, ISTI_CL_MEM_READ_WRITE | ISTI_CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &result);
    if (result != ISTI_CL_SUCCESS)
        return result;
    out->start = isti_opencl.clEnqueueMapBuffer(device->own_queue, out->handle, true,
                                                ISTI_CL_MAP_READ | ISTI_CL_MAP_WRITE, 0, bytes, 0, NULL, NULL,
                                                &result);
    if (result != ISTI_CL_SUCCESS)
        isti_opencl.clReleaseMemObject(out->handle);
    return result;
}

static ocl_result take(isti_opencl_device *device, ist_memory_kind kind, size_t bytes, isti_block *out) {
    ocl_result result = ISTI_CL_SUCCESS;
    uint64_t flags =
        ISTI_CL_MEM_READ_WRITE | (kind == IST_MEMORY_DEVICE ? 0 : ISTI_CL_MEM_SVM_FINE_GRAIN_BUFFER);
    pthread_mutex_lock(&device->block_mutex);
    if (device->model == ISTI_OPENCL_USM)
        result = take_usm(device, kind, bytes, out);
    else if (device->model == ISTI_OPENCL_COARSE_SVM && kind == IST_MEMORY_PINNED)
        result = take_mapped(device, bytes, out);
    else
        out->start = isti_opencl.clSVMAlloc(device->context, flags, bytes, 0);
    pthread_mutex_unlock(&device->block_mutex);
    bool is_exhausted = result == ISTI_CL_OUT_OF_RESOURCES || (result == ISTI_CL_SUCCESS && !out->start);
    return is_exhausted ? ISTI_CL_MEM_OBJECT_ALLOCATION_FAILURE : result;
}

static void give_back(isti_opencl_device *device, isti_block block) {
    pthread_mutex_lock(&device->block_mutex);
    if (block.handle) {
        isti_opencl.clEnqueueUnmapMemObject(device->own_queue, block.handle, block.start, 0, NULL, NULL);
        isti_opencl.clFinish(device->own_queue);
        isti_opencl.clReleaseMemObject(block.handle);
    } else if (device->model == ISTI_OPENCL_USM) {
        device->usm.clMemFreeINTEL(device->context, block.start);
    } else {
        isti_opencl.clSVMFree(device->context, block.start);
    }
    pthread_mutex_unlock(&device->block_mutex);
}

static ist_status list_block(isti_opencl_device *device, isti_block block) {
    pthread_mutex_lock(&device->mutex);
    ist_status status = isti_block_list_add(&device->listed, block);
    device->block_changes += status == IST_OK;
    pthread_mutex_unlock(&device->mutex);
    return status;
}

/* Every launch names every block, so a driver may touch this one until those launches have finished. */
static isti_block unlist_block(isti_opencl_device *device, const void *start) {
    pthread_mutex_lock(&device->mutex);
    isti_block *found = isti_block_list_find(&device->listed, start), block = *found;
    isti_block_list_remove(&device->listed, found);
    device->block_changes++;
    if (!block.handle)
        isti_opencl_finish_launches(device);
    pthread_mutex_unlock(&device->mutex);
    return block;
}

/* Drivers back a block only once it is used, so they would agree to more than there is. */
static bool reserve(isti_opencl_device *device, uint64_t bytes) {
    uint64_t held = device->held_bytes;
    while (bytes <= device->memory_bytes - held)
        if (atomic_compare_exchange_weak(&device->held_bytes, &held, held + bytes))
            return true;
    return false;
}

static size_t bytes_on_device(ist_space space, size_t bytes) {
    return isti_memory_is_on_device(space.kind) ? bytes : 0;
}

/* A driver need not align beyond its largest type, and PoCL ignores a request to. */
ist_status isti_opencl_allocate(ist_space space, isti_pinning pinning, size_t bytes, void **out) {
    (void)pinning;
    isti_opencl_device *device = isti_opencl_device_of(space.device);
    const char *kind = isti_memory_kind_name(space.kind);
    if (space.kind == IST_MEMORY_MANAGED && !device->has_managed_memory)
        return ist_fail(IST_UNAVAILABLE, "%s has %s, so it has no managed memory", space.device->name,
                        device->model == ISTI_OPENCL_USM ? "no shared USM" : "only coarse-grained SVM");
    uint64_t most_bytes = isti_max(device->max_block_bytes, ISTI_RAW_ALIGNMENT) - ISTI_RAW_ALIGNMENT;
    if (bytes > most_bytes)
        return ist_fail(IST_OUT_OF_MEMORY,
                        "%s: cannot allocate %zu bytes of %s memory: a block has at most %" PRIu64,
                        space.device->name, bytes, kind, most_bytes);
    isti_block block = {.bytes = bytes + ISTI_RAW_ALIGNMENT};
    bool is_reserved = reserve(device, bytes_on_device(space, bytes));
    ocl_result result =
        is_reserved ? take(device, space.kind, block.bytes, &block) : ISTI_CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (result == ISTI_CL_SUCCESS && list_block(device, block) != IST_OK) {
        give_back(device, block);
        result = ISTI_CL_OUT_OF_HOST_MEMORY;
    }
    if (result == ISTI_CL_SUCCESS)
        *out = block.start + isti_padding((uintptr_t)block.start, ISTI_RAW_ALIGNMENT);
    else if (is_reserved)
        device->held_bytes -= bytes_on_device(space, bytes);
    return isti_opencl_check(space.device, result,
                             "allocate %zu bytes of %s memory, with %" PRIu64 " of %" PRIu64 " held", bytes,
                             kind, (uint64_t)device->held_bytes, device->memory_bytes);
}

void isti_opencl_free(ist_space space, void *block, size_t bytes) {
    isti_opencl_device *device = isti_opencl_device_of(space.device);
    give_back(device, unlist_block(device, block));
    device->held_bytes -= bytes_on_device(space, bytes);
}

ist_status isti_opencl_copy(const isti_copy *copy, ist_stream *stream) {
    const isti_opencl_device *device = isti_opencl_device_of(stream->device);
    bool is_pageable = copy->source_kind == IST_MEMORY_HOST || copy->destination_kind == IST_MEMORY_HOST;
    ocl_result result = (device->model == ISTI_OPENCL_USM ? device->usm.clEnqueueMemcpyINTEL
                                                          : isti_opencl.clEnqueueSVMMemcpy)(
        stream->handle, is_pageable, copy->destination, copy->source, copy->bytes, 0, NULL, NULL);
    return isti_opencl_check(
        stream->device, isti_opencl_submit(result, stream->handle), "copy %zu bytes from %s to %s memory",
        copy->bytes, isti_memory_kind_name(copy->source_kind), isti_memory_kind_name(copy->destination_kind));
}

ist_status isti_opencl_fill(uint8_t value, size_t bytes, ist_stream *stream, void *destination) {
    const isti_opencl_device *device = isti_opencl_device_of(stream->device);
    ocl_result result = (device->model == ISTI_OPENCL_USM ? device->usm.clEnqueueMemFillINTEL
                                                          : isti_opencl.clEnqueueSVMMemFill)(
        stream->handle, destination, &value, sizeof value, bytes, 0, NULL, NULL);
    return isti_opencl_check(stream->device, isti_opencl_submit(result, stream->handle), "fill %zu bytes",
                             bytes);
}

static ist_status check_is_mapped(ist_device *device, void **pointer) {
    if (isti_opencl_device_of(device)->model == ISTI_OPENCL_COARSE_SVM)
        return ist_fail(IST_UNAVAILABLE,
                        "%s has only coarse-grained SVM, so only copies can reach the pinned memory at %p",
                        device->name, *pointer);
    return IST_OK;
}

const isti_pinning_table isti_opencl_pinning = {.translate = check_is_mapped};
