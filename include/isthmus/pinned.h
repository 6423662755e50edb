/* Pinning host memory that exists already, and reaching pinned memory from kernels. */
#ifndef ISTHMUS_PINNED_H
#define ISTHMUS_PINNED_H

#include <isthmus/stream.h>

typedef struct ist_pinned_register_options {
    bool is_read_only; /* the device only reads it; memory that the host cannot write needs this */
    uint64_t reserved[3];
} ist_pinned_register_options;

/* Makes pageable memory pinned memory of `device`, so that copies are asynchronous and kernels may touch it.
 * The range must not overlap one that is registered or belongs to a device. Unregister it before it is freed.
 * For the CPU this does nothing. */
IST_API ist_status ist_pinned_register(ist_device *device, void *start, size_t bytes,
                                       const ist_pinned_register_options *options);

/* Waits for `stream`, and makes the range that was registered at `start` pageable again. As for a free, work
 * on other streams that uses the range must have been ordered before `stream`. No graph that uses it may be
 * launched again. After a failure it is still registered. */
IST_API ist_status ist_pinned_unregister(ist_device *device, void *start, ist_stream *stream);

/* The address by which kernels on `device` reach `pointer`. It differs from `pointer` only for registered or
 * write-combined memory, on some machines. Memory that they cannot reach is refused. */
IST_API ist_status ist_device_address(ist_device *device, const void *pointer, void **out);

#endif
