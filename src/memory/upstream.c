/* The four upstreams, which differ only in the space that they ask the back end for. */
#include "memory/upstream.h"

#include "base/checked.h"
#include "base/failure.h"
#include "device/raw.h"
#include "memory/lock.h"
#include "memory/pointer_map.h"
#include "memory/resource.h"

#include <stdlib.h>
#include <string.h>

/* There is one for each space and set of options, made on first use and never destroyed. So any two parts of
 * a program that ask for the same upstream can free each other's blocks. */
typedef struct upstream {
    struct upstream *next;
    ist_resource *self;
    ist_upstream_options options;
    isti_lock lock; /* guards the rest, and is never held across a driver call */
    isti_pointer_map live;
    ist_resource_stats stats;
} upstream;

/* It only grows, at its head, so it needs no lock. */
static upstream *_Atomic upstreams;

/* A raw block, which has room to spare if the caller's is more strictly aligned. */
typedef struct allocation {
    void *raw;
    size_t raw_bytes, requested_bytes;
} allocation;

static void discard(const upstream *u, allocation *record) {
    isti_raw_free(u->self->space, record->raw, record->raw_bytes);
    free(record);
}

static ist_status remember(upstream *u, const void *block, allocation *record) {
    isti_lock_acquire(&u->lock);
    ist_status status = isti_pointer_map_reserve(&u->live);
    if (status == IST_OK) {
        isti_pointer_map_insert(&u->live, block, record);
        u->stats.live_bytes += record->requested_bytes;
        u->stats.reserved_bytes += record->raw_bytes;
        u->stats.peak_reserved_bytes = isti_max(u->stats.peak_reserved_bytes, u->stats.reserved_bytes);
    }
    isti_lock_release(&u->lock);
    return status;
}

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    (void)stream;
    upstream *u = state;
    allocation *record = isti_new(1, sizeof *record, "the record of a block");
    if (!record)
        return IST_OUT_OF_MEMORY;
    record->requested_bytes = bytes;
    record->raw_bytes = bytes + (alignment > ISTI_RAW_ALIGNMENT ? alignment - ISTI_RAW_ALIGNMENT : 0);
    ist_status status = isti_raw_allocate(u->self->space, record->raw_bytes, &record->raw);
    if (status != IST_OK) {
        free(record);
        return status;
    }
    void *block = (char *)record->raw + (-(uintptr_t)record->raw & (alignment - 1));
    status = remember(u, block, record);
    if (status == IST_OK)
        *out = block;
    else
        discard(u, record);
    return status;
}

static ist_status deallocate(void *state, void *block, size_t bytes, ist_stream *stream) {
    upstream *u = state;
    isti_lock_acquire(&u->lock);
    allocation *record = isti_pointer_map_find(&u->live, block);
    ist_status status = isti_check_free(u->self, block, bytes, record ? record->requested_bytes : 0);
    if (record && status == IST_OK) {
        isti_pointer_map_remove(&u->live, block);
        u->stats.live_bytes -= record->requested_bytes;
        u->stats.reserved_bytes -= record->raw_bytes;
    }
    isti_lock_release(&u->lock);
    if (!record || status != IST_OK)
        return status;
    ist_stream_wait(stream);
    discard(u, record);
    return IST_OK;
}

static ist_status block_size(void *state, const void *block, size_t *bytes) {
    upstream *u = state;
    isti_lock_acquire(&u->lock);
    const allocation *record = isti_pointer_map_find(&u->live, block);
    size_t requested = record ? record->requested_bytes : 0;
    isti_lock_release(&u->lock);
    return isti_give_block_size(u->self, block, requested, bytes);
}

static ist_status measure(void *state, ist_resource_stats *stats) {
    upstream *u = state;
    isti_lock_acquire(&u->lock);
    *stats = u->stats;
    stats->live_blocks = u->live.count;
    isti_lock_release(&u->lock);
    return IST_OK;
}

static void destroy(void *state) {
    upstream *u = state;
    isti_lock_destroy(&u->lock);
    free(u);
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = deallocate,
    .block_size = block_size,
    .measure = measure,
    .destroy = destroy,
};

const ist_upstream_options *isti_upstream_options_of(const ist_resource *resource) {
    return resource->table.allocate == allocate ? &((const upstream *)resource->state)->options : NULL;
}

static ist_status build(const isti_arguments *given, ist_resource **out);

const isti_form isti_host_form = {"host", .build = build};
const isti_form isti_device_form = {"device", .build = build};
const isti_form isti_pinned_form = {"pinned", .takes_device = true, .build = build};
const isti_form isti_managed_form = {"managed", .takes_device = true, .build = build};

static const isti_form *const form_of_kind[] = {&isti_host_form, &isti_device_form, &isti_pinned_form,
                                                &isti_managed_form};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    ist_space space = {given->device ? given->device : ist_device_cpu(), IST_MEMORY_HOST};
    while (form_of_kind[space.kind] != given->form)
        space.kind++;
    return ist_upstream_create(space, given->options, out);
}

static ist_resource *find(const upstream *first, ist_space space, const ist_upstream_options *options) {
    for (const upstream *each = first; each; each = each->next)
        if (each->self->space.device == space.device && each->self->space.kind == space.kind &&
            memcmp(&each->options, options, sizeof *options) == 0)
            return each->self;
    return NULL;
}

/* Lists a new upstream, unless another thread was first, and gives the one that is listed. */
static ist_status add(ist_space space, const ist_upstream_options *options, ist_resource **out) {
    upstream *u = isti_new(1, sizeof *u, "a resource");
    if (!u)
        return IST_OUT_OF_MEMORY;
    u->options = *options;
    isti_lock_init(&u->lock, space.kind == IST_MEMORY_HOST);
    ist_status status =
        isti_resource_create(&(isti_recipe){form_of_kind[space.kind], options, &table, u, space}, &u->self);
    if (status != IST_OK) {
        destroy(u);
        return status;
    }
    u->next = upstreams;
    while (!(*out = find(u->next, space, options)))
        if (atomic_compare_exchange_weak(&upstreams, &u->next, u)) {
            *out = u->self;
            return IST_OK;
        }
    ist_resource_release(u->self);
    return IST_OK;
}

ist_status ist_upstream_create(ist_space space, const ist_upstream_options *options, ist_resource **out) {
    static const ist_upstream_options defaults;
    ISTI_REQUIRE(out);
    if (!options)
        options = &defaults;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_upstream_options));
    IST_TRY(isti_space_normalize(&space));
    ist_resource *listed = find(upstreams, space, options);
    if (!listed)
        IST_TRY(add(space, options, &listed));
    *out = ist_resource_retain(listed);
    return IST_OK;
}
