/* Blocks of each kind, registered memory, and the steering of managed memory. */
#include "base/internal.h"
#include "device/backends/gpu.h"

/* Managed memory beyond what the card has free can hang it. The driver counts a managed page as used only
 * while it is on the card, so all that is held must fit in what is free. */
static ist_status allocate_managed(ist_device *device, size_t bytes, void **out) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(device, &scope));
    size_t free_bytes = 0, total_bytes = 0, held = scope.device->managed_bytes;
    cu_result result = scope.calls->cuMemGetInfo_v2(&free_bytes, &total_bytes);
    if (result != ISTI_CUDA_SUCCESS)
        return isti_gpu_leave(scope, result, "learn how much memory is free");
    do {
        if (held > free_bytes || bytes > free_bytes - held)
            return isti_gpu_leave(scope, ISTI_CUDA_ERROR_OUT_OF_MEMORY,
                                  "allocate %zu bytes of managed memory, with %zu held and %zu free", bytes,
                                  held, free_bytes);
    } while (!atomic_compare_exchange_weak(&scope.device->managed_bytes, &held, held + bytes));
    cu_address block = 0;
    result = scope.calls->cuMemAllocManaged(&block, bytes, ISTI_CU_MEM_ATTACH_GLOBAL);
    if (result != ISTI_CUDA_SUCCESS)
        scope.device->managed_bytes -= bytes;
    *out = (void *)(uintptr_t)block;
    return isti_gpu_leave(scope, result, "allocate %zu bytes of managed memory", bytes);
}

static ist_status allocate_pinned(ist_device *device, isti_pinning pinning, size_t bytes, void **out) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(device, &scope));
    unsigned flags = ISTI_CU_MEMHOSTALLOC_PORTABLE;
    if (pinning.mapped)
        flags |= ISTI_CU_MEMHOSTALLOC_DEVICEMAP;
    if (pinning.write_combined)
        flags |= ISTI_CU_MEMHOSTALLOC_WRITECOMBINED;
    cu_result result = scope.calls->cuMemHostAlloc(out, bytes, flags);
    return isti_gpu_leave(scope, result, "allocate %zu bytes of pinned memory", bytes);
}

ist_status isti_gpu_leave_allocation(isti_gpu_scope scope, cu_result result, size_t bytes) {
    size_t free_bytes = 0, total_bytes = 0;
    if (result != ISTI_CUDA_SUCCESS)
        scope.calls->cuMemGetInfo_v2(&free_bytes, &total_bytes);
    return isti_gpu_leave(scope, result, "allocate %zu bytes of device memory, with %zu of %zu free", bytes,
                          free_bytes, total_bytes);
}

static ist_status allocate_on_device(ist_device *device, size_t bytes, void **out) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(device, &scope));
    cu_address block = 0;
    /* The driver may call an absurd size invalid, or wrap when it rounds it up. */
    cu_result result = bytes > scope.device->memory_bytes ? ISTI_CUDA_ERROR_OUT_OF_MEMORY
                                                          : scope.calls->cuMemAlloc_v2(&block, bytes);
    *out = (void *)(uintptr_t)block;
    return isti_gpu_leave_allocation(scope, result, bytes);
}

ist_status isti_gpu_allocate(ist_space space, isti_pinning pinning, size_t bytes, void **out) {
    if (space.kind == IST_MEMORY_PINNED)
        return allocate_pinned(space.device, pinning, bytes, out);
    if (space.kind == IST_MEMORY_MANAGED)
        return allocate_managed(space.device, bytes, out);
    return allocate_on_device(space.device, bytes, out);
}

void isti_gpu_free(ist_space space, void *block, size_t bytes) {
    isti_gpu_scope scope;
    if (!isti_gpu_enter_quietly(space.device, &scope))
        return;
    cu_result result = space.kind == IST_MEMORY_PINNED ? scope.calls->cuMemFreeHost(block)
                                                       : scope.calls->cuMemFree_v2(isti_gpu_address(block));
    if (space.kind == IST_MEMORY_MANAGED)
        scope.device->managed_bytes -= bytes;
    isti_gpu_leave_quietly(scope, result);
}

