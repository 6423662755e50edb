/* What the layers above need of a device beyond the public headers: the back end's own memory and copies. */
#ifndef ISTI_DEVICE_RAW_H
#define ISTI_DEVICE_RAW_H

#include <isthmus/managed.h>

#include "device/stream.h"

/* Every raw block of a device other than the CPU is aligned to this; the CPU's are too. */
#define ISTI_RAW_ALIGNMENT 256

/* "host", "device", "pinned" or "managed". */
const char *isti_memory_kind_name(ist_memory_kind kind);

/* Whether a copy between this kind of memory and the host's crosses the bus. */
static inline bool isti_memory_is_on_device(ist_memory_kind kind) {
    return kind == IST_MEMORY_DEVICE || kind == IST_MEMORY_MANAGED;
}

/* Refuses what is no space, and turns every way to say host memory into the same one. */
ist_status isti_space_normalize(ist_space *space);

/* Refuses more than the machine has, if the space is in the host's memory. */
ist_status isti_raw_check_fits_host(ist_space space, size_t bytes);

/* `bytes` is not 0. Managed memory is refused beyond what the device has free. */
ist_status isti_raw_allocate(ist_space space, size_t bytes, void **out);

typedef struct isti_pinning {
    bool mapped, write_combined;
} isti_pinning;

/* The same, with the options that pinned memory has. Other kinds ignore them. */
ist_status isti_raw_allocate_as(ist_space space, isti_pinning pinning, size_t bytes, void **out);

/* No queued work may still use the block. In a forked child or after exit has begun, a GPU's block is left.
 */
void isti_raw_free(ist_space space, void *block, size_t bytes);

/* Gives a range's space. It refuses a range that passes the end of a block of the library's, or whose device
 * is gone. `role` names the range in the message. */
ist_status isti_raw_check_range(const void *pointer, size_t bytes, const char *role, ist_space *out);

/* Queue work on memory that the stream's device owns, or on the host's. When a copy returns, a pageable
 * source has been read and a pageable destination written. A fill's destination is not pageable, except on
 * the CPU. */
ist_status isti_raw_copy(const void *source, size_t bytes, ist_stream *stream, void *destination);
ist_status isti_raw_fill(uint8_t value, size_t bytes, ist_stream *stream, void *destination);

/* Whether the two devices' driver copies between their own memory. */
bool isti_are_peers(const ist_device *a, const ist_device *b);

/* Makes such a copy after the work on both default streams, and blocks. */
ist_status isti_raw_copy_between_peers(const void *source, ist_device *from, size_t bytes, ist_device *to,
                                       void *destination);

/* Adds to the bytes that placed arrays hold on a device. */
void isti_device_note_held(ist_device *device, int64_t bytes);

/* Refuses values that the enums lack, and a device whose managed memory cannot be steered. */
ist_status isti_managed_check(ist_device *device, ist_advice advice, ist_side side);

/* Whether the device's driver must not be called any more: in a forked child, or once exit has begun.
 * It takes no lock. */
bool isti_device_is_gone(const ist_device *device);

#endif
