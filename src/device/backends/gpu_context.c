#include "device/backends/gpu_context.h"

#include "base/checked.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static cu_result set_up(const isti_gpu_driver *driver, int ordinal, isti_gpu_device *device) {
    isti_device_set_up(&device->base, driver->backend, (uint32_t)ordinal, driver->default_stream);
    device->driver = driver;
    cu_result result = driver->calls->cuDeviceGet(&device->handle, ordinal);
    if (result == ISTI_CUDA_SUCCESS)
        result = driver->calls->cuDeviceTotalMem_v2(&device->memory_bytes, device->handle);
    device->stages_uploads =
        result == ISTI_CUDA_SUCCESS && driver->stages_uploads &&
        ISTI_GPU_ATTRIBUTE(&device->base, PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES) == 0;
    return result;
}

static ist_status list_devices(isti_gpu_driver *driver, int count) {
    isti_gpu_device *devices = isti_new((size_t)count, sizeof *devices, "the list of GPUs");
    if (!devices)
        return IST_OUT_OF_MEMORY;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        cu_result result = set_up(driver, ordinal, &devices[ordinal]);
        if (result != ISTI_CUDA_SUCCESS) {
            free(devices);
            return driver->fail(result);
        }
    }
    driver->devices = devices;
    driver->device_count = count;
    return IST_OK;
}

static ist_status start(isti_gpu_driver *driver) {
    IST_TRY(driver->open());
    isti_fork_guard_claim(&driver->fork_guard);
    int count = 0;
    cu_result result = driver->calls->cuInit(0);
    if (result == ISTI_CUDA_SUCCESS)
        result = driver->calls->cuDeviceGetCount(&count);
    if (result == ISTI_CUDA_SUCCESS && count <= 0)
        result = ISTI_CUDA_ERROR_NO_DEVICE;
    if (result != ISTI_CUDA_SUCCESS)
        return driver->fail(result);
    isti_exit_guard_arm();
    return list_devices(driver, count);
}

void isti_gpu_start(isti_gpu_driver *driver) {
    if (start(driver) != IST_OK)
        isti_failure_keep(&driver->failure, IST_UNAVAILABLE);
}

ist_status isti_gpu_count(const isti_gpu_driver *driver, uint32_t *count) {
    *count = (uint32_t)driver->device_count;
    return isti_failure_raise(&driver->failure);
}

/* A driver that did not start keeps its own reason, in a child too. */
bool isti_gpu_is_gone(const isti_gpu_driver *driver) {
    return driver->failure.status == IST_OK &&
           (isti_fork_guard_is_inherited(&driver->fork_guard) || isti_exit_has_begun());
}

ist_device *isti_gpu_started_device(const isti_gpu_driver *driver, int ordinal) {
    return ordinal >= 0 && ordinal < driver->device_count ? &driver->devices[ordinal].base : NULL;
}

int64_t isti_gpu_attribute(ist_device *base, cu_enum attribute) {
    const isti_gpu_device *device = isti_gpu_device_of(base);
    int value = 0;
    isti_stay *stay = isti_stay_begin();
    if (!stay)
        return IST_ABSENT;
    cu_result result = device->driver->calls->cuDeviceGetAttribute(&value, attribute, device->handle);
    isti_stay_end(stay);
    return result == ISTI_CUDA_SUCCESS && value >= 0 ? value : IST_ABSENT;
}

bool isti_gpu_has(ist_device *device, cu_enum attribute) {
    return isti_gpu_attribute(device, attribute) > 0;
}

/* Whether `result` ruins the context until the process ends. */
static bool is_sticky(cu_result result) {
    switch (result) {
    case ISTI_CUDA_ERROR_ECC_UNCORRECTABLE:
    case ISTI_CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case ISTI_CUDA_ERROR_CONTAINED:
    case ISTI_CUDA_ERROR_ILLEGAL_ADDRESS:
    case ISTI_CUDA_ERROR_LAUNCH_TIMEOUT:
    case ISTI_CUDA_ERROR_ASSERT:
    case ISTI_CUDA_ERROR_HARDWARE_STACK_ERROR:
    case ISTI_CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case ISTI_CUDA_ERROR_MISALIGNED_ADDRESS:
    case ISTI_CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case ISTI_CUDA_ERROR_INVALID_PC:
    case ISTI_CUDA_ERROR_LAUNCH_FAILED:
    case ISTI_CUDA_ERROR_TENSOR_MEMORY_LEAK:
    case ISTI_CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case ISTI_CUDA_ERROR_EXTERNAL_DEVICE:
        return true;
    default:
        return false;
    }
}

