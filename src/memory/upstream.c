/* The four upstreams, which differ only in the space that they ask the back end for. */
#include "base/checked.h"
#include "base/failure.h"
#include "device/raw.h"
#include "memory/lock.h"
#include "memory/pointer_map.h"
#include "memory/resource.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct upstream {
    ist_resource base;
    isti_lock lock; /* guards `live`, and is never held across a driver call */
    isti_pointer_map live;
} upstream;

/* A raw block, which has room to spare if the caller's is more strictly aligned. */
typedef struct allocation {
    void *raw;
    size_t raw_bytes, requested_bytes;
} allocation;

static void discard(const upstream *u, allocation *record) {
    isti_raw_free(u->base.space, record->raw, record->raw_bytes);
    free(record);
}

static ist_status remember(upstream *u, const void *block, allocation *record) {
    isti_lock_acquire(&u->lock);
    ist_status status = isti_pointer_map_reserve(&u->live);
    if (status == IST_OK)
        isti_pointer_map_insert(&u->live, block, record);
    isti_lock_release(&u->lock);
    return status;
}

static ist_status allocate(ist_resource *self, size_t bytes, size_t alignment, ist_stream *stream,
                           void **out) {
    (void)stream;
    upstream *u = (upstream *)self;
    allocation *record = isti_new(1, sizeof *record, "the record of a block");
    if (!record)
        return IST_OUT_OF_MEMORY;
    record->requested_bytes = bytes;
    record->raw_bytes = bytes + (alignment > ISTI_RAW_ALIGNMENT ? alignment - ISTI_RAW_ALIGNMENT : 0);
    ist_status status = isti_raw_allocate(self->space, record->raw_bytes, &record->raw);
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

static ist_status deallocate(ist_resource *self, void *block, size_t bytes, ist_stream *stream) {
    upstream *u = (upstream *)self;
    isti_lock_acquire(&u->lock);
    allocation *record = isti_pointer_map_find(&u->live, block);
    ist_status status = isti_check_free(self, block, bytes, record ? record->requested_bytes : 0);
    if (status == IST_OK)
        isti_pointer_map_remove(&u->live, block);
    isti_lock_release(&u->lock);
    if (!record || status != IST_OK)
        return status;
    if (stream)
        ist_stream_wait(stream);
    discard(u, record);
    return IST_OK;
}

static size_t count_live_blocks(ist_resource *self) {
    return ((upstream *)self)->live.count;
}

static void destroy(ist_resource *self) {
    upstream *u = (upstream *)self;
    isti_pointer_map_destroy(&u->live);
    isti_lock_destroy(&u->lock);
    free(u);
}

static const isti_resource_table upstream_table = {
    .allocate = allocate,
    .deallocate = deallocate,
    .count_live_blocks = count_live_blocks,
    .destroy = destroy,
    .gives_idle_blocks = true,
};

ist_status ist_upstream_create(ist_space space, ist_resource **out) {
    ISTI_REQUIRE(out);
    IST_TRY(isti_space_normalize(&space));
    upstream *u = isti_new(1, sizeof *u, "a resource");
    if (!u)
        return IST_OUT_OF_MEMORY;
    u->base = (ist_resource){&upstream_table, space, 1, 1};
    isti_lock_init(&u->lock, space.kind == IST_MEMORY_HOST);
    const char *kind = isti_memory_kind_name(space.kind);
    const char *device = ist_device_name(space.device);
    if (space.kind == IST_MEMORY_PINNED || space.kind == IST_MEMORY_MANAGED)
        snprintf(u->base.name, sizeof u->base.name, "%s(%s)", kind, device);
    else
        snprintf(u->base.name, sizeof u->base.name, "%s", space.kind == IST_MEMORY_HOST ? kind : device);
    *out = &u->base;
    return IST_OK;
}
