/* The driver's streams, and its own stream-ordered pool as a contender. */
#include "driver.h"

#include "cuda_calls.h"

CUstream driver_streams[MAX_STREAMS];
static int stream_count, device_ordinal;
static CUdevice device;
static CUcontext context;
static CUevent event;
static CUmemoryPool pool;

void driver_start(int ordinal) {
    device_ordinal = ordinal;
    cuda_start(ordinal, &device, &context);
    CALL(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
}

int driver_ordinal(void) {
    return device_ordinal;
}

void driver_enter_thread(void) {
    CALL(cuCtxSetCurrent(context));
}

void driver_open_streams(int count) {
    for (stream_count = 0; stream_count < count; stream_count++)
        CALL(cuStreamCreate(&driver_streams[stream_count], CU_STREAM_NON_BLOCKING));
}

void driver_close_streams(void) {
    for (int i = 0; i < stream_count; i++) {
        CALL(cuStreamSynchronize(driver_streams[i]));
        CALL(cuStreamDestroy(driver_streams[i]));
    }
}

void driver_order(int earlier, int later) {
    CALL(cuEventRecord(event, driver_streams[earlier]));
    CALL(cuStreamWaitEvent(driver_streams[later], event, 0));
}

static void open_pool(const setup *with, int streams) {
    (void)with;
    cuuint64_t keep_everything = UINT64_MAX, zero = 0;
    CALL(cuDeviceGetDefaultMemPool(&pool, device));
    CALL(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_everything));
    CALL(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH, &zero));
    driver_open_streams(streams);
}

static void close_pool(void) {
    driver_close_streams();
    CALL(cuMemPoolTrimTo(pool, 0));
}

static void *allocate(size_t bytes, int stream) {
    CUdeviceptr block = 0;
    CALL(cuMemAllocAsync(&block, bytes, driver_streams[stream]));
    return (void *)(uintptr_t)block;
}

static void deallocate(void *block, size_t bytes, int stream) {
    (void)bytes;
    CALL(cuMemFreeAsync((uintptr_t)block, driver_streams[stream]));
}

static uint64_t peak_reserved_bytes(void) {
    cuuint64_t bytes = 0;
    CALL(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH, &bytes));
    return bytes;
}

const contender driver_pool = {"cuMemAllocAsync", open_pool,  close_pool,   allocate,
                               deallocate,        deallocate, driver_order, peak_reserved_bytes};
