#include "memory/resource.h"

#include "base/checked.h"
#include "base/failure.h"
#include "device/raw.h"

#include <stdatomic.h>

enum {
    HOST_ALIGNMENT = 64
};

size_t isti_default_alignment(ist_space space) {
    return space.kind == IST_MEMORY_HOST ? HOST_ALIGNMENT : ISTI_RAW_ALIGNMENT;
}

/* Comes before any lock, which a thread that did not survive the fork may hold. */
static bool is_gone(const ist_resource *resource) {
    return resource->space.kind != IST_MEMORY_HOST && isti_device_is_gone(resource->space.device);
}

ist_resource *ist_resource_retain(ist_resource *resource) {
    if (resource)
        atomic_fetch_add_explicit(&resource->owners, 1, memory_order_relaxed);
    return resource;
}

void ist_resource_release(ist_resource *resource) {
    if (!resource || is_gone(resource) || atomic_fetch_sub(&resource->owners, 1) > 1)
        return;
    size_t live = resource->table->count_live_blocks(resource);
    if (live == 0) {
        resource->table->destroy(resource);
        return;
    }
    ist_resource_retain(resource);
    ist_fail(IST_INVALID_ARGUMENT, "%s: released while %zu of its blocks are live; free them first",
             resource->name, live);
    isti_misuse_report();
}

ist_space ist_resource_space(const ist_resource *resource) {
    return resource ? resource->space : (ist_space){NULL, IST_MEMORY_HOST};
}

ist_status ist_resource_trim(ist_resource *resource, size_t keep_bytes) {
    ISTI_REQUIRE(resource);
    if (!resource->table->trim || is_gone(resource))
        return IST_OK;
    return resource->table->trim(resource, keep_bytes);
}

ist_status ist_allocate(ist_resource *r, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    ISTI_REQUIRE(r);
    ISTI_REQUIRE(out);
    *out = NULL;
    if (alignment & (alignment - 1))
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the alignment %zu is not a power of two", r->name,
                        alignment);
    if (bytes == 0)
        return IST_OK;
    alignment = isti_max(alignment, isti_default_alignment(r->space));
    if (bytes > ISTI_MAX_BLOCK_BYTES || alignment > ISTI_MAX_BLOCK_BYTES)
        return ist_fail(IST_OUT_OF_MEMORY, "%s: no address space has room for %zu bytes aligned to %zu",
                        r->name, bytes, alignment);
    if (is_gone(r))
        return ist_fail(IST_UNAVAILABLE, "%s: %s cannot be used in a forked child, or once exit has begun",
                        r->name, ist_device_name(r->space.device));
    if (r->space.kind == IST_MEMORY_HOST)
        stream = NULL;
    else
        IST_TRY(isti_stream_resolve(r->space.device, stream, &stream));
    return r->table->allocate(r, bytes, alignment, stream, out);
}

/* The stream of the resource's device that a free must follow, or null if there is none left to follow. */
static ist_stream *stream_to_follow(const ist_resource *resource, ist_stream *stream) {
    if (resource->space.kind == IST_MEMORY_HOST)
        return NULL;
    if (!stream)
        return ist_stream_default(resource->space.device);
    if (ist_stream_device(stream) == resource->space.device)
        return stream;
    ist_stream_wait(stream); /* this device's events cannot mark another's stream */
    return NULL;
}

void ist_deallocate(ist_resource *r, void *ptr, size_t bytes, ist_stream *stream) {
    if (!ptr || (r && is_gone(r)))
        return;
    ist_status status = r ? r->table->deallocate(r, ptr, bytes, stream_to_follow(r, stream))
                          : ist_fail(IST_INVALID_ARGUMENT, "%p was freed with a null resource", ptr);
    if (status != IST_OK)
        isti_misuse_report();
}

void isti_deallocate_idle(ist_resource *resource, void *block, size_t bytes) {
    ist_deallocate(resource, block, bytes, ist_stream_default(ist_device_cpu()));
}

ist_status isti_check_free(const ist_resource *resource, const void *block, size_t bytes, size_t requested) {
    if (requested == 0)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: %p is not a live block: it was freed already, or was not allocated here",
                        resource->name, block);
    if (bytes != requested)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: %p was allocated with %zu bytes but freed with %zu",
                        resource->name, block, requested, bytes);
    return IST_OK;
}
