/* Where data and algorithms are, against where they prefer to be.
 *
 * A preference is a device's name as ist_device_get takes it. It is a wish: a device that is absent or full
 * gives way to the host, and the location says why. */
#ifndef ISTHMUS_LOCATION_H
#define ISTHMUS_LOCATION_H

#include <isthmus/counters.h>
#include <isthmus/kernel.h>

#define IST_PREFERENCE_MAX_BYTES 31 /* the bytes in a preferred device's name */

typedef struct ist_location {
    ist_device *device; /* the CPU stands for the host */
    bool is_preferred;
    /* Such as "host", "cuda:0 (NVIDIA H200) and host", or "host (cuda:0 is unavailable: ...)". */
    char text[512];
    uint64_t reserved[6];
} ist_location;

/* Finds where an algorithm runs: on the preferred device, or else on the CPU. Null prefers "auto". Given a
 * program, it also passes over a device that cannot load it. Only a name that is no device's fails. */
IST_API ist_status ist_device_choose(const char *preferred, const ist_program *program, ist_location *out);

/* For an algorithm of your own that gives up on a device: sets a location to the host, for a reason. */
IST_API void ist_location_fall_back(const char *reason, ist_location *out);

#endif
