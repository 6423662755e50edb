/* CUDA's blocks of each kind, registered memory, and the steering of managed memory. */
#include "base/internal.h"
#include "device/backends/cuda.h"

/* The query needs no context, and leaves zeros for an address that the driver does not know. */
bool isti_cuda_locate(const void *pointer, ist_space *out) {
    if (!isti_cuda_started_device(0))
        return false;
    cu_context context = NULL;
    unsigned type = 0, is_managed = 0;
    int ordinal = 0;
    cu_enum attributes[] = {ISTI_CU_POINTER_ATTRIBUTE_CONTEXT, ISTI_CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                            ISTI_CU_POINTER_ATTRIBUTE_IS_MANAGED, ISTI_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *values[] = {&context, &type, &is_managed, &ordinal};
    if (isti_cuda.cuPointerGetAttributes(ISTI_LENGTH(attributes), attributes, values,
                                         isti_cuda_address(pointer)) != ISTI_CUDA_SUCCESS)
        return false;
    if (is_managed)
        out->kind = IST_MEMORY_MANAGED;
    else if (type == ISTI_CU_MEMORYTYPE_DEVICE)
        out->kind = IST_MEMORY_DEVICE;
    else if (type == ISTI_CU_MEMORYTYPE_HOST && context)
        out->kind = IST_MEMORY_PINNED;
    else
        return false;
    out->device = isti_cuda_started_device(ordinal);
    return out->device != NULL;
}

/* Managed memory beyond what the card has free can hang it. The driver counts a managed page as used only
 * while it is on the card, so all that is held must fit in what is free. */
static ist_status allocate_managed(ist_device *device, size_t bytes, void **out) {
    isti_cuda_scope scope;
    IST_TRY(isti_cuda_enter(device, &scope));
    size_t free_bytes = 0, total_bytes = 0, held = scope.device->managed_bytes;
    cu_result result = isti_cuda.cuMemGetInfo_v2(&free_bytes, &total_bytes);
    if (result != ISTI_CUDA_SUCCESS)
        return isti_cuda_leave(scope, result, "learn how much memory is free");
    do {
        if (held > free_bytes || bytes > free_bytes - held)
            return isti_cuda_leave(scope, ISTI_CUDA_ERROR_OUT_OF_MEMORY,
                                   "allocate %zu bytes of managed memory, with %zu held and %zu free", bytes,
                                   held, free_bytes);
    } while (!atomic_compare_exchange_weak(&scope.device->managed_bytes, &held, held + bytes));
    cu_address block = 0;
    result = isti_cuda.cuMemAllocManaged(&block, bytes, ISTI_CU_MEM_ATTACH_GLOBAL);
    if (result != ISTI_CUDA_SUCCESS)
        scope.device->managed_bytes -= bytes;
    *out = (void *)(uintptr_t)block;
    return isti_cuda_leave(scope, result, "allocate %zu bytes of managed memory", bytes);
}

static ist_status allocate_pinned(ist_device *device, isti_pinning pinning, size_t bytes, void **out) {
    isti_cuda_scope scope;
    IST_TRY(isti_cuda_enter(device, &scope));
    unsigned flags = ISTI_CU_MEMHOSTALLOC_PORTABLE;
    if (pinning.mapped)
        flags |= ISTI_CU_MEMHOSTALLOC_DEVICEMAP;
    if (pinning.write_combined)
        flags |= ISTI_CU_MEMHOSTALLOC_WRITECOMBINED;
    cu_result result = isti_cuda.cuMemHostAlloc(out, bytes, flags);
    return isti_cuda_leave(scope, result, "allocate %zu bytes of pinned memory", bytes);
}

ist_status isti_cuda_leave_allocation(isti_cuda_scope scope, cu_result result, size_t bytes) {
    size_t free_bytes = 0, total_bytes = 0;
    if (result != ISTI_CUDA_SUCCESS)
        isti_cuda.cuMemGetInfo_v2(&free_bytes, &total_bytes);
    return isti_cuda_leave(scope, result, "allocate %zu bytes of device memory, with %zu of %zu free", bytes,
                           free_bytes, total_bytes);
}

static ist_status allocate_on_device(ist_device *device, size_t bytes, void **out) {
    isti_cuda_scope scope;
    IST_TRY(isti_cuda_enter(device, &scope));
    cu_address block = 0;
    /* The driver may call an absurd size invalid, or wrap when it rounds it up. */
    cu_result result = bytes > scope.device->memory_bytes ? ISTI_CUDA_ERROR_OUT_OF_MEMORY
                                                          : isti_cuda.cuMemAlloc_v2(&block, bytes);
    *out = (void *)(uintptr_t)block;
    return isti_cuda_leave_allocation(scope, result, bytes);
}

ist_status isti_cuda_allocate(ist_space space, isti_pinning pinning, size_t bytes, void **out) {
    if (space.kind == IST_MEMORY_PINNED)
        return allocate_pinned(space.device, pinning, bytes, out);
    if (space.kind == IST_MEMORY_MANAGED)
        return allocate_managed(space.device, bytes, out);
    return allocate_on_device(space.device, bytes, out);
}

void isti_cuda_free(ist_space space, void *block, size_t bytes) {
    isti_cuda_scope scope;
    if (!isti_cuda_enter_quietly(space.device, &scope))
        return;
    cu_result result = space.kind == IST_MEMORY_PINNED ? isti_cuda.cuMemFreeHost(block)
                                                       : isti_cuda.cuMemFree_v2(isti_cuda_address(block));
    if (space.kind == IST_MEMORY_MANAGED)
        scope.device->managed_bytes -= bytes;
    isti_cuda_leave_quietly(scope, result);
}

static ist_status cuda_pin(ist_device *device, void *start, size_t bytes, bool read_only) {
    isti_cuda_scope scope;
    IST_TRY(isti_cuda_enter(device, &scope));
    unsigned flags = ISTI_CU_MEMHOSTREGISTER_PORTABLE | ISTI_CU_MEMHOSTREGISTER_DEVICEMAP;
    if (read_only)
        flags |= ISTI_CU_MEMHOSTREGISTER_READ_ONLY;
    return isti_cuda_leave(scope, isti_cuda.cuMemHostRegister_v2(start, bytes, flags),
                           "register %zu %sbytes at %p", bytes, read_only ? "read-only " : "", start);
}

static void cuda_unpin(ist_device *device, void *start) {
    isti_cuda_scope scope;
    if (isti_cuda_enter_quietly(device, &scope))
        isti_cuda_leave_quietly(scope, isti_cuda.cuMemHostUnregister(start));
}

static ist_status cuda_translate(ist_device *device, void **pointer) {
    isti_cuda_scope scope;
    IST_TRY(isti_cuda_enter_to_queue(device, &scope));
    cu_address address = 0;
    cu_enum attribute = ISTI_CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
    void *value = &address;
    cu_result result = isti_cuda.cuPointerGetAttributes(1, &attribute, &value, isti_cuda_address(*pointer));
    IST_TRY(isti_cuda_leave(scope, result, "find the device's address of %p", *pointer));
    if (address == 0)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the pinned memory at %p is not mapped for it",
                        device->name, *pointer);
    *pointer = (void *)(uintptr_t)address;
    return IST_OK;
}

