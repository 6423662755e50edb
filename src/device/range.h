/* Virtual memory: a range of addresses that is reserved at once, and backed piece by piece. One thread at a
 * time uses a range. */
#ifndef ISTI_DEVICE_RANGE_H
#define ISTI_DEVICE_RANGE_H

#include <isthmus/device.h>

typedef struct isti_range {
    ist_space space;
    bool huge_pages; /* for host memory */
    char *start;     /* a multiple of the granule */
    size_t bytes;
    size_t mapped_bytes;
} isti_range;

/* The power of two that addresses and sizes in a range are multiples of, or 0 if the space has no ranges. */
size_t isti_range_granule(ist_space space, bool huge_pages);

/* Sets `start` and `mapped_bytes`; the caller sets the rest. From then on ist_space_of knows every address in
 * the range. */
ist_status isti_range_reserve(isti_range *range);

/* No piece is mapped. */
void isti_range_release(isti_range *range);

/* Backs `bytes` from `start` with pieces of `piece_bytes`, of which the last may be shorter. They are usable
 * on every stream at once. After a failure none is mapped. It works while a stream is being captured. */
ist_status isti_range_map(isti_range *range, char *start, size_t bytes, size_t piece_bytes);

/* Gives back exactly one piece, which no queued work uses. */
void isti_range_unmap(isti_range *range, char *start, size_t bytes);

#endif
