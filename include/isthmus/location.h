/* Where data and algorithms are, against where they prefer to be, and what crosses the bus.
 *
 * A preference is a device's name as ist_device_get takes it. It is a wish: a device that is absent or full
 * gives way to the host, and the location says why. */
#ifndef ISTHMUS_LOCATION_H
#define ISTHMUS_LOCATION_H

#include <isthmus/kernel.h>

#define IST_MAX_PREFERENCE 31 /* the bytes in a preferred device's name */

typedef struct ist_location {
    ist_device *device; /* the CPU stands for the host */
    bool is_preferred;
    /* Such as "host", "cuda:0 (NVIDIA H200) and host", or "host (cuda:0 is unavailable: ...)". */
    char words[512];
    uint64_t reserved[6];
} ist_location;

/* Finds where an algorithm runs: on the preferred device, or else on the CPU. Null prefers "auto". Given a
 * program, it also passes over a device that cannot load it. Only a name that is no device's fails. */
IST_API ist_status ist_device_choose(const char *preferred, const ist_program *program, ist_location *out);

/* For an algorithm of your own that gives up on a device: sets a location to the host, for a reason. */
IST_API void ist_location_fall_back(const char *reason, ist_location *out);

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
