/* Controls of `emu`, the emulated discrete GPU on which GPU code is tested without one.
 *
 * Its memory starts poisoned, and faults when the host touches it while no emu work runs. Queued work runs
 * only when a wait depends on it, in a seeded order, so a missing wait gives a wrong answer. */
#ifndef ISTHMUS_EMU_H
#define ISTHMUS_EMU_H

#include <isthmus/device.h>

typedef struct ist_emu_options {
    uint64_t capacity_bytes;    /* of device and managed memory together; 0 means 4 GiB */
    uint64_t seed;              /* chooses among the orders that the waits allow */
    uint64_t fail_allocation;   /* the Nth allocation from now fails, once; 0 means none */
    uint64_t fail_copy;         /* the Nth copy from now fails, once; 0 means none */
    bool has_no_virtual_memory; /* as on a GPU that cannot reserve addresses and back them piece by piece */
    uint64_t reserved[7];
} ist_emu_options;

/* Replaces all settings of one emu device; null restores the defaults. */
IST_API ist_status ist_emu_configure(ist_device *device, const ist_emu_options *options);

/* Totals since the process began, but for `held_bytes`. */
typedef struct ist_emu_counters {
    uint64_t allocations;
    uint64_t held_bytes; /* what now counts against the capacity */
    uint64_t uploads;
    uint64_t uploaded_bytes;
    uint64_t downloads;
    uint64_t downloaded_bytes;
    uint64_t launches;
    uint64_t dead_stream_uses; /* of a borrowed stream after its owner released it */
    uint64_t prefetched_bytes;
    uint64_t reserved[7];
} ist_emu_counters;

IST_API ist_status ist_emu_read_counters(ist_device *device, ist_emu_counters *out);

#endif