const isti_pinning_table isti_cuda_pinning = {cuda_pin, cuda_unpin, cuda_translate};

static ist_status cuda_check_migration(ist_device *device) {
    if (!isti_cuda_has(device, ISTI_CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS))
        return ist_fail(IST_UNAVAILABLE,
                        "%s cannot steer managed memory: it does not migrate pages on demand", device->name);
    return IST_OK;
}

static int number_of(ist_side side, const isti_cuda_device *device) {
    return side == IST_SIDE_HOST ? ISTI_CU_DEVICE_CPU : device->handle;
}

static ist_status cuda_prefetch(const void *start, size_t bytes, ist_side to, ist_stream *stream) {
    isti_cuda_scope scope;
    IST_TRY(isti_cuda_enter(stream->device, &scope));
    cu_result result = isti_cuda.cuMemPrefetchAsync(isti_cuda_address(start), bytes,
                                                    number_of(to, scope.device), stream->handle);
    return isti_cuda_leave(scope, result, "prefetch %zu bytes", bytes);
}

static ist_status cuda_advise(ist_device *device, const void *start, size_t bytes, ist_advice advice,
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
    isti_cuda_scope scope;
    IST_TRY(isti_cuda_enter(device, &scope));
    cu_result result = ISTI_CUDA_SUCCESS;
    for (size_t i = 0; result == ISTI_CUDA_SUCCESS && i < ISTI_LENGTH(calls); i++)
        result = isti_cuda.cuMemAdvise(isti_cuda_address(start), bytes,
                                       calls[i].is_set ? calls[i].set : calls[i].unset,
                                       number_of(calls[i].side, scope.device));
    return isti_cuda_leave(scope, result, "advise on %zu bytes", bytes);
}

const isti_migration_table isti_cuda_migration = {cuda_check_migration, cuda_prefetch, cuda_advise};
