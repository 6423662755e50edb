/* The emulated GPU: its devices, their settings and counters, and its table. */
#include <isthmus/emu.h>

#include "base/checked.h"
#include "base/failure.h"
#include "base/process.h"
#include "base/threads.h"
#include "device/backends/cpu.h"
#include "device/backends/emu_queue.h"
#include "device/raw.h"

#include <inttypes.h>
#include <stdio.h>

#define DEVICE_COUNT 8
#define DEFAULT_CAPACITY_BYTES ((uint64_t)4 << 30)
#define GRANULE_BYTES ((size_t)2 << 20)

typedef struct emu_device {
    ist_device base;
    isti_emu_engine engine;
    uint64_t capacity_bytes;
    _Atomic bool no_virtual_memory;
    uint64_t allocations_to_failure, copies_to_failure; /* 0 means never */
    ist_emu_counters counters;
} emu_device;

/* Covers the setting up of devices, and their settings and counters. */
static pthread_mutex_t books = PTHREAD_MUTEX_INITIALIZER;
static emu_device devices[DEVICE_COUNT];
static isti_fork_guard fork_guard;

static emu_device *emu_of(ist_device *device) {
    return (emu_device *)device;
}

/* As with a real GPU, a forked child cannot use what its parent started. */
static bool emu_is_gone(void) {
    return isti_fork_guard_is_inherited(&fork_guard);
}

static ist_status emu_count(uint32_t *count) {
    isti_fork_guard_claim(&fork_guard);
    *count = DEVICE_COUNT;
    return IST_OK;
}

static ist_status set_up(emu_device *emu, uint32_t ordinal) {
    isti_emu_queue *default_queue = isti_emu_queue_create(&emu->engine);
    if (!default_queue)
        return IST_OUT_OF_MEMORY;
    pthread_mutex_init(&emu->engine.region.lock, NULL);
    emu->capacity_bytes = DEFAULT_CAPACITY_BYTES;
    isti_device_set_up(&emu->base, &isti_emu_backend, ordinal, default_queue);
    return IST_OK;
}

static ist_status emu_open(uint32_t ordinal, ist_device **out) {
    emu_device *emu = &devices[ordinal];
    pthread_mutex_lock(&books);
    ist_status status = emu->base.backend ? IST_OK : set_up(emu, ordinal);
    pthread_mutex_unlock(&books);
    *out = &emu->base;
    return status;
}

/* The capacity may have been set below what is held. */
static uint64_t free_bytes(const emu_device *emu) {
    return emu->capacity_bytes - isti_min(emu->counters.held_bytes, emu->capacity_bytes);
}

static ist_status emu_describe(ist_device *device, ist_device_info *info) {
    snprintf(info->model, sizeof info->model, "emulated GPU");
    info->compute_units = isti_thread_count(0);
    pthread_mutex_lock(&books);
    info->memory_bytes = emu_of(device)->capacity_bytes;
    info->free_bytes = free_bytes(emu_of(device));
    pthread_mutex_unlock(&books);
    return IST_OK;
}

static ist_status check_is_emu(const ist_device *device) {
    if (device->backend != &isti_emu_backend)
        return ist_fail(IST_INVALID_ARGUMENT, "%s is not an emu device", device->name);
    return isti_device_check(device);
}

ist_status ist_emu_configure(ist_device *device, const ist_emu_options *options) {
    static const ist_emu_options defaults;
    ISTI_REQUIRE(device);
    IST_TRY(check_is_emu(device));
    if (!options)
        options = &defaults;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_emu_options));
    emu_device *emu = emu_of(device);
    pthread_mutex_lock(&books);
    emu->capacity_bytes = options->capacity_bytes ? options->capacity_bytes : DEFAULT_CAPACITY_BYTES;
    emu->no_virtual_memory = options->no_virtual_memory;
    emu->allocations_to_failure = options->fail_allocation;
    emu->copies_to_failure = options->fail_copy;
    pthread_mutex_unlock(&books);
    isti_emu_engine_seed(&emu->engine, options->seed);
    return IST_OK;
}

