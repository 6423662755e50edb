#include "device/backends/cuda_context.h"

#include "base/checked.h"
#include "base/failure.h"
#include "base/process.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static struct {
    pthread_once_t once;
    isti_failure failure; /* why it did not start */
    isti_fork_guard fork_guard;
    isti_cuda_device *devices;
    _Atomic int device_count; /* set last */
} driver = {.once = PTHREAD_ONCE_INIT};

static cu_result set_up(isti_cuda_device *device, int ordinal) {
    isti_device_set_up(&device->base, &isti_cuda_backend, (uint32_t)ordinal, ISTI_CU_STREAM_LEGACY);
    int shares_pages = 0;
    cu_result result = isti_cuda.cuDeviceGet(&device->handle, ordinal);
    if (result == ISTI_CUDA_SUCCESS)
        result = isti_cuda.cuDeviceTotalMem_v2(&device->memory_bytes, device->handle);
    if (result == ISTI_CUDA_SUCCESS)
        result = isti_cuda.cuDeviceGetAttribute(
            &shares_pages, ISTI_CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES,
            device->handle);
    device->reads_pageable_memory = shares_pages != 0;
    return result;
}

static ist_status list_devices(int count) {
    isti_cuda_device *devices = isti_new((size_t)count, sizeof *devices, "the list of GPUs");
    if (!devices)
        return IST_OUT_OF_MEMORY;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        cu_result result = set_up(&devices[ordinal], ordinal);
        if (result != ISTI_CUDA_SUCCESS) {
            free(devices);
            return isti_cuda_fail(result);
        }
    }
    driver.devices = devices;
    driver.device_count = count;
    return IST_OK;
}

static ist_status start(void) {
    IST_TRY(isti_cuda_driver_open());
    isti_fork_guard_claim(&driver.fork_guard);
    int count = 0;
    cu_result result = isti_cuda.cuInit(0);
    if (result == ISTI_CUDA_SUCCESS)
        result = isti_cuda.cuDeviceGetCount(&count);
    if (result == ISTI_CUDA_SUCCESS && count <= 0)
        result = ISTI_CUDA_ERROR_NO_DEVICE;
    if (result != ISTI_CUDA_SUCCESS)
        return isti_cuda_fail(result);
    isti_exit_guard_arm();
    return list_devices(count);
}

static void start_and_keep_failure(void) {
    if (start() != IST_OK)
        isti_failure_keep(&driver.failure, IST_UNAVAILABLE);
}

ist_status isti_cuda_count(uint32_t *count) {
    pthread_once(&driver.once, start_and_keep_failure);
    *count = (uint32_t)driver.device_count;
    return isti_failure_raise(&driver.failure);
}

/* A driver that did not start keeps its own reason, in a child too. */
bool isti_cuda_is_gone(void) {
    return driver.failure.status == IST_OK &&
           (isti_fork_guard_is_inherited(&driver.fork_guard) || isti_exit_has_begun());
}

ist_device *isti_cuda_started_device(int ordinal) {
    return ordinal >= 0 && ordinal < driver.device_count ? &driver.devices[ordinal].base : NULL;
}

bool isti_cuda_has(ist_device *device, cu_enum attribute) {
    int value = 0;
    return isti_cuda.cuDeviceGetAttribute(&value, attribute, isti_cuda_device_of(device)->handle) ==
               ISTI_CUDA_SUCCESS &&
           value != 0;
}

/* Threads that race here get the same context, and a surplus reference to it does no harm. */
static cu_result retain_context(isti_cuda_device *device) {
    cu_context context = NULL;
    cu_result result = isti_cuda.cuDevicePrimaryCtxRetain(&context, device->handle);
    if (result == ISTI_CUDA_SUCCESS) {
        isti_exit_guard_arm();
        device->context = context;
    }
    return result;
}

static cu_result make_current(ist_device *base, isti_cuda_scope *scope) {
    isti_cuda_device *device = isti_cuda_device_of(base);
    *scope = (isti_cuda_scope){.device = device};
    cu_context current = NULL;
    cu_result result = device->ruined_by;
    if (result == ISTI_CUDA_SUCCESS && !device->context)
        result = retain_context(device);
    if (result == ISTI_CUDA_SUCCESS)
        result = isti_cuda.cuCtxGetCurrent(&current);
    if (result == ISTI_CUDA_SUCCESS && current != device->context) {
        result = isti_cuda.cuCtxPushCurrent_v2(device->context);
        scope->pushed = result == ISTI_CUDA_SUCCESS;
    }
    return result;
}

void isti_cuda_leave_quietly(isti_cuda_scope scope, cu_result result) {
    cu_context popped = NULL;
    if (scope.relaxed)
        isti_cuda.cuThreadExchangeStreamCaptureMode(&scope.capture_mode);
    if (scope.pushed)
        isti_cuda.cuCtxPopCurrent_v2(&popped);
    cu_result none = ISTI_CUDA_SUCCESS;
    if (isti_cuda_is_sticky(result))
        atomic_compare_exchange_strong(&scope.device->ruined_by, &none, result);
}

ist_status isti_cuda_leave(isti_cuda_scope scope, cu_result result, const char *action, ...) {
    isti_cuda_leave_quietly(scope, result);
    if (result == ISTI_CUDA_SUCCESS)
        return IST_OK;
    const char *name = scope.device->base.name;
    ist_status status = isti_cuda_fail(result);
    /* The call that reports a sticky error is seldom the one that caused it. */
    if (isti_cuda_is_sticky(result))
        return ist_fail(status, "%s is unusable until the process restarts, because earlier work failed: %s",
                        name, ist_last_error());
    char attempt[ISTI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, action);
    vsnprintf(attempt, sizeof attempt, action, arguments);
    va_end(arguments);
    return ist_fail(status, "%s: cannot %s: %s", name, attempt, ist_last_error());
}

static void relax(isti_cuda_scope *scope) {
    scope->capture_mode = ISTI_CU_STREAM_CAPTURE_MODE_RELAXED;
    scope->relaxed = isti_cuda.cuThreadExchangeStreamCaptureMode &&
                     isti_cuda.cuThreadExchangeStreamCaptureMode(&scope->capture_mode) == ISTI_CUDA_SUCCESS;
}

bool isti_cuda_enter_to_ask(ist_device *device, isti_cuda_scope *scope) {
    return make_current(device, scope) == ISTI_CUDA_SUCCESS;
}

bool isti_cuda_enter_quietly(ist_device *device, isti_cuda_scope *scope) {
    if (!isti_cuda_enter_to_ask(device, scope))
        return false;
    relax(scope);
    return true;
}

ist_status isti_cuda_enter_to_queue(ist_device *device, isti_cuda_scope *scope) {
    cu_result result = make_current(device, scope);
    return result == ISTI_CUDA_SUCCESS ? IST_OK : isti_cuda_leave(*scope, result, "open its context");
}

ist_status isti_cuda_enter(ist_device *device, isti_cuda_scope *scope) {
    IST_TRY(isti_cuda_enter_to_queue(device, scope));
    relax(scope);
    return IST_OK;
}

ist_status isti_cuda_open(uint32_t ordinal, ist_device **out) {
    isti_cuda_device *device = &driver.devices[ordinal];
    isti_cuda_scope scope;
    if (isti_cuda_enter(&device->base, &scope) != IST_OK)
        return device->ruined_by ? IST_DEVICE_ERROR : IST_UNAVAILABLE;
    isti_cuda_leave_quietly(scope, ISTI_CUDA_SUCCESS);
    *out = &device->base;
    return IST_OK;
}
