/* The calls on single blocks. Each has a short way for the usual case: one of the library's resources, one of
 * its own streams, and nothing held. */
#include "base/checked.h"
#include "base/failure.h"
#include "base/process.h"
#include "device/capture.h"
#include "device/raw.h"
#include "memory/hold.h"
#include "memory/instruments/process_trace.h"
#include "memory/lock.h"
#include "memory/resource.h"

static bool is_set(const _Atomic bool *flag) {
    return atomic_load_explicit(flag, memory_order_relaxed);
}

static ist_stream *or_default(const ist_resource *r, ist_stream *stream) {
    return stream && r->space.kind != IST_MEMORY_HOST ? stream : r->default_stream;
}

static bool is_usual(const ist_resource *r, const ist_stream *stream) {
    return stream->device == r->space.device && !is_set(&stream->is_watched) && !r->is_users &&
           !is_set(&isti_process_has_changed);
}

/* Allocating */

static ist_status ask_table(ist_resource *r, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    isti_nesting += r->is_users;
    ist_status status = r->table.allocate(r->state, bytes, alignment, stream, out);
    isti_nesting -= r->is_users;
    if (status != IST_OK)
        *out = NULL;
    return status;
}

ISTI_NOINLINE static ist_status allocate_with_care(ist_resource *r, size_t bytes, size_t alignment,
                                                   ist_stream *stream, void **out) {
    if (alignment & (alignment - 1))
        return ist_fail(IST_INVALID_ARGUMENT, "%s: the alignment %zu is not a power of two", r->name,
                        alignment);
    if (bytes == 0)
        return IST_OK;
    alignment = isti_max(alignment, r->alignment);
    if (bytes > ISTI_MAX_BLOCK_BYTES || alignment > ISTI_MAX_BLOCK_BYTES)
        return ist_fail(IST_OUT_OF_MEMORY, "%s: no address space has room for %zu bytes aligned to %zu",
                        r->name, bytes, alignment);
    uint64_t capture = 0;
    IST_TRY(isti_resource_check(r));
    IST_TRY(isti_stream_resolve(r->space.device, stream, &stream));
    IST_TRY(isti_stream_find_capture(stream, &capture));
    if (capture)
        return isti_hold_allocate(r, bytes, alignment, stream, capture, out);
    isti_holds_poll();
    uint64_t freed = isti_holds_freed;
    ist_status status = ask_table(r, bytes, alignment, stream, out);
    if (status != IST_OUT_OF_MEMORY || isti_is_inside_resource())
        return status;
    isti_holds_settle(NULL);
    return isti_holds_freed == freed ? status : ask_table(r, bytes, alignment, stream, out);
}

static inline ist_status allocate(ist_resource *r, size_t bytes, size_t alignment, ist_stream *stream,
                                  void **out) {
    bool is_ordinary =
        bytes - 1 < ISTI_MAX_BLOCK_BYTES && alignment <= r->alignment && !(alignment & (alignment - 1));
    if (is_ordinary && is_usual(r, stream) && !is_set(&isti_holds_are_due))
        return r->table.allocate(r->state, bytes, r->alignment, stream, out);
    return allocate_with_care(r, bytes, alignment, stream, out);
}

/* Only the outermost call is recorded. Asking which this is takes a call in a shared library, for which the
 * short way would have to save its registers. */
ISTI_NOINLINE static ist_status allocate_tapped(ist_resource *r, size_t bytes, size_t alignment,
                                                ist_stream *stream, void **out) {
    bool is_outermost = isti_inner_calls++ == 0;
    ist_status status = allocate(r, bytes, alignment, stream, out);
    isti_inner_calls--;
    if (is_outermost && bytes != 0 && status != IST_INVALID_ARGUMENT)
        isti_recorder_note_allocation(r->tap, status == IST_OK ? *out : NULL, bytes,
                                      isti_max(alignment, r->alignment), stream, status);
    return status;
}

ist_status ist_allocate(ist_resource *r, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    ISTI_REQUIRE(r);
    ISTI_REQUIRE(out);
    *out = NULL;
    stream = or_default(r, stream);
    return r->tap ? allocate_tapped(r, bytes, alignment, stream, out)
                  : allocate(r, bytes, alignment, stream, out);
}

ist_status isti_explain_exhaustion(const ist_resource *cache, size_t requested_bytes, size_t live_bytes,
                                   size_t reserved_bytes, size_t largest_free_bytes, const char *cause) {
    return ist_fail(
        IST_OUT_OF_MEMORY,
        "%s: no room for %zu bytes, with %zu live, %zu reserved and a largest free block of %zu: %s",
        cache->name, requested_bytes, live_bytes, reserved_bytes, largest_free_bytes, cause);
}

/* Freeing */

/* The stream that a table gets. This device's events cannot mark another's stream, so that is waited for. */
static ist_stream *stream_to_follow(const ist_resource *r, ist_stream *stream) {
    if (stream->device == r->space.device && isti_stream_resolve(r->space.device, stream, &stream) == IST_OK)
        return stream;
    if (stream->timeline)
        ist_stream_wait(stream);
    return ist_stream_default(ist_device_cpu());
}

