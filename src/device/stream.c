/* Streams, our own and borrowed ones: the checks that all back ends share. */
#include "base/checked.h"
#include "base/failure.h"
#include "device/backend.h"
#include "device/raw.h"

#include <stdlib.h>

/* CUDA's special handles, which HIP and the array protocols share. */
#define LEGACY_HANDLE 1
#define PER_THREAD_HANDLE 2

/* A thread's list of the streams that the per-thread handle stands for, one for each device. */
typedef struct twin {
    struct twin *next;
    ist_stream *stream;
} twin;

static pthread_key_t twins_key;
static bool has_twins_key;

uint64_t isti_stream_new_id(void) {
    static _Atomic uint64_t latest = ISTI_FIRST_STREAM_ID;
    return ++latest;
}

static ist_status attach_handle(ist_stream *stream) {
    const isti_backend *backend = stream->device->backend;
    if (stream->is_per_thread)
        return IST_OK;
    if (!stream->is_borrowed)
        return backend->stream_create(stream);
    if (!backend->stream_borrow)
        return ist_fail(IST_INVALID_ARGUMENT, "%s has no streams to borrow, so %p is not one",
                        stream->device->name, stream->handle);
    return backend->stream_borrow(stream);
}

static ist_status add_timeline(ist_stream *stream, bool is_eager) {
    if (stream->device == ist_device_cpu())
        return IST_OK;
    stream->timeline = isti_new(1, sizeof *stream->timeline, "a stream");
    if (!stream->timeline)
        return IST_OUT_OF_MEMORY;
    isti_timeline_init(stream->timeline, stream, is_eager);
    return IST_OK;
}

/* Borrows `handle`, or with null creates a stream. */
static ist_status make_stream(ist_device *device, void *handle, bool is_per_thread, bool is_eager,
                              ist_stream **out) {
    IST_TRY(isti_device_check(device));
    ist_stream *stream = isti_new(1, sizeof *stream, "a stream");
    if (!stream)
        return IST_OUT_OF_MEMORY;
    stream->device = device;
    stream->id = isti_stream_new_id();
    stream->handle = handle;
    stream->is_borrowed = handle != NULL;
    stream->is_watched = handle != NULL;
    stream->is_per_thread = is_per_thread;
    ist_status status = add_timeline(stream, is_eager);
    if (status == IST_OK)
        status = attach_handle(stream);
    if (status == IST_OK) {
        *out = stream;
        return IST_OK;
    }
    isti_timeline_release(stream->timeline);
    free(stream);
    return status;
}

static void release_twins(void *first) {
    for (twin *current = first, *next = NULL; current; current = next) {
        next = current->next;
        ist_stream_release(current->stream);
        free(current);
    }
}

static void create_twins_key(void) {
    has_twins_key = pthread_key_create(&twins_key, release_twins) == 0;
}

static ist_status find_twin(ist_device *device, ist_stream **out) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_twins_key);
    twin *first = has_twins_key ? pthread_getspecific(twins_key) : NULL;
    for (const twin *known = first; known; known = known->next)
        if (known->stream->device == device) {
            *out = known->stream;
            return IST_OK;
        }
    twin *added = isti_new(1, sizeof *added, "a thread's stream");
    if (!added)
        return IST_OUT_OF_MEMORY;
    ist_status status = make_stream(device, device->backend->per_thread_handle, false, true, &added->stream);
    if (status == IST_OK && !(has_twins_key && pthread_setspecific(twins_key, added) == 0))
        status =
            ist_fail(IST_OUT_OF_MEMORY, "%s: no thread-local storage for a thread's stream", device->name);
    if (status != IST_OK) {
        release_twins(added);
        return status;
    }
    added->next = first;
    *out = added->stream;
    return IST_OK;
}

ist_status isti_stream_resolve(ist_device *device, ist_stream *stream, ist_stream **out) {
    *out = stream ? stream : &device->default_stream;
    if ((*out)->device != device)
        return ist_fail(IST_INVALID_ARGUMENT, "the stream belongs to %s, but the work is for %s",
                        (*out)->device->name, device->name);
    return (*out)->is_per_thread ? find_twin(device, out) : IST_OK;
}

ist_status ist_stream_create(ist_device *device, ist_stream **out) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(out);
    return make_stream(device, NULL, false, false, out);
}

ist_status ist_stream_borrow(ist_device *device, void *handle, const ist_stream_borrow_options *options,
                             ist_stream **out) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(out);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_stream_borrow_options));
    bool is_per_thread = (uintptr_t)handle == PER_THREAD_HANDLE;
    if ((uintptr_t)handle <= LEGACY_HANDLE || handle == device->default_stream.handle ||
        (is_per_thread && device == ist_device_cpu())) {
        *out = &device->default_stream;
        return IST_OK;
    }
    return make_stream(device, handle, is_per_thread, is_per_thread || !options || !options->outlives_wrapper,
                       out);
}

ist_stream *ist_stream_default(ist_device *device) {
    return device ? &device->default_stream : NULL;
}

static void detach_handle(ist_stream *stream) {
    const isti_backend *backend = stream->device->backend;
    if (!stream->is_borrowed)
        backend->stream_release(stream);
    else if (!stream->is_per_thread && backend->stream_return)
        backend->stream_return(stream);
}

void ist_stream_release(ist_stream *stream) {
    if (!stream || stream == &stream->device->default_stream)
        return;
    if (stream->timeline) {
        isti_stream_abandon_capture(stream, !(stream->is_borrowed && stream->timeline->is_eager));
        isti_timeline_close(stream->timeline);
    }
    if (!isti_device_is_gone(stream->device))
        detach_handle(stream);
    free(stream);
}

ist_device *ist_stream_device(const ist_stream *stream) {
    return stream ? stream->device : NULL;
}

void *ist_stream_handle(const ist_stream *stream) {
    return stream ? stream->handle : NULL;
}

ist_status ist_stream_wait(ist_stream *stream) {
    ISTI_REQUIRE(stream);
    IST_TRY(isti_device_check(stream->device));
    if (!stream->timeline)
        return IST_OK;
    IST_TRY(isti_stream_resolve(stream->device, stream, &stream));
    IST_TRY(isti_stream_check_not_capturing(stream, "wait for a stream"));
    uint64_t tick = isti_timeline_begin_wait(stream->timeline);
    IST_TRY(stream->device->backend->stream_wait(stream));
    isti_timeline_end_wait(stream->timeline, tick);
    return IST_OK;
}
