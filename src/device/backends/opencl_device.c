/* Listing the devices of every platform, and opening one in a context of ours or of the caller's. */
#include <isthmus/opencl.h>

#include "base/checked.h"
#include "base/failure.h"
#include "base/process.h"
#include "device/backends/opencl.h"

#include <stdlib.h>
#include <unistd.h>

#define MAX_PLATFORMS 32
#define MAX_DEVICES 256
#define NVIDIA_VENDOR_ID 0x10de

/* Devices are numbered in this order. Where cuda fails, `auto` should not try the same GPU again here. */
typedef enum rank {
    GPU_FOR_AUTO,
    GPU_OF_NVIDIA,
    NO_GPU
} rank;

static struct {
    pthread_once_t once;
    pthread_mutex_t mutex; /* for opening and adopting */
    isti_failure failure;  /* why it did not start */
    isti_fork_guard fork_guard;
    uint32_t count_for_auto;
    isti_opencl_device *devices[MAX_DEVICES]; /* by rank, and then those that were adopted */
    _Atomic uint32_t device_count;
} driver = {PTHREAD_ONCE_INIT, PTHREAD_MUTEX_INITIALIZER};

isti_opencl_device *isti_opencl_listed_device(uint32_t ordinal) {
    return ordinal < driver.device_count ? driver.devices[ordinal] : NULL;
}

/* Makes the next device, which is listed once it is counted. */
static ist_status make_next(ocl_device id, isti_opencl_device **out) {
    uint32_t ordinal = driver.device_count;
    if (ordinal == MAX_DEVICES) {
        ist_fail(IST_OVER_LIMIT, "there may be at most %d OpenCL devices, with those adopted", MAX_DEVICES);
        return IST_OVER_LIMIT;
    }
    isti_opencl_device *device = isti_new(1, sizeof *device, "a device");
    if (!device)
        return IST_OUT_OF_MEMORY;
    isti_device_set_up(&device->base, &isti_opencl_backend, ordinal, NULL);
    device->id = id;
    pthread_mutex_init(&device->mutex, NULL);
    pthread_mutex_init(&device->block_mutex, NULL);
    pthread_mutex_init(&device->event_mutex, NULL);
    *out = driver.devices[ordinal] = device;
    return IST_OK;
}

static rank rank_of(ocl_device id) {
    if (!(isti_opencl_number(id, ISTI_CL_DEVICE_TYPE) & ISTI_CL_DEVICE_TYPE_GPU))
        return NO_GPU;
    return isti_opencl_number(id, ISTI_CL_DEVICE_VENDOR_ID) == NVIDIA_VENDOR_ID ? GPU_OF_NVIDIA
                                                                                : GPU_FOR_AUTO;
}

bool isti_opencl_is_nvidias(ist_device *device) {
    return isti_opencl_number(isti_opencl_device_of(device)->id, ISTI_CL_DEVICE_VENDOR_ID) ==
           NVIDIA_VENDOR_ID;
}

/* A platform that fails, as one without its hardware does, has no devices. */
static ist_status list_devices(ocl_platform platform, rank wanted) {
    ocl_device ids[MAX_DEVICES];
    uint32_t count = 0;
    if (isti_opencl.clGetDeviceIDs(platform, ISTI_CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) !=
        ISTI_CL_SUCCESS)
        return IST_OK;
    for (uint32_t i = 0; i < isti_min(count, MAX_DEVICES); i++) {
        isti_opencl_device *device = NULL;
        if (rank_of(ids[i]) != wanted)
            continue;
        IST_TRY(make_next(ids[i], &device));
        driver.device_count++;
        driver.count_for_auto += wanted == GPU_FOR_AUTO;
    }
    return IST_OK;
}

static ist_status start(void) {
    IST_TRY(isti_opencl_open_loader());
    isti_fork_guard_claim(&driver.fork_guard);
    ocl_platform platforms[MAX_PLATFORMS];
    uint32_t count = 0;
    if (isti_opencl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != ISTI_CL_SUCCESS || count == 0)
        return ist_fail(IST_UNAVAILABLE,
                        "the OpenCL loader finds no driver; install the GPU's, or PoCL for the CPU");
    for (rank wanted = GPU_FOR_AUTO; wanted <= NO_GPU; wanted++)
        for (uint32_t i = 0; i < isti_min(count, MAX_PLATFORMS); i++)
            IST_TRY(list_devices(platforms[i], wanted));
    isti_exit_guard_arm();
    return driver.device_count ? IST_OK : ist_fail(IST_UNAVAILABLE, "no OpenCL driver finds a device");
}

static void start_and_keep_failure(void) {
    if (start() != IST_OK)
        isti_failure_keep(&driver.failure, IST_UNAVAILABLE);
}

ist_status isti_opencl_count(uint32_t *count) {
    pthread_once(&driver.once, start_and_keep_failure);
    *count = driver.device_count;
    return isti_failure_raise(&driver.failure);
}

