/* The upstream over a driver's own stream-ordered pool. The driver orders the reuse of blocks; this adds
 * alignment, the checks on frees, and the waits that a trim and a release promise. */
#include <isthmus/upstream.h>

#include "base/checked.h"
#include "base/failure.h"
#include "device/driver_pool.h"
#include "device/raw.h"
#include "memory/upstream_blocks.h"

#include <stdlib.h>

/* The latest free on one stream. */
typedef struct last_free {
    struct last_free *next;
    isti_timeline *timeline;
    uint64_t tick;
} last_free;

typedef struct driver_pool {
    isti_upstream_blocks blocks;
    isti_driver_pool pool;
    isti_lock lock; /* guards the rest */
    last_free *last_frees;
} driver_pool;

/* Needs the lock, like the next one. */
static void forget_finished_frees(driver_pool *p) {
    for (last_free **link = &p->last_frees; *link;) {
        last_free *each = *link;
        isti_timeline_poll(each->timeline);
        if (isti_timeline_has_finished(each->timeline, each->tick)) {
            *link = each->next;
            isti_timeline_release(each->timeline);
            free(each);
        } else {
            link = &each->next;
        }
    }
}

static void note_free(driver_pool *p, ist_stream *stream) {
    last_free *last = p->last_frees;
    while (last && last->timeline != stream->timeline)
        last = last->next;
    if (!last) {
        forget_finished_frees(p);
        last = malloc(sizeof *last);
        if (!last) {
            ist_stream_wait(stream);
            return;
        }
        *last = (last_free){p->last_frees, isti_timeline_retain(stream->timeline)};
        p->last_frees = last;
    }
    last->tick = isti_timeline_tick(stream->timeline);
}

/* Takes the record. */
static void give_back(driver_pool *p, isti_allocation *record, ist_stream *stream) {
    if (isti_upstream_blocks_postpone(&p->blocks, record, stream))
        return;
    isti_driver_pool_free(p->pool, record->raw, stream->timeline ? stream : NULL);
    free(record);
    if (!stream->timeline)
        return;
    isti_lock_acquire(&p->lock);
    note_free(p, stream);
    isti_lock_release(&p->lock);
}

static void free_postponed(driver_pool *p) {
    ist_stream *stream = ist_stream_default(p->pool.device);
    isti_allocation *record = isti_upstream_blocks_take_postponed(&p->blocks);
    for (isti_allocation *next = NULL; record; record = next) {
        next = record->next;
        give_back(p, record, stream);
    }
}

/* A free that a capture hides cannot be waited for, and is left to the driver. The list is taken, so that
 * the waits hold up no other thread. */
static ist_status wait_for_frees(driver_pool *p) {
    free_postponed(p);
    isti_lock_acquire(&p->lock);
    last_free *each = p->last_frees;
    p->last_frees = NULL;
    isti_lock_release(&p->lock);
    ist_status status = IST_OK;
    for (last_free *next = NULL; each; each = next) {
        next = each->next;
        if (status == IST_OK && isti_timeline_cover(each->timeline, each->tick))
            status = isti_timeline_wait(each->timeline, each->tick);
        isti_timeline_release(each->timeline);
        free(each);
    }
    return status;
}

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    driver_pool *p = state;
    free_postponed(p);
    isti_allocation *record = isti_allocation_new(bytes, alignment, ISTI_RAW_ALIGNMENT);
    if (!record)
        return IST_OUT_OF_MEMORY;
    ist_status status = isti_driver_pool_allocate(p->pool, record->raw_bytes, stream, &record->raw);
    if (status != IST_OK) {
        free(record);
        return status;
    }
    status = isti_upstream_blocks_add(&p->blocks, record, alignment, out);
    if (status != IST_OK)
        give_back(p, record, stream);
    return status;
}

static ist_status deallocate(void *state, void *block, size_t bytes, ist_stream *stream) {
    driver_pool *p = state;
    isti_allocation *record = NULL;
    IST_TRY(isti_upstream_blocks_remove(&p->blocks, block, bytes, &record));
    give_back(p, record, stream);
    return IST_OK;
}

static ist_status trim(void *state, size_t keep_bytes) {
    driver_pool *p = state;
    IST_TRY(wait_for_frees(p));
    return isti_driver_pool_trim(p->pool, keep_bytes);
}

static ist_status measure(void *state, ist_resource_stats *stats) {
    driver_pool *p = state;
    isti_driver_pool_usage usage;
    IST_TRY(isti_driver_pool_measure(p->pool, &usage));
    isti_upstream_blocks_measure(p, stats);
    stats->reserved_bytes = usage.reserved_bytes;
    stats->peak_reserved_bytes = usage.peak_reserved_bytes;
    return IST_OK;
}

static void destroy(void *state) {
    driver_pool *p = state;
    wait_for_frees(p);
    isti_driver_pool_release(p->pool);
    isti_upstream_blocks_destroy(&p->blocks);
    isti_lock_destroy(&p->lock);
    free(p);
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = deallocate,
    .block_bytes = isti_upstream_blocks_bytes,
    .trim = trim,
    .measure = measure,
    .check_release = isti_upstream_blocks_check_release,
    .destroy = destroy,
};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    return ist_driver_pool_create(given->device, given->options, out);
}

const isti_form isti_driver_pool_form = {
    "driver_pool", .takes_device = true, .build = build,
    .options = {
        {"release_threshold", ISTI_OPTION_SIZE, offsetof(ist_driver_pool_options, release_threshold_bytes)}}};

ist_status ist_driver_pool_create(ist_device *device, const ist_driver_pool_options *options,
                                  ist_resource **out) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(out);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_driver_pool_options));
    isti_driver_pool pool;
    size_t threshold =
        options && options->release_threshold_bytes ? options->release_threshold_bytes : SIZE_MAX;
    IST_TRY(isti_driver_pool_create(device, threshold, &pool));
    driver_pool *p = isti_new(1, sizeof *p, "a resource");
    if (!p) {
        isti_driver_pool_release(pool);
        return IST_OUT_OF_MEMORY;
    }
    p->pool = pool;
    isti_lock_init(&p->blocks.lock, false);
    isti_lock_init(&p->lock, false);
    isti_recipe recipe = {&isti_driver_pool_form, options, &table, p, {device, IST_MEMORY_DEVICE}};
    ist_status status = isti_resource_create(&recipe, &p->blocks.self);
    if (status == IST_OK)
        *out = p->blocks.self;
    else
        destroy(p);
    return status;
}
