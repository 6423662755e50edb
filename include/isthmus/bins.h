/* A cache of blocks in a few fixed sizes, cut from slabs. Larger requests go straight to the upstream. */
#ifndef ISTHMUS_BINS_H
#define ISTHMUS_BINS_H

#include <isthmus/resource.h>

/* There is a bin for each power of two from the smallest to the largest, or else one for `block_bytes`.
 * Sizes are rounded up to the space's default alignment. */
typedef struct ist_bins_options {
    size_t smallest_bytes; /* a power of two */
    size_t largest_bytes;  /* a power of two; 0 means 1 MiB */
    size_t block_bytes;    /* any size; it excludes the two above */
    size_t slab_bytes;     /* 0 means 64 blocks, within 64 KiB to 2 MiB. A slab has at least one block. */
    size_t max_bytes; /* the most to hold from the upstream, larger requests included; 0 means no limit */
    uint64_t reserved[5];
} ist_bins_options;

/* `bins(SPEC, smallest=SIZE, largest=SIZE, block=SIZE, slab=SIZE, max=SIZE)`. It keeps `upstream` alive. */
IST_API ist_status ist_bins_create(ist_resource *upstream, const ist_bins_options *options,
                                   ist_resource **out);

#endif