/* A driver for the CPU loads a compiler and starts threads, which a machine with no GPU is spared. */
uint32_t isti_opencl_count_for_auto(void) {
    static const char *const gpu_files[] = {"/dev/dri", "/dev/kfd", "/dev/dxg", "/dev/mali0"};
    uint32_t count = 0;
    for (size_t i = 0; i < ISTI_LENGTH(gpu_files); i++)
        if (access(gpu_files[i], F_OK) == 0)
            return isti_opencl_count(&count) == IST_OK ? driver.count_for_auto : 0;
    return 0;
}

bool isti_opencl_is_gone(void) {
    return driver.failure.status == IST_OK &&
           (isti_fork_guard_is_inherited(&driver.fork_guard) || isti_exit_has_begun());
}

/* The device has been given a reference to its context, which a failure releases. */
static ist_status finish_opening(isti_opencl_device *device, ocl_queue default_queue) {
    ist_status status = isti_opencl_create_queue(device, &device->own_queue);
    if (status == IST_OK) {
        status = default_queue ? isti_opencl_take_queue(device, default_queue)
                               : isti_opencl_create_queue(device, &default_queue);
        if (status != IST_OK)
            isti_opencl.clReleaseCommandQueue(device->own_queue);
    }
    if (status != IST_OK) {
        isti_opencl.clReleaseContext(device->context);
        return status;
    }
    isti_exit_guard_arm();
    device->base.default_stream.handle = default_queue;
    device->is_open = true;
    return IST_OK;
}

static ist_status open_in_own_context(isti_opencl_device *device) {
    IST_TRY(isti_opencl_qualify(device));
    intptr_t properties[] = {ISTI_CL_CONTEXT_PLATFORM,
                             (intptr_t)isti_opencl_number(device->id, ISTI_CL_DEVICE_PLATFORM), 0};
    ocl_result result = ISTI_CL_SUCCESS;
    device->context = isti_opencl.clCreateContext(properties, 1, &device->id, NULL, NULL, &result);
    if (isti_opencl_check(&device->base, result, "create its context") != IST_OK)
        return IST_UNAVAILABLE;
    return finish_opening(device, NULL);
}

ist_status isti_opencl_open(uint32_t ordinal, ist_device **out) {
    isti_opencl_device *device = driver.devices[ordinal];
    pthread_mutex_lock(&driver.mutex);
    ist_status status = device->is_open ? IST_OK : open_in_own_context(device);
    pthread_mutex_unlock(&driver.mutex);
    if (status == IST_OK)
        *out = &device->base;
    return status;
}

static ist_status check_membership(ocl_context context, ocl_device id) {
    ocl_device members[MAX_DEVICES];
    size_t bytes = 0;
    if (isti_opencl.clGetContextInfo(context, ISTI_CL_CONTEXT_DEVICES, sizeof members, members, &bytes) !=
        ISTI_CL_SUCCESS)
        return ist_fail(IST_INVALID_ARGUMENT, "ist_opencl_adopt: the context does not list its devices");
    for (size_t i = 0; i < bytes / sizeof(ocl_device); i++)
        if (members[i] == id)
            return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT, "ist_opencl_adopt: the device is not one of the context's");
}

static ist_status open_in_callers_context(isti_opencl_device *device, ocl_context context, ocl_queue queue) {
    IST_TRY(isti_opencl_qualify(device));
    IST_TRY(isti_opencl_check(&device->base, isti_opencl.clRetainContext(context), "keep the context"));
    device->context = context;
    return finish_opening(device, queue);
}

static ist_status adopt(ocl_context context, ocl_device id, ocl_queue queue, ist_device **out) {
    isti_opencl_device *device = NULL;
    for (uint32_t i = 0; (device = isti_opencl_listed_device(i)) != NULL; i++) {
        if (!device->is_open || device->context != context || device->id != id)
            continue;
        if (queue && queue != device->base.default_stream.handle)
            return ist_fail(IST_INVALID_ARGUMENT,
                            "%s is in that context already, with another queue; borrow this one as a stream",
                            device->base.name);
        *out = &device->base;
        return IST_OK;
    }
    IST_TRY(check_membership(context, id));
    IST_TRY(make_next(id, &device));
    ist_status status = open_in_callers_context(device, context, queue);
    if (status != IST_OK) {
        free(device);
        return status;
    }
    driver.device_count++;
    *out = &device->base;
    return IST_OK;
}

ist_status ist_opencl_adopt(void *context, void *device, void *queue, ist_device **out) {
    ISTI_REQUIRE(context);
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(out);
    uint32_t count = 0;
    IST_TRY(isti_backend_check(&isti_opencl_backend, isti_opencl_backend.name));
    IST_TRY(isti_opencl_count(&count));
    pthread_mutex_lock(&driver.mutex);
    ist_status status = adopt(context, device, queue, out);
    pthread_mutex_unlock(&driver.mutex);
    return status;
}
