/* AMD's GPUs: the back end's table, and the few parts of it that cuda does not share. */
#include "base/checked.h"
#include "device/backends/gpu.h"
#include "device/backends/hip_runtime.h"
#include "device/backends/hiprtc.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static isti_gpu_driver driver = {
    .backend = &isti_hip_backend, .calls = &isti_hip.as_cuda, .open = isti_hip_open, .fail = isti_hip_fail};

static void start(void) {
    isti_gpu_start(&driver);
}

static ist_status hip_count(uint32_t *count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return isti_gpu_count(&driver, count);
}

/* The second file is that of Windows's subsystem for Linux. */
static uint32_t hip_count_for_auto(void) {
    uint32_t count = 0;
    bool may_have_gpu = access("/dev/kfd", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
    return may_have_gpu && hip_count(&count) == IST_OK ? count : 0;
}

static ist_status hip_open(uint32_t ordinal, ist_device **out) {
    return isti_gpu_open(&driver, ordinal, out);
}

static bool hip_is_gone(void) {
    return isti_gpu_is_gone(&driver);
}

static ist_status hip_read_properties(ist_device *device, ist_device_properties *p) {
    IST_TRY(isti_gpu_read_properties(device, p));
    snprintf(p->driver_version, sizeof p->driver_version, "%d.%d", isti_hip.major,
             isti_hip.version % ISTI_HIP_MAJOR_UNIT / ISTI_HIP_MINOR_UNIT);
    p->memory_pools = p->virtual_memory = 0;
    return IST_OK;
}

static bool hip_locate(const void *pointer, ist_space *out) {
    hip_pointer found;
    if (!isti_gpu_started_device(&driver, 0) || !isti_hip_find_pointer(pointer, &found))
        return false;
    if (found.is_managed)
        out->kind = IST_MEMORY_MANAGED;
    else
        out->kind =
            found.type == ISTI_HIP_MEMORY_TYPE_HOST(isti_hip.major) ? IST_MEMORY_PINNED : IST_MEMORY_DEVICE;
    out->device = isti_gpu_started_device(&driver, found.device);
    return out->device != NULL;
}

/* An event of HIP's points to the stream that recorded it, and some releases follow that pointer in a later
 * wait. Here events outlive streams, so a stream is never destroyed, but kept for the next. */
typedef struct spare_stream {
    const ist_device *device;
    void *handle;
} spare_stream;

static struct {
    pthread_mutex_t mutex;
    spare_stream *streams;
    size_t count, capacity, created;
} spares = {PTHREAD_MUTEX_INITIALIZER};

/* Takes the one that has had the longest to finish its work. */
static bool take_spare(ist_stream *stream) {
    for (size_t i = 0; i < spares.count; i++)
        if (spares.streams[i].device == stream->device) {
            stream->handle = spares.streams[i].handle;
            memmove(spares.streams + i, spares.streams + i + 1,
                    (--spares.count - i) * sizeof *spares.streams);
            return true;
        }
    return false;
}

static ist_status create_with_room(ist_stream *stream) {
    spare_stream *room =
        isti_grow(spares.streams, spares.created + 1, sizeof *room, "a stream", &spares.capacity);
    if (!room)
        return IST_OUT_OF_MEMORY;
    spares.streams = room;
    IST_TRY(isti_gpu_stream_create(stream));
    spares.created++;
    return IST_OK;
}

static ist_status hip_stream_create(ist_stream *stream) {
    pthread_mutex_lock(&spares.mutex);
    ist_status status = take_spare(stream) ? IST_OK : create_with_room(stream);
    pthread_mutex_unlock(&spares.mutex);
    return status;
}

static void hip_stream_release(ist_stream *stream) {
    pthread_mutex_lock(&spares.mutex);
    spares.streams[spares.count++] = (spare_stream){stream->device, stream->handle};
    pthread_mutex_unlock(&spares.mutex);
}

static ist_status hip_stream_borrow(ist_stream *stream) {
    const ist_device *owner =
        stream->handle == ISTI_CU_STREAM_PER_THREAD
            ? stream->device
            : isti_gpu_started_device(&driver, isti_hip.hipGetStreamDeviceId(stream->handle));
    if (owner != stream->device)
        return ist_fail(IST_INVALID_ARGUMENT, "%s cannot borrow a stream that belongs to %s",
                        stream->device->name, owner ? owner->name : "no device of HIP's");
    ist_stream relay = {stream->device};
    IST_TRY(hip_stream_create(&relay));
    stream->relay = relay.handle;
    return IST_OK;
}

static void hip_stream_return(ist_stream *stream) {
    hip_stream_release(&(ist_stream){stream->device, .handle = stream->relay});
}

/* A borrowed stream may die, or begin a capture that a later wait would ruin. So its events move on to a
 * relay. */
static ist_status hip_event_record(ist_event *event, ist_stream *stream) {
    IST_TRY(isti_gpu_event_record(event, stream));
    if (!stream->relay)
        return IST_OK;
    ist_stream relay = {stream->device, .handle = stream->relay};
    IST_TRY(isti_gpu_stream_wait_event(&relay, event));
    return isti_gpu_event_record(event, &relay);
}

/* Graphs are not supported, but a caller's capture is seen, so that no block is reused within it. */
static isti_capture_state hip_find_capture(ist_stream *stream, uint64_t *capture) {
    (void)capture;
    isti_gpu_scope scope;
    if (!driver.calls->cuStreamIsCapturing || !isti_gpu_enter_to_ask(stream->device, &scope))
        return ISTI_CAPTURE_NONE;
    cu_enum status = ISTI_CU_STREAM_CAPTURE_STATUS_NONE;
    cu_result result = scope.calls->cuStreamIsCapturing(stream->handle, &status);
    isti_gpu_leave_quietly(scope, ISTI_CUDA_SUCCESS);
    if (result == ISTI_CUDA_SUCCESS)
        return status == ISTI_CU_STREAM_CAPTURE_STATUS_NONE ? ISTI_CAPTURE_NONE : ISTI_CAPTURE_BROKEN;
    isti_hip.hipGetLastError();
    return result == ISTI_CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ? ISTI_CAPTURE_NEARBY : ISTI_CAPTURE_NONE;
}

static ist_status hip_identify(ist_device *device, isti_sha256 *hash, bool *is_known) {
    char architecture[ISTI_HIP_ARCHITECTURE_BYTES];
    isti_hip_read_architecture(isti_gpu_device_of(device)->handle, architecture);
    isti_sha256_add_text(hash, architecture);
    *is_known = architecture[0] != '\0';
    return isti_hiprtc_identify(hash);
}

static ist_status hip_compile(ist_device *device, const char *source, isti_text *code, isti_text *log) {
    isti_gpu_scope scope;
    IST_TRY(isti_gpu_enter(device, &scope));
    char architecture[ISTI_HIP_ARCHITECTURE_BYTES];
    isti_hip_read_architecture(scope.device->handle, architecture);
    ist_status status = isti_hiprtc_compile(architecture, source, code, log);
    isti_gpu_leave_quietly(scope, ISTI_CUDA_SUCCESS);
    return status;
}

/* HIP counts a grid's threads along each axis in 32 bits, and some releases let the count wrap. */
static ist_status hip_launch(const isti_launch *launch, ist_stream *stream) {
    const isti_grid *grid = &launch->grid;
    if ((uint64_t)grid->blocks[0] * grid->block_size[0] > UINT32_MAX)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: a grid has fewer than 2^32 threads along x, not %u blocks of %u",
                        stream->device->name, grid->blocks[0], grid->block_size[0]);
    return isti_gpu_launch(launch, stream);
}

static const isti_builder_table builder = {hip_identify, hip_compile};
static const isti_graph_table captures = {hip_find_capture};

const isti_backend isti_hip_backend = {
    .name = "hip",
    .is_gpu = true,
    .takes_source = true,
    .count = hip_count,
    .count_for_auto = hip_count_for_auto,
    .open = hip_open,
    .describe = isti_gpu_describe,
    .read_properties = hip_read_properties,
    .is_gone = hip_is_gone,
    .locate = hip_locate,
    .stream_create = hip_stream_create,
    .stream_release = hip_stream_release,
    .stream_borrow = hip_stream_borrow,
    .stream_return = hip_stream_return,
    .event_record = hip_event_record,
    .load = isti_gpu_load,
    .launch = hip_launch,
    .builder = &builder,
    .graphs = &captures,
    ISTI_GPU_ENTRIES,
};
