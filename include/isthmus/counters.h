/* What placed arrays hold on a device, and what crosses its bus. */
#ifndef ISTHMUS_COUNTERS_H
#define ISTHMUS_COUNTERS_H

#include <isthmus/device.h>

/* Totals since the process began, but for `held_bytes`. */
typedef struct ist_device_counters {
    uint64_t held_bytes; /* by placed arrays; the CPU's are their host copies */
    /* Every copy that the library queues between the host and the device's own memory, outside a graph. */
    uint64_t uploads, uploaded_bytes;
    uint64_t downloads, downloaded_bytes;
    /* From another device's own memory to this one's, by the driver. */
    uint64_t peer_copies, peer_copied_bytes;
    uint64_t reserved[9];
} ist_device_counters;

IST_API ist_status ist_device_read_counters(ist_device *device, ist_device_counters *out);

#endif
