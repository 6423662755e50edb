/* emu's memory, and what it counts against the capacity. */
#include "device/backends/cpu.h"
#include "device/backends/emu.h"
#include "device/raw.h"

#include <inttypes.h>
#include <string.h>

#define GRANULE_BYTES ((size_t)2 << 20)

static ist_status charge(isti_emu_device *emu, uint64_t bytes) {
    ist_status status = IST_OK;
    pthread_mutex_lock(&isti_emu_books);
    if (isti_emu_is_time_to_fail(&emu->allocations_to_failure))
        status = ist_fail(IST_OUT_OF_MEMORY, "this allocation was set to fail");
    else if (bytes > isti_emu_free_bytes(emu))
        status = ist_fail(IST_OUT_OF_MEMORY, "%" PRIu64 " of %" PRIu64 " bytes are free",
                          isti_emu_free_bytes(emu), emu->capacity_bytes);
    else
        emu->counters.held_bytes += bytes;
    pthread_mutex_unlock(&isti_emu_books);
    return status;
}

static void refund(isti_emu_device *emu, uint64_t bytes) {
    pthread_mutex_lock(&isti_emu_books);
    emu->counters.held_bytes -= bytes;
    pthread_mutex_unlock(&isti_emu_books);
}

/* What the host may touch comes from its heap, where memory checkers know the bounds. */
static ist_status obtain(ist_space space, size_t bytes, void **out) {
    if (space.kind == IST_MEMORY_DEVICE)
        return isti_emu_region_allocate(&isti_emu_of(space.device)->engine.region, bytes, out);
    if (isti_cpu_backend.allocate(space, (isti_pinning){0}, bytes, out) != IST_OK)
        return ist_fail(IST_OUT_OF_MEMORY, "the system refuses");
    isti_emu_poison(*out, bytes);
    return IST_OK;
}

/* Counts an allocation, or words its failure. */
static ist_status conclude(ist_status status, ist_space space, size_t bytes) {
    if (status != IST_OK)
        return ist_fail(status, "%s: cannot allocate %zu bytes of %s memory: %s", space.device->name, bytes,
                        isti_memory_kind_name(space.kind), ist_last_error());
    isti_emu_tally(&isti_emu_of(space.device)->counters.allocations, 1);
    return IST_OK;
}

ist_status isti_emu_allocate(ist_space space, isti_pinning pinning, size_t bytes, void **out) {
    (void)pinning;
    isti_emu_device *emu = isti_emu_of(space.device);
    uint64_t charged = isti_emu_is_on_device(space.kind) ? bytes : 0;
    ist_status status = charge(emu, charged);
    if (status == IST_OK) {
        status = obtain(space, bytes, out);
        if (status != IST_OK)
            refund(emu, charged);
    }
    return conclude(status, space, bytes);
}

void isti_emu_free(ist_space space, void *block, size_t bytes) {
    /* The caller cannot wait for a stream that it has released, and on a GPU that work would be long done. */
    isti_emu_finish_orphans();
    if (space.kind == IST_MEMORY_DEVICE)
        isti_emu_region_free(&isti_emu_of(space.device)->engine.region, block);
    else
        isti_cpu_backend.free(space, block, bytes);
    refund(isti_emu_of(space.device), isti_emu_is_on_device(space.kind) ? bytes : 0);
}

static size_t emu_granule(ist_device *device, bool huge_pages) {
    (void)huge_pages;
    return isti_emu_of(device)->has_no_virtual_memory ? 0 : GRANULE_BYTES;
}

static ist_status emu_map(const isti_range *range, char *start, size_t bytes, size_t piece_bytes) {
    isti_emu_device *emu = isti_emu_of(range->space.device);
    ist_status status = charge(emu, bytes);
    if (status == IST_OK) {
        status = isti_emu_region_map(&emu->engine.region, start, bytes, piece_bytes);
        if (status != IST_OK)
            refund(emu, bytes);
    }
    return conclude(status, range->space, bytes);
}

static void emu_unmap(const isti_range *range, char *start, size_t bytes) {
    isti_emu_device *emu = isti_emu_of(range->space.device);
    isti_emu_finish_orphans();
    isti_emu_region_unmap(&emu->engine.region, start);
    refund(emu, bytes);
}

const isti_range_table isti_emu_ranges = {emu_granule, isti_cpu_reserve, isti_cpu_release, emu_map,
                                          emu_unmap};

/* Being in the ledger is what makes copies asynchronous. Pinning can fail like an allocation. */
static ist_status emu_pin(ist_device *device, void *start, size_t bytes, bool read_only) {
    (void)start;
    (void)read_only;
    return conclude(charge(isti_emu_of(device), 0), (ist_space){device, IST_MEMORY_PINNED}, bytes);
}

static void emu_unpin(ist_device *device, void *start) {
    (void)device;
    (void)start;
    isti_emu_finish_orphans();
}

const isti_pinning_table isti_emu_pinning = {emu_pin, emu_unpin};

/* emu's managed memory is the host's, so there is nothing to move. */

static ist_status emu_check_migration(ist_device *device) {
    (void)device;
    return IST_OK;
}

static ist_status emu_prefetch(const void *start, size_t bytes, ist_side to, ist_stream *stream) {
    (void)start;
    (void)to;
    IST_TRY(isti_emu_stream_check(stream));
    isti_emu_tally(&isti_emu_of(stream->device)->counters.prefetched_bytes, bytes);
    return IST_OK;
}

static ist_status emu_advise(ist_device *device, const void *start, size_t bytes, ist_advice advice,
                             ist_side accessed_by) {
    (void)device;
    (void)start;
    (void)bytes;
    (void)advice;
    (void)accessed_by;
    return IST_OK;
}

const isti_migration_table isti_emu_migration = {emu_check_migration, emu_prefetch, emu_advise};

static ist_status admit_to_copy(ist_device *device, const void *start, size_t bytes) {
    pthread_mutex_lock(&isti_emu_books);
    bool fails = isti_emu_is_time_to_fail(&isti_emu_of(device)->copies_to_failure);
    pthread_mutex_unlock(&isti_emu_books);
    if (fails)
        return ist_fail(IST_DEVICE_ERROR, "%s: cannot copy %zu bytes: this copy was set to fail",
                        device->name, bytes);
    if (isti_emu_region_count_mapped(&isti_emu_of(device)->engine.region, start, bytes) < bytes)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: not all of the %zu bytes at %p are mapped", device->name,
                        bytes, start);
    return IST_OK;
}

/* Its caller waits for it at once, so it runs at once. */
ist_status isti_emu_copy_from_peer(const isti_copy *copy, ist_device *source, ist_stream *stream) {
    isti_emu_region *from = &isti_emu_of(source)->engine.region,
                    *to = &isti_emu_of(stream->device)->engine.region;
    IST_TRY(isti_emu_stream_wait(stream));
    IST_TRY(admit_to_copy(source, copy->source, copy->bytes));
    IST_TRY(admit_to_copy(stream->device, copy->destination, copy->bytes));
    IST_TRY(isti_emu_region_enter(from));
    ist_status status = isti_emu_region_enter(to);
    if (status == IST_OK) {
        memcpy(copy->destination, copy->source, copy->bytes);
        isti_emu_region_leave(to);
    }
    isti_emu_region_leave(from);
    return status;
}