static ist_status gpu_pin(ist_device *device, void *start, size_t bytes, bool read_only) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(device, &scope));
    unsigned flags = ISTI_CU_MEMHOSTREGISTER_PORTABLE | ISTI_CU_MEMHOSTREGISTER_DEVICEMAP;
    if (read_only)
        flags |= ISTI_CU_MEMHOSTREGISTER_READ_ONLY;
    return isti_gpu_leave(scope, scope.calls->cuMemHostRegister_v2(start, bytes, flags),
                          "register %zu %sbytes at %p", bytes, read_only ? "read-only " : "", start);
}

static void gpu_unpin(ist_device *device, void *start) {
    isti_gpu_scope scope;
    if (isti_gpu_enter_quietly(device, &scope))
        isti_gpu_leave_quietly(scope, scope.calls->cuMemHostUnregister(start));
}

static ist_status gpu_translate(ist_device *device, void **pointer) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter_to_queue(device, &scope));
    cu_address address = 0;
    cu_enum attribute = ISTI_CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
    void *value = &address;
    cu_result result = scope.calls->cuPointerGetAttributes(1, &attribute, &value, isti_gpu_address(*pointer));
    IST_TRY(isti_gpu_leave(scope, result, "find the device's address of %p", *pointer));
    if (address == 0)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the pinned memory at %p is not mapped for it",
                        device->name, *pointer);
    *pointer = (void *)(uintptr_t)address;
    return IST_OK;
}

const isti_pinning_table isti_gpu_pinning = {gpu_pin, gpu_unpin, gpu_translate};

static ist_status gpu_check_migration(ist_device *device) {
    if (!isti_gpu_has(device, ISTI_CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS))
        return ist_fail(IST_UNAVAILABLE,
                        "%s cannot steer managed memory: it does not migrate pages on demand", device->name);
    return IST_OK;
}

static int number_of(ist_side side, const isti_gpu_device *device) {
    return side == IST_SIDE_HOST ? ISTI_CU_DEVICE_CPU : device->handle;
}

static ist_status gpu_prefetch(const void *start, size_t bytes, ist_side to, ist_stream *stream) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(stream->device, &scope));
    cu_result result = scope.calls->cuMemPrefetchAsync(isti_gpu_address(start), bytes,
                                                       number_of(to, scope.device), stream->handle);
    return isti_gpu_leave(scope, result, "prefetch %zu bytes", bytes);
}

static ist_status gpu_advise(ist_device *device, const void *start, size_t bytes, ist_advice advice,
                             ist_side accessed_by) {
    const struct {
        bool is_set;
        cu_enum set, unset;
        ist_side side;
    } calls[] = {
        {advice == IST_ADVICE_READ_MOSTLY, ISTI_CU_MEM_ADVISE_SET_READ_MOSTLY,
         ISTI_CU_MEM_ADVISE_UNSET_READ_MOSTLY, IST_SIDE_DEVICE},
        {advice == IST_ADVICE_PREFER_DEVICE || advice == IST_ADVICE_PREFER_HOST,
         ISTI_CU_MEM_ADVISE_SET_PREFERRED_LOCATION, ISTI_CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION,
         advice == IST_ADVICE_PREFER_HOST ? IST_SIDE_HOST : IST_SIDE_DEVICE},
        {accessed_by == IST_SIDE_DEVICE, ISTI_CU_MEM_ADVISE_SET_ACCESSED_BY,
         ISTI_CU_MEM_ADVISE_UNSET_ACCESSED_BY, IST_SIDE_DEVICE},
        {accessed_by == IST_SIDE_HOST, ISTI_CU_MEM_ADVISE_SET_ACCESSED_BY,
         ISTI_CU_MEM_ADVISE_UNSET_ACCESSED_BY, IST_SIDE_HOST},
    };
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(device, &scope));
    cu_result result = ISTI_CUDA_SUCCESS;
    for (size_t i = 0; result == ISTI_CUDA_SUCCESS && i < ISTI_LENGTH(calls); i++)
        result = scope.calls->cuMemAdvise(isti_gpu_address(start), bytes,
                                          calls[i].is_set ? calls[i].set : calls[i].unset,
                                          number_of(calls[i].side, scope.device));
    return isti_gpu_leave(scope, result, "advise on %zu bytes", bytes);
}

const isti_migration_table isti_gpu_migration = {gpu_check_migration, gpu_prefetch, gpu_advise};
