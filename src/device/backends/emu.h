/* What the files of the emulated GPU share. */
#ifndef ISTI_DEVICE_BACKENDS_EMU_H
#define ISTI_DEVICE_BACKENDS_EMU_H

#include <isthmus/emu.h>

#include "base/checked.h"
#include "device/backends/emu_queue.h"

typedef struct isti_emu_device {
    ist_device base;
    isti_emu_engine engine;
    uint64_t capacity_bytes;
    _Atomic bool has_no_virtual_memory;
    uint64_t allocations_to_failure, copies_to_failure; /* 0 means never */
    ist_emu_counters counters;
} isti_emu_device;

/* Covers the setting up of devices, and their settings and counters. */
extern pthread_mutex_t isti_emu_books;

static inline isti_emu_device *isti_emu_of(ist_device *device) {
    return (isti_emu_device *)device;
}

/* Needs the lock. The capacity may have been set below what is held. */
static inline uint64_t isti_emu_free_bytes(const isti_emu_device *emu) {
    return emu->capacity_bytes - isti_min(emu->counters.held_bytes, emu->capacity_bytes);
}

/* Needs the lock. */
static inline bool isti_emu_is_time_to_fail(uint64_t *calls_to_failure) {
    return *calls_to_failure != 0 && --*calls_to_failure == 0;
}

static inline void isti_emu_tally(uint64_t *counter, uint64_t amount) {
    pthread_mutex_lock(&isti_emu_books);
    *counter += amount;
    pthread_mutex_unlock(&isti_emu_books);
}

static inline bool isti_emu_is_on_device(ist_memory_kind kind) {
    return kind == IST_MEMORY_DEVICE || kind == IST_MEMORY_MANAGED;
}

/* The back end's functions and tables from emu_memory.c */
ist_status isti_emu_allocate(ist_space space, isti_pinning pinning, size_t bytes, void **out);
void isti_emu_free(ist_space space, void *block, size_t bytes);
ist_status isti_emu_copy_from_peer(const isti_copy *copy, ist_device *source, ist_stream *stream);
extern const isti_range_table isti_emu_ranges;
extern const isti_pinning_table isti_emu_pinning;
extern const isti_migration_table isti_emu_migration;

/* From emu_pool.c */
extern const isti_driver_pool_table isti_emu_pools;

/* From emu_stream.c */
ist_status isti_emu_copy(const isti_copy *copy, ist_stream *stream);
ist_status isti_emu_fill(uint8_t value, size_t bytes, ist_stream *stream, void *destination);
ist_status isti_emu_launch(const isti_launch *launch, ist_stream *stream);
ist_status isti_emu_stream_create(ist_stream *stream);
void isti_emu_stream_release(ist_stream *stream);
ist_status isti_emu_stream_borrow(ist_stream *stream);
void isti_emu_stream_return(ist_stream *stream);
ist_status isti_emu_stream_wait(ist_stream *stream);
ist_status isti_emu_stream_wait_event(ist_stream *stream, ist_event *event);
ist_status isti_emu_stream_record(ist_event *event, ist_stream *stream);

/* Counts the use of a borrowed stream whose owner has released it, and leaves the message alone. */
bool isti_emu_stream_is_dead(ist_stream *stream);

/* Refuses such a stream. */
ist_status isti_emu_stream_check(ist_stream *stream);

#endif