static ist_status tell_table(ist_resource *r, void *block, size_t bytes, ist_stream *stream) {
    isti_nesting += r->is_users;
    ist_status status = r->table.deallocate(r->state, block, bytes, stream);
    isti_nesting -= r->is_users;
    return status;
}

ISTI_NOINLINE static ist_status deallocate_with_care(ist_resource *r, void *block, size_t bytes,
                                                     ist_stream *stream) {
    if (isti_resource_is_gone(r))
        return IST_OK;
    stream = stream_to_follow(r, stream);
    uint64_t capture = 0;
    bool is_deferred = false;
    isti_stream_find_capture(stream, &capture); /* a free goes on even in a ruined capture */
    if (capture || isti_may_be_held(block))
        IST_TRY(isti_hold_deallocate(r, block, bytes, stream, capture, &is_deferred));
    return is_deferred ? IST_OK : tell_table(r, block, bytes, stream);
}

static inline ist_status deallocate(ist_resource *r, void *block, size_t bytes, ist_stream *stream) {
    return is_usual(r, stream) && !isti_may_be_held(block)
               ? r->table.deallocate(r->state, block, bytes, stream)
               : deallocate_with_care(r, block, bytes, stream);
}

/* A free is recorded when the program makes it, even if it is deferred, or the driver is gone. */
ISTI_NOINLINE static ist_status deallocate_tapped(isti_deallocator *carry_out, ist_resource *r, void *block,
                                                  size_t bytes, ist_stream *stream) {
    ist_status status = isti_inner_calls++ == 0
                            ? isti_recorder_deallocate(r->tap, carry_out, r, block, bytes, stream)
                            : carry_out(r, block, bytes, stream);
    isti_inner_calls--;
    return status;
}

void ist_deallocate(ist_resource *r, void *ptr, size_t bytes, ist_stream *stream) {
    if (!ptr)
        return;
    ist_status status = IST_OK;
    if (!r)
        status = ist_fail(IST_INVALID_ARGUMENT, "%p was freed with a null resource", ptr);
    else if (r->tap)
        status = deallocate_tapped(deallocate, r, ptr, bytes, or_default(r, stream));
    else
        status = deallocate(r, ptr, bytes, or_default(r, stream));
    if (status != IST_OK)
        isti_misuse_report();
}

static inline ist_status hand_back(ist_resource *upstream, void *block, size_t bytes, ist_stream *stream) {
    if (is_usual(upstream, stream))
        return upstream->table.deallocate(upstream->state, block, bytes, stream);
    if (isti_resource_is_gone(upstream))
        return IST_OK;
    return tell_table(upstream, block, bytes, stream_to_follow(upstream, stream));
}

ist_status ist_deallocate_upstream(ist_resource *upstream, void *block, size_t bytes, ist_stream *stream) {
    ISTI_REQUIRE(upstream);
    if (!block)
        return IST_OK;
    stream = or_default(upstream, stream);
    return upstream->tap ? deallocate_tapped(hand_back, upstream, block, bytes, stream)
                         : hand_back(upstream, block, bytes, stream);
}

ist_status isti_wrapper_deallocate(void *state, void *block, size_t bytes, ist_stream *stream) {
    return ist_deallocate_upstream(*(ist_resource **)state, block, bytes, stream);
}

void isti_deallocate_idle(ist_resource *resource, void *block, size_t bytes) {
    isti_inner_calls++;
    ist_status status = ist_deallocate_upstream(resource, block, bytes, ist_stream_default(ist_device_cpu()));
    isti_inner_calls--;
    if (status != IST_OK)
        isti_misuse_report();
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

/* Live blocks */

ist_status isti_give_block_size(const ist_resource *resource, const void *block, size_t requested,
                                size_t *bytes) {
    *bytes = requested;
    return isti_check_free(resource, block, requested, requested);
}

ist_status isti_ask_block_size(ist_resource *resource, const void *block, size_t *bytes) {
    while (!resource->table.block_bytes && resource->table.is_transparent)
        resource = resource->upstreams[0];
    if (!resource->table.block_bytes)
        return ist_fail(IST_UNAVAILABLE, "%s does not keep the sizes of its blocks", resource->name);
    return resource->table.block_bytes(resource->state, block, bytes);
}

ist_status ist_resource_block_bytes(ist_resource *resource, const void *block, size_t *bytes) {
    ISTI_REQUIRE(resource);
    ISTI_REQUIRE(block);
    ISTI_REQUIRE(bytes);
    IST_TRY(isti_resource_check(resource));
    IST_TRY(isti_ask_block_size(resource, block, bytes));
    return isti_give_block_size(resource, block, isti_held_size(resource, block, *bytes), bytes);
}

ist_status ist_resource_mark_in_use(ist_resource *resource, const void *block, ist_stream *stream) {
    ISTI_REQUIRE(resource);
    if (!block || resource->space.kind == IST_MEMORY_HOST)
        return IST_OK;
    IST_TRY(isti_resource_check(resource));
    stream = or_default(resource, stream);
    uint64_t capture = 0;
    IST_TRY(isti_stream_resolve(stream->device, stream, &stream));
    IST_TRY(isti_stream_find_capture(stream, &capture));
    return isti_hold_mark(resource, block, stream, capture);
}
