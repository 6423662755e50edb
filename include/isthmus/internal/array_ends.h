/* Where a caller's array lies. The pipeline and the meshes' intake share it; no other code needs it. */
#ifndef ISTHMUS_INTERNAL_ARRAY_ENDS_H
#define ISTHMUS_INTERNAL_ARRAY_ENDS_H

#include <isthmus/device.h>

/* The spaces of its first byte and of its last. */
typedef struct isti_array_ends {
    ist_space low, high;
} isti_array_ends;

static inline bool isti_ends_agree(isti_array_ends ends) {
    return ends.low.device == ends.high.device && ends.low.kind == ends.high.kind;
}

/* Refuses an array that lies only partly in device memory. Its `bytes`, which are not 0, hold `count` of what
 * the message calls `plural`. */
static inline ist_status isti_array_find_ends(const void *lowest, size_t bytes, uint64_t count,
                                              const char *plural, isti_array_ends *out) {
    out->low = ist_space_of(lowest);
    out->high = ist_space_of((const char *)lowest + bytes - 1);
    ist_space inside = out->low.kind == IST_MEMORY_DEVICE ? out->low : out->high;
    if (inside.kind != IST_MEMORY_DEVICE || isti_ends_agree(*out))
        return IST_OK;
    return ist_fail(IST_INVALID_ARGUMENT, "only a part of its %ju %s lies in device memory of %s",
                    (uintmax_t)count, plural, ist_device_name(inside.device));
}

#endif
