/* The emulated GPU: its devices, their settings and counters, and its table. */
#include "device/backends/emu.h"

#include "base/failure.h"
#include "base/process.h"
#include "base/threads.h"
#include "device/backends/cpu.h"
#include "device/backends/emu_graph.h"

#include <stdio.h>

#define DEVICE_COUNT 8
#define DEFAULT_CAPACITY_BYTES ((uint64_t)4 << 30)

pthread_mutex_t isti_emu_books = PTHREAD_MUTEX_INITIALIZER;
static isti_emu_device devices[DEVICE_COUNT];
static _Atomic uint32_t opened_end; /* no device from this ordinal on is open */
static isti_fork_guard fork_guard;

/* As with a real GPU, a forked child cannot use what its parent started. */
static bool emu_is_gone(void) {
    return isti_fork_guard_is_inherited(&fork_guard);
}

static ist_status emu_count(uint32_t *count) {
    isti_fork_guard_claim(&fork_guard);
    *count = DEVICE_COUNT;
    return IST_OK;
}

static ist_status set_up(isti_emu_device *emu, uint32_t ordinal) {
    ist_stream first = {.device = &emu->base};
    IST_TRY(isti_emu_stream_create(&first));
    pthread_mutex_init(&emu->engine.region.lock, NULL);
    emu->engine.name = emu->base.name;
    emu->capacity_bytes = DEFAULT_CAPACITY_BYTES;
    isti_device_set_up(&emu->base, &isti_emu_backend, ordinal, first.handle);
    opened_end = (uint32_t)isti_max(opened_end, ordinal + 1);
    return IST_OK;
}

static ist_status emu_open(uint32_t ordinal, ist_device **out) {
    isti_emu_device *emu = &devices[ordinal];
    pthread_mutex_lock(&isti_emu_books);
    ist_status status = emu->base.backend ? IST_OK : set_up(emu, ordinal);
    pthread_mutex_unlock(&isti_emu_books);
    *out = &emu->base;
    return status;
}

/* The ledger forgets a block that is freed, whose addresses must not then pass for the host's. */
static bool emu_locate(const void *pointer, ist_space *out) {
    for (uint32_t ordinal = 0, end = opened_end; ordinal < end; ordinal++)
        if (isti_emu_region_has(&devices[ordinal].engine.region, pointer)) {
            *out = (ist_space){&devices[ordinal].base, IST_MEMORY_DEVICE};
            return true;
        }
    return false;
}

static ist_status emu_describe(ist_device *device, ist_device_info *info) {
    snprintf(info->model, sizeof info->model, "emulated GPU");
    info->compute_units = isti_thread_count(0);
    pthread_mutex_lock(&isti_emu_books);
    info->memory_bytes = isti_emu_of(device)->capacity_bytes;
    info->free_bytes = isti_emu_free_bytes(isti_emu_of(device));
    pthread_mutex_unlock(&isti_emu_books);
    return IST_OK;
}

static ist_status emu_read_properties(ist_device *device, ist_device_properties *absent) {
    absent->integrated = false;
    absent->maps_host_memory = true;
    absent->unified_addressing = true;
    absent->managed_memory = true;
    absent->managed_on_demand = true;
    return isti_cpu_read_properties(device, absent);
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
    isti_emu_device *emu = isti_emu_of(device);
    pthread_mutex_lock(&isti_emu_books);
    emu->capacity_bytes = options->capacity_bytes ? options->capacity_bytes : DEFAULT_CAPACITY_BYTES;
    emu->has_no_virtual_memory = options->has_no_virtual_memory;
    emu->allocations_to_failure = options->fail_allocation;
    emu->copies_to_failure = options->fail_copy;
    pthread_mutex_unlock(&isti_emu_books);
    isti_emu_engine_seed(&emu->engine, options->seed);
    return IST_OK;
}

ist_status ist_emu_read_counters(ist_device *device, ist_emu_counters *out) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(out);
    IST_TRY(check_is_emu(device));
    pthread_mutex_lock(&isti_emu_books);
    *out = isti_emu_of(device)->counters;
    pthread_mutex_unlock(&isti_emu_books);
    return IST_OK;
}

static ist_status emu_event_create(ist_event *event) {
    event->handle = isti_emu_event_create(event->timed);
    return event->handle ? IST_OK : IST_OUT_OF_MEMORY;
}

static void emu_event_release(ist_event *event) {
    isti_emu_event_release(event->handle);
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
    .read_properties = emu_read_properties,
    .is_gone = emu_is_gone,
    .locate = emu_locate,
    .allocate = isti_emu_allocate,
    .free = isti_emu_free,
    .copy = isti_emu_copy,
    .copy_from_peer = isti_emu_copy_from_peer,
    .fill = isti_emu_fill,
    .stream_create = isti_emu_stream_create,
    .stream_release = isti_emu_stream_release,
    .stream_borrow = isti_emu_stream_borrow,
    .stream_return = isti_emu_stream_return,
    .stream_wait = isti_emu_stream_wait,
    .stream_wait_event = isti_emu_stream_wait_event,
    .event_create = emu_event_create,
    .event_release = emu_event_release,
    .event_record = isti_emu_stream_record,
    .event_wait = emu_event_wait,
    .event_query = emu_event_query,
    .event_elapsed = emu_event_elapsed,
    .launch = isti_emu_launch,
    .ranges = &isti_emu_ranges,
    .graphs = &isti_emu_graphs,
    .pinning = &isti_emu_pinning,
    .migration = &isti_emu_migration,
    .pools = &isti_emu_pools,
};
