/* The two resources that are pools: `pool`, over an upstream, and `buffer`, in a caller's memory. */
#include <isthmus/buffer.h>
#include <isthmus/pool.h>

#include "base/failure.h"
#include "device/raw.h"
#include "memory/pool/buffer.h"
#include "memory/pool/pool.h"

static ist_status build(const isti_arguments *given, ist_resource **out) {
    return ist_pool_create(given->upstreams[0], given->options, out);
}

const isti_form isti_pool_form = {
    "pool",
    .least_upstreams = 1,
    .most_upstreams = 1,
    .build = build,
    .options = {{"initial", ISTI_OPTION_SIZE, offsetof(ist_pool_options, initial_bytes)},
                {"max", ISTI_OPTION_SIZE, offsetof(ist_pool_options, max_bytes)},
                {"chunks", ISTI_OPTION_FLAG, offsetof(ist_pool_options, chunks)}},
};

/* Gives a new pool its first memory: `buffer`, or for null what its supply has. The memory is idle, and the
 * lane that holds it belongs to no stream, so none waits for it. */
static ist_status fill(isti_pool *p, void *buffer, size_t bytes) {
    isti_request request = {bytes, p->granule};
    IST_TRY(ist_stream_create(p->self->space.device, &request.stream));
    isti_lock_acquire(&p->lock);
    ist_status status =
        isti_heap_open_lane(&p->heap, isti_pool_key(request.stream), request.stream->timeline, &request.lane);
    if (status == IST_OK) {
        isti_heap_stop(&p->heap);
        status = buffer ? isti_supply_add_chunk(&p->supply, &request, buffer, bytes, 0)
                        : isti_supply_grow(&p->supply, &request, ISTI_GROW_EXACTLY);
        isti_heap_resume(&p->heap);
    }
    isti_lock_release(&p->lock);
    if (status == IST_OK)
        status = ist_stream_wait(request.stream);
    ist_stream_release(request.stream);
    return status;
}

static ist_status finish(isti_pool *p, ist_status status, ist_resource **out) {
    if (status == IST_OK) {
        *out = p->self;
        return IST_OK;
    }
    isti_failure failure = {0};
    isti_failure_keep(&failure, ist_fail(status, "%s: %s", p->self->name, ist_last_error()));
    ist_resource_release(p->self);
    return isti_failure_raise(&failure);
}

ist_status ist_pool_create(ist_resource *upstream, const ist_pool_options *options, ist_resource **out) {
    static const ist_pool_options defaults;
    ISTI_REQUIRE(upstream);
    ISTI_REQUIRE(out);
    if (!options)
        options = &defaults;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_pool_options));
    size_t max_bytes = options->max_bytes ? options->max_bytes : SIZE_MAX,
           initial_bytes = options->initial_bytes;
    if (initial_bytes > isti_min(max_bytes, ISTI_MAX_BLOCK_BYTES))
        return ist_fail(IST_INVALID_ARGUMENT, "a pool's initial size of %zu passes its maximum of %zu",
                        initial_bytes, (size_t)isti_min(max_bytes, ISTI_MAX_BLOCK_BYTES));
    isti_pool *p = NULL;
    isti_recipe recipe = {&isti_pool_form, options, NULL, NULL, upstream->space, &upstream, 1};
    IST_TRY(isti_pool_create(recipe, max_bytes, &p));
    if (!options->chunks)
        isti_supply_allow_range(&p->supply);
    initial_bytes = isti_min(isti_align_up(initial_bytes, p->granule), max_bytes & ~(p->granule - 1));
    return finish(p, initial_bytes ? fill(p, NULL, initial_bytes) : IST_OK, out);
}

ist_status isti_buffer_create(void *start, size_t bytes, const char *name, ist_resource **out) {
    ISTI_REQUIRE(start);
    if (bytes > ISTI_MAX_BLOCK_BYTES || bytes > UINTPTR_MAX - (uintptr_t)start)
        return ist_fail(IST_INVALID_ARGUMENT, "no buffer at %p can have %zu bytes", start, bytes);
    isti_recipe recipe = {&isti_buffer_form, &name};
    IST_TRY(isti_raw_check_range(start, bytes, "buffer", &recipe.space));
    size_t granule = isti_default_alignment(recipe.space), padding = isti_padding((uintptr_t)start, granule);
    if (bytes < padding + granule)
        return ist_fail(IST_INVALID_ARGUMENT,
                        "the buffer of %zu bytes at %p has no room for one block of %zu aligned bytes", bytes,
                        start, granule);
    bytes = (bytes - padding) & ~(granule - 1);
    isti_pool *p = NULL;
    IST_TRY(isti_pool_create(recipe, bytes, &p));
    ist_status status = fill(p, (char *)start + padding, bytes);
    if (p->supply.reserved_bytes != 0) {
        p->buffer = (char *)start + padding;
        isti_checker_add_memory(p->supply.checker, p->buffer, bytes, ist_stream_default(ist_device_cpu()));
    }
    return finish(p, status, out);
}

ist_status ist_buffer_create(void *start, size_t bytes, const ist_buffer_options *options,
                             ist_resource **out) {
    ISTI_REQUIRE(start);
    ISTI_REQUIRE(out);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_buffer_options));
    return isti_buffer_create(start, bytes, NULL, out);
}
