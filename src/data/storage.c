#include "data/storage.h"

#include <isthmus/copy.h>

#include "base/checked.h"
#include "base/failure.h"
#include "data/fill.h"
#include "device/capture.h"
#include "device/raw.h"
#include "record/type.h"

#include <inttypes.h>
#include <stdlib.h>

ist_status isti_storage_admit(const ist_resource *resource, const ist_type *item, const ist_type **out) {
    IST_TRY(isti_type_intern(item, out));
    if (isti_type_is_view(*out) || (*out)->kind == IST_TYPE_ARGUMENTS)
        return ist_fail(IST_INVALID_ARGUMENT, "%s is no value, so no container holds it",
                        isti_title_of(*out).text);
    return !resource || ist_resource_space(resource).kind == IST_MEMORY_HOST ? IST_OK
                                                                             : ist_type_check_storable(*out);
}

ist_status isti_storage_measure(const ist_type *item, uint64_t count, size_t *bytes) {
    if (!isti_multiply(count, item->bytes, bytes) || *bytes > PTRDIFF_MAX)
        return ist_fail(IST_OUT_OF_MEMORY, "no address space has room for %" PRIu64 " items of %s", count,
                        item->name);
    return IST_OK;
}

ist_status isti_storage_find_items(const char *subject, const ist_type *held, const ist_type *item,
                                   const void *items, uint64_t count, ist_space *out) {
    size_t bytes = 0;
    IST_TRY(isti_type_check_items(subject, held, item));
    IST_TRY(isti_storage_measure(held, count, &bytes));
    if (count && !items)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the pointer to %" PRIu64 " items is null", subject, count);
    return isti_raw_check_range(items, bytes, "array of items", out);
}

ist_status isti_storage_choose_stream(ist_space own, ist_space other, ist_stream **stream) {
    ist_device *device = own.kind == IST_MEMORY_HOST ? other.device : own.device;
    if (*stream &&
        (device == ist_device_cpu() || (other.kind != IST_MEMORY_HOST && (*stream)->device == other.device)))
        device = (*stream)->device;
    return isti_stream_resolve(device, *stream, stream);
}

isti_storage isti_storage_in(ist_resource *resource) {
    return (isti_storage){ist_resource_retain(resource), ist_resource_space(resource)};
}

ist_stream *isti_stream_on(ist_device *device, ist_stream *stream) {
    return stream && stream->device == device ? stream : ist_stream_default(device);
}

ist_status isti_stream_enter(ist_device *device, ist_stream *stream, ist_stream **own) {
    *own = device == ist_device_cpu() ? stream : isti_stream_on(device, stream);
    return *own == stream ? IST_OK : ist_stream_wait(stream);
}

ist_status isti_storage_leave(const isti_storage *storage, ist_status status, ist_stream *stream,
                              ist_stream *own) {
    ist_status left = own == stream ? isti_storage_mark_or_wait(storage, stream) : ist_stream_wait(own);
    return status != IST_OK ? status : left;
}

ist_status isti_storage_allocate(ist_resource *resource, size_t bytes, ist_stream *stream,
                                 isti_storage *out) {
    void *data = NULL;
    stream = isti_stream_on(ist_resource_space(resource).device, stream);
    IST_TRY(ist_allocate(resource, bytes, ISTI_STORAGE_ALIGNMENT, stream, &data));
    *out = isti_storage_in(resource);
    out->data = data;
    out->bytes = bytes;
    /* The block's previous use may still be queued on this stream. */
    ist_status status = isti_storage_mark(out, stream);
    if (status != IST_OK)
        isti_storage_release(out, stream);
    return status;
}

ist_status isti_storage_allocate_on(ist_device *device, size_t bytes, ist_stream *stream, isti_storage *out) {
    ist_resource *resource = NULL;
    IST_TRY(ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &resource));
    ist_status status = isti_storage_allocate(resource, bytes, stream, out);
    ist_resource_release(resource);
    return status;
}

void isti_storage_release(isti_storage *storage, ist_stream *stream) {
    if (!storage->resource)
        return;
    ist_deallocate(storage->resource, storage->data, storage->bytes,
                   isti_stream_on(storage->space.device, stream));
    ist_resource_release(storage->resource);
    *storage = (isti_storage){0};
}

ist_status isti_storage_check_may_move(const isti_storage *storage, ist_stream *stream) {
    if (storage->space.kind == IST_MEMORY_HOST)
        return IST_OK;
    return isti_stream_check_not_capturing(stream, "move a container's items to change its capacity");
}

