/* emu's model of a driver's stream-ordered pool. A freed block goes to the next request of its size at once,
 * and that stream is held back behind the free. A new block is spoiled in its stream's order, so work that
 * was not ordered after the allocation gives a wrong answer. */
#include "device/backends/emu.h"

#include <stdlib.h>

#define SPOILED_BYTE 0xff

typedef struct block {
    struct block *next;
    void *start;
    size_t bytes;
    ist_event *freed;
} block;

typedef struct pool {
    ist_device *device;
    size_t release_threshold;
    pthread_mutex_t lock; /* guards the rest */
    block *live, *unused;
    isti_driver_pool_usage usage;
} pool;

static block *unlink_block(block **link) {
    block *found = *link;
    *link = found->next;
    return found;
}

static void link_block(block **link, block *added) {
    added->next = *link;
    *link = added;
}

static bool has_finished(const block *asked, bool waits) {
    bool finished = false;
    return waits ? ist_event_wait(asked->freed) == IST_OK
                 : ist_event_query(asked->freed, &finished) == IST_OK && finished;
}

/* Needs the lock, like the next three. */
static void shrink(pool *p, size_t total_bytes, bool waits) {
    for (block **link = &p->unused; *link && p->usage.reserved_bytes > total_bytes;) {
        if (!has_finished(*link, waits)) {
            link = &(*link)->next;
            continue;
        }
        block *dropped = unlink_block(link);
        p->usage.reserved_bytes -= dropped->bytes;
        isti_raw_free((ist_space){p->device, IST_MEMORY_DEVICE}, dropped->start, dropped->bytes);
        ist_event_release(dropped->freed);
        free(dropped);
    }
}

static ist_status obtain(pool *p, block *made) {
    ist_space space = {p->device, IST_MEMORY_DEVICE};
    IST_TRY(ist_event_create(p->device, NULL, &made->freed));
    ist_status status = isti_raw_allocate(space, made->bytes, &made->start);
    if (status != IST_OUT_OF_MEMORY || !p->unused)
        return status;
    shrink(p, 0, true);
    return isti_raw_allocate(space, made->bytes, &made->start);
}

/* Puts a new block first among the unused. */
static ist_status grow(pool *p, size_t bytes) {
    block *made = isti_new(1, sizeof *made, "the record of a block");
    if (!made)
        return IST_OUT_OF_MEMORY;
    made->bytes = bytes;
    ist_status status = obtain(p, made);
    if (status != IST_OK) {
        ist_event_release(made->freed);
        free(made);
        return status;
    }
    link_block(&p->unused, made);
    p->usage.reserved_bytes += bytes;
    p->usage.peak_reserved_bytes = isti_max(p->usage.peak_reserved_bytes, p->usage.reserved_bytes);
    return IST_OK;
}

static ist_status hand_out(pool *p, size_t bytes, ist_stream *stream, void **out) {
    block **link = &p->unused;
    while (*link && (*link)->bytes != bytes)
        link = &(*link)->next;
    if (!*link) {
        IST_TRY(grow(p, bytes));
        link = &p->unused;
    }
    IST_TRY(isti_emu_stream_wait_event(stream, (*link)->freed));
    IST_TRY(isti_emu_fill(SPOILED_BYTE, bytes, stream, (*link)->start));
    link_block(&p->live, unlink_block(link));
    p->usage.used_bytes += bytes;
    *out = p->live->start;
    return IST_OK;
}

static ist_status emu_create(isti_driver_pool *handle, size_t release_threshold) {
    pool *p = isti_new(1, sizeof *p, "a driver's pool");
    if (!p)
        return IST_OUT_OF_MEMORY;
    *p = (pool){handle->device, release_threshold};
    pthread_mutex_init(&p->lock, NULL);
    handle->handle = p;
    return IST_OK;
}

static void emu_release(isti_driver_pool handle) {
    pool *p = handle.handle;
    shrink(p, 0, true);
    pthread_mutex_destroy(&p->lock);
    free(p);
}

static ist_status emu_allocate(isti_driver_pool handle, size_t bytes, ist_stream *stream, void **out) {
    pool *p = handle.handle;
    pthread_mutex_lock(&p->lock);
    shrink(p, p->release_threshold, false);
    ist_status status = hand_out(p, isti_align_up(bytes, ISTI_RAW_ALIGNMENT), stream, out);
    /* Even a block that is freed as idle must not be spoiled after its next owner has written to it. */
    if (status == IST_OK && isti_emu_stream_record(p->live->freed, stream) != IST_OK)
        isti_emu_stream_wait(stream);
    pthread_mutex_unlock(&p->lock);
    return status;
}

static void emu_free(isti_driver_pool handle, void *start, ist_stream *stream) {
    pool *p = handle.handle;
    pthread_mutex_lock(&p->lock);
    block **link = &p->live;
    while ((*link)->start != start)
        link = &(*link)->next;
    ist_event *freed = (*link)->freed;
    if (stream && (isti_emu_stream_wait_event(stream, freed) != IST_OK ||
                   isti_emu_stream_record(freed, stream) != IST_OK))
        isti_emu_stream_wait(stream);
    p->usage.used_bytes -= (*link)->bytes;
    link_block(&p->unused, unlink_block(link));
    pthread_mutex_unlock(&p->lock);
}

static ist_status emu_trim(isti_driver_pool handle, size_t least_bytes) {
    pool *p = handle.handle;
    pthread_mutex_lock(&p->lock);
    shrink(p, least_bytes, true);
    pthread_mutex_unlock(&p->lock);
    return IST_OK;
}

static ist_status emu_measure(isti_driver_pool handle, isti_driver_pool_usage *out) {
    pool *p = handle.handle;
    pthread_mutex_lock(&p->lock);
    shrink(p, p->release_threshold, false);
    *out = p->usage;
    pthread_mutex_unlock(&p->lock);
    return IST_OK;
}

const isti_driver_pool_table isti_emu_pools = {emu_create, emu_release, emu_allocate,
                                               emu_free,   emu_trim,    emu_measure};