/* Threads that race here get the same context, and a surplus reference to it does no harm. */
static cu_result retain_context(isti_gpu_device *device) {
    cu_context context = NULL;
    cu_result result = device->driver->calls->cuDevicePrimaryCtxRetain(&context, device->handle);
    if (result == ISTI_CUDA_SUCCESS) {
        isti_exit_guard_arm();
        device->context = context;
    }
    return result;
}

static cu_result make_current(ist_device *base, isti_gpu_scope *scope) {
    isti_gpu_device *device = isti_gpu_device_of(base);
    *scope = (isti_gpu_scope){device, device->driver->calls, isti_stay_begin()};
    cu_context current = NULL;
    cu_result result = scope->stay ? device->ruined_by : ISTI_CUDA_ERROR_DEINITIALIZED;
    if (result == ISTI_CUDA_SUCCESS && !device->context)
        result = retain_context(device);
    if (result == ISTI_CUDA_SUCCESS)
        result = scope->calls->cuCtxGetCurrent(&current);
    if (result == ISTI_CUDA_SUCCESS && current != device->context) {
        result = scope->calls->cuCtxPushCurrent_v2(device->context);
        scope->pushed = result == ISTI_CUDA_SUCCESS;
    }
    return result;
}

void isti_gpu_leave_quietly(isti_gpu_scope scope, cu_result result) {
    cu_context popped = NULL;
    if (scope.relaxed)
        scope.calls->cuThreadExchangeStreamCaptureMode(&scope.capture_mode);
    if (scope.pushed)
        scope.calls->cuCtxPopCurrent_v2(&popped);
    isti_stay_end(scope.stay);
    cu_result none = ISTI_CUDA_SUCCESS;
    if (is_sticky(result))
        atomic_compare_exchange_strong(&scope.device->ruined_by, &none, result);
}

ist_status isti_gpu_leave(isti_gpu_scope scope, cu_result result, const char *action, ...) {
    isti_gpu_leave_quietly(scope, result);
    if (result == ISTI_CUDA_SUCCESS)
        return IST_OK;
    const char *name = scope.device->base.name;
    IST_TRY(isti_device_check(&scope.device->base));
    ist_status status = scope.device->driver->fail(result);
    /* The call that reports a sticky error is seldom the one that caused it. */
    if (is_sticky(result))
        return ist_fail(status, "%s is unusable until the process restarts, because earlier work failed: %s",
                        name, ist_last_error());
    char attempt[ISTI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, action);
    vsnprintf(attempt, sizeof attempt, action, arguments);
    va_end(arguments);
    return ist_fail(status, "%s: cannot %s: %s", name, attempt, ist_last_error());
}

static void relax(isti_gpu_scope *scope) {
    scope->capture_mode = ISTI_CU_STREAM_CAPTURE_MODE_RELAXED;
    scope->relaxed =
        scope->calls->cuThreadExchangeStreamCaptureMode &&
        scope->calls->cuThreadExchangeStreamCaptureMode(&scope->capture_mode) == ISTI_CUDA_SUCCESS;
}

bool isti_gpu_enter_to_ask(ist_device *device, isti_gpu_scope *scope) {
    if (make_current(device, scope) == ISTI_CUDA_SUCCESS)
        return true;
    isti_stay_end(scope->stay);
    return false;
}

bool isti_gpu_enter_quietly(ist_device *device, isti_gpu_scope *scope) {
    if (!isti_gpu_enter_to_ask(device, scope))
        return false;
    relax(scope);
    return true;
}

ist_status isti_gpu_enter_to_queue(ist_device *device, isti_gpu_scope *scope) {
    cu_result result = make_current(device, scope);
    return result == ISTI_CUDA_SUCCESS ? IST_OK : isti_gpu_leave(*scope, result, "open its context");
}

ist_status isti_gpu_enter(ist_device *device, isti_gpu_scope *scope) {
    IST_TRY(isti_gpu_enter_to_queue(device, scope));
    relax(scope);
    return IST_OK;
}

ist_status isti_gpu_open(const isti_gpu_driver *driver, uint32_t ordinal, ist_device **out) {
    isti_gpu_device *device = &driver->devices[ordinal];
    isti_gpu_scope scope;
    if (isti_gpu_enter(&device->base, &scope) != IST_OK)
        return device->ruined_by ? IST_DEVICE_ERROR : IST_UNAVAILABLE;
    isti_gpu_leave_quietly(scope, ISTI_CUDA_SUCCESS);
    *out = &device->base;
    return IST_OK;
}