ist_status isti_storage_replace(isti_storage *storage, ist_status status, isti_storage *fresh,
                                ist_stream *stream) {
    isti_storage_release(status == IST_OK ? storage : fresh, stream);
    if (status == IST_OK)
        *storage = *fresh;
    return status;
}

/* One mark covers a stream until the free, unless the stream is capturing or may die. Those are watched. */
ist_status isti_storage_mark(const isti_storage *storage, ist_stream *stream) {
    if (!storage->data || storage->space.kind == IST_MEMORY_HOST || !stream->timeline)
        return IST_OK;
    uint64_t *noted = (uint64_t *)&storage->noted[stream->id % ISTI_NOTED_STREAMS];
    bool is_watched = atomic_load_explicit(&stream->is_watched, memory_order_relaxed);
    if (!is_watched && __atomic_load_n(noted, __ATOMIC_RELAXED) == stream->id)
        return IST_OK;
    IST_TRY(ist_resource_mark_in_use(storage->resource, storage->data, stream));
    if (!is_watched)
        __atomic_store_n(noted, stream->id, __ATOMIC_RELAXED);
    return IST_OK;
}

ist_status isti_storage_mark_or_wait(const isti_storage *storage, ist_stream *stream) {
    return isti_storage_mark(storage, stream) == IST_OK ? IST_OK : ist_stream_wait(stream);
}

ist_status isti_storage_write(const isti_storage *storage, size_t offset, const void *source, size_t bytes,
                              ist_stream *stream) {
    if (bytes == 0)
        return IST_OK;
    IST_TRY(ist_copy(source, bytes, stream, storage->data + offset));
    return isti_storage_mark_or_wait(storage, stream);
}

ist_status isti_storage_read(const isti_storage *storage, size_t offset, size_t bytes, ist_stream *stream,
                             void *destination) {
    if (bytes == 0)
        return IST_OK;
    IST_TRY(ist_copy(storage->data + offset, bytes, stream, destination));
    return isti_storage_mark_or_wait(storage, stream);
}

ist_status isti_storage_copy(const isti_storage *source, size_t source_offset, size_t bytes,
                             ist_stream *stream, const isti_storage *destination, size_t destination_offset) {
    if (bytes == 0)
        return IST_OK;
    const isti_storage *far = destination->space.kind == IST_MEMORY_HOST ? source : destination;
    ist_stream *own = stream;
    if (source->space.kind == IST_MEMORY_HOST || source->space.device != stream->device)
        IST_TRY(isti_stream_enter(far->space.device, stream, &own));
    IST_TRY(isti_storage_write(destination, destination_offset, source->data + source_offset, bytes, own));
    return isti_storage_leave(source, IST_OK, stream, own);
}

ist_status isti_storage_mirror(const isti_storage *source, size_t bytes, ist_stream *stream,
                               isti_storage *destination) {
    if (bytes <= destination->bytes)
        return isti_storage_copy(source, 0, bytes, stream, destination, 0);
    isti_storage fresh;
    IST_TRY(isti_storage_allocate(destination->resource, bytes, stream, &fresh));
    return isti_storage_replace(destination, isti_storage_copy(source, 0, bytes, stream, &fresh, 0), &fresh,
                                stream);
}

ist_status isti_storage_zero(const isti_storage *storage, size_t offset, size_t bytes, ist_stream *stream) {
    return isti_storage_repeat(storage, offset, &(char){0}, 1, bytes, stream);
}

ist_status isti_storage_repeat(const isti_storage *storage, size_t offset, const void *value,
                               size_t value_bytes, uint64_t count, ist_stream *stream) {
    if (count == 0)
        return IST_OK;
    ist_stream *own = NULL;
    IST_TRY(isti_stream_enter(storage->space.device, stream, &own));
    ist_status status =
        isti_fill_items(value, value_bytes, count, storage->space, own, storage->data + offset);
    return isti_storage_leave(storage, status, stream, own);
}

ist_status isti_storage_fill(const isti_storage *storage, size_t offset, const ist_type *item,
                             const void *value, uint64_t count, ist_stream *stream) {
    if (count == 0)
        return IST_OK;
    void *blank = NULL;
    if (!value) {
        value = blank = isti_new(1, item->bytes, "a blank item");
        if (!blank)
            return IST_OUT_OF_MEMORY;
        ist_type_blank(item, blank, 1);
    }
    ist_status status = isti_storage_repeat(storage, offset, value, item->bytes, count, stream);
    free(blank);
    return status;
}