ist_status ist_emu_count(ist_device *device, ist_emu_counters *out) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(out);
    IST_TRY(check_is_emu(device));
    pthread_mutex_lock(&books);
    *out = emu_of(device)->counters;
    pthread_mutex_unlock(&books);
    return IST_OK;
}

static bool is_time_to_fail(uint64_t *calls_to_failure) {
    return *calls_to_failure != 0 && --*calls_to_failure == 0;
}

static bool is_on_device(ist_memory_kind kind) {
    return kind == IST_MEMORY_DEVICE || kind == IST_MEMORY_MANAGED;
}

static ist_status charge(emu_device *emu, uint64_t bytes) {
    ist_status status = IST_OK;
    pthread_mutex_lock(&books);
    if (is_time_to_fail(&emu->allocations_to_failure))
        status = ist_fail(IST_OUT_OF_MEMORY, "this allocation was set to fail");
    else if (bytes > free_bytes(emu))
        status = ist_fail(IST_OUT_OF_MEMORY, "%" PRIu64 " of %" PRIu64 " bytes are free", free_bytes(emu),
                          emu->capacity_bytes);
    else
        emu->counters.held_bytes += bytes;
    pthread_mutex_unlock(&books);
    return status;
}

static void refund(emu_device *emu, uint64_t bytes) {
    pthread_mutex_lock(&books);
    emu->counters.held_bytes -= bytes;
    pthread_mutex_unlock(&books);
}

static void tally(uint64_t *counter, uint64_t amount) {
    pthread_mutex_lock(&books);
    *counter += amount;
    pthread_mutex_unlock(&books);
}

/* What the host may touch comes from its heap, where memory checkers know the bounds. */
static ist_status obtain(ist_space space, size_t bytes, void **out) {
    if (space.kind == IST_MEMORY_DEVICE)
        return isti_emu_region_allocate(&emu_of(space.device)->engine.region, bytes, out);
    if (isti_cpu_backend.allocate(space, bytes, out) != IST_OK)
        return ist_fail(IST_OUT_OF_MEMORY, "the system refuses");
    isti_emu_poison(*out, bytes);
    return IST_OK;
}

/* Counts an allocation, or words its failure. */
static ist_status conclude(ist_status status, ist_space space, size_t bytes) {
    if (status != IST_OK)
        return ist_fail(status, "%s: cannot allocate %zu bytes of %s memory: %s", space.device->name, bytes,
                        isti_memory_kind_name(space.kind), ist_last_error());
    tally(&emu_of(space.device)->counters.allocations, 1);
    return IST_OK;
}

static ist_status emu_allocate(ist_space space, size_t bytes, void **out) {
    emu_device *emu = emu_of(space.device);
    uint64_t charged = is_on_device(space.kind) ? bytes : 0;
    ist_status status = charge(emu, charged);
    if (status == IST_OK) {
        status = obtain(space, bytes, out);
        if (status != IST_OK)
            refund(emu, charged);
    }
    return conclude(status, space, bytes);
}

static void emu_free(ist_space space, void *block, size_t bytes) {
    /* The caller cannot wait for a stream that it has released, and on a GPU that work would be long done. */
    isti_emu_finish_orphans();
    if (space.kind == IST_MEMORY_DEVICE)
        isti_emu_region_free(&emu_of(space.device)->engine.region, block);
    else
        isti_cpu_backend.free(space, block, bytes);
    refund(emu_of(space.device), is_on_device(space.kind) ? bytes : 0);
}

static size_t emu_granule(ist_device *device, bool huge_pages) {
    (void)huge_pages;
    return emu_of(device)->no_virtual_memory ? 0 : GRANULE_BYTES;
}

static ist_status emu_map(const isti_range *range, char *start, size_t bytes, size_t piece_bytes) {
    emu_device *emu = emu_of(range->space.device);
    ist_status status = charge(emu, bytes);
    if (status == IST_OK) {
        status = isti_emu_region_map(&emu->engine.region, start, bytes, piece_bytes);
        if (status != IST_OK)
            refund(emu, bytes);
    }
    return conclude(status, range->space, bytes);
}

static void emu_unmap(const isti_range *range, char *start, size_t bytes) {
    emu_device *emu = emu_of(range->space.device);
    isti_emu_finish_orphans();
    isti_emu_region_unmap(&emu->engine.region, start);
    refund(emu, bytes);
}

static const isti_range_table emu_ranges = {emu_granule, isti_cpu_reserve, isti_cpu_release, emu_map,
                                            emu_unmap};

static void count_transfer(ist_emu_counters *counters, const isti_copy *copy) {
    bool from_device = is_on_device(copy->source_kind), to_device = is_on_device(copy->destination_kind);
    if (from_device == to_device)
        return;
    pthread_mutex_lock(&books);
    *(to_device ? &counters->uploads : &counters->downloads) += 1;
    *(to_device ? &counters->uploaded_bytes : &counters->downloaded_bytes) += copy->bytes;
    pthread_mutex_unlock(&books);
}

static ist_status emu_copy(const isti_copy *copy, ist_stream *stream) {
    emu_device *emu = emu_of(stream->device);
    pthread_mutex_lock(&books);
    bool fails = is_time_to_fail(&emu->copies_to_failure);
    pthread_mutex_unlock(&books);
    if (fails)
        return ist_fail(IST_DEVICE_ERROR, "%s: cannot copy %zu bytes: this copy was set to fail",
                        emu->base.name, copy->bytes);
    IST_TRY(isti_emu_queue_copy(stream->handle, copy));
    count_transfer(&emu->counters, copy);
    return IST_OK;
}

static ist_status emu_fill(uint8_t value, size_t bytes, ist_stream *stream, void *destination) {
    return isti_emu_queue_fill(stream->handle, value, bytes, destination);
}

static ist_status emu_launch(const isti_launch *launch, ist_stream *stream) {
    IST_TRY(isti_emu_queue_launch(stream->handle, launch));
    tally(&emu_of(stream->device)->counters.launches, 1);
    return IST_OK;
}

static ist_status emu_stream_create(ist_stream *stream) {
    stream->handle = isti_emu_queue_create(&emu_of(stream->device)->engine);
    return stream->handle ? IST_OK : IST_OUT_OF_MEMORY;
}

static void emu_stream_release(ist_stream *stream) {
    isti_emu_queue_release(stream->handle);
}

static ist_status emu_stream_wait(ist_stream *stream) {
    return isti_emu_queue_finish(stream->handle);
}

static ist_status emu_stream_wait_event(ist_stream *stream, ist_event *event) {
    return isti_emu_queue_follow(stream->handle, event->handle);
}

static ist_status emu_event_create(ist_event *event) {
    event->handle = isti_emu_event_create(event->timed);
    return event->handle ? IST_OK : IST_OUT_OF_MEMORY;
}

static void emu_event_release(ist_event *event) {
    isti_emu_event_release(event->handle);
}

static ist_status emu_event_record(ist_event *event, ist_stream *stream) {
    return isti_emu_event_record(event->handle, stream->handle);
}

static ist_status emu_event_wait(ist_event *event) {
    return isti_emu_event_finish(event->handle);
}

static ist_status emu_event_query(ist_event *event, bool *finished) {
    return isti_emu_event_query(event->handle, finished);
}

static ist_status emu_event_elapsed(ist_event *start, ist_event *end, double *seconds) {
    *seconds = isti_emu_event_seconds(end->handle) - isti_emu_event_seconds(start->handle);
    return IST_OK;
}

const isti_backend isti_emu_backend = {
    .name = "emu",
    .count = emu_count,
    .open = emu_open,
    .describe = emu_describe,
    .is_gone = emu_is_gone,
    .allocate = emu_allocate,
    .free = emu_free,
    .copy = emu_copy,
    .fill = emu_fill,
    .stream_create = emu_stream_create,
    .stream_release = emu_stream_release,
    .stream_wait = emu_stream_wait,
    .stream_wait_event = emu_stream_wait_event,
    .event_create = emu_event_create,
    .event_release = emu_event_release,
    .event_record = emu_event_record,
    .event_wait = emu_event_wait,
    .event_query = emu_event_query,
    .event_elapsed = emu_event_elapsed,
    .launch = emu_launch,
    .ranges = &emu_ranges,
};
