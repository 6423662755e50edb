/* A cache that halves chunks until a block fits, and joins the halves again when both are free. */
#ifndef ISTHMUS_BUDDY_H
#define ISTHMUS_BUDDY_H

#include <isthmus/resource.h>

typedef struct ist_buddy_options {
    size_t chunk_bytes;    /* a power of two; 0 means 2 MiB. A larger request gets a larger chunk. */
    size_t smallest_bytes; /* a power of two; no block is smaller than this, or than the default alignment */
    size_t max_bytes;      /* the most to hold from the upstream; 0 means no limit */
    uint64_t reserved[5];
} ist_buddy_options;

/* `buddy(SPEC, chunk=SIZE, smallest=SIZE, max=SIZE)`. It keeps `upstream` alive. */
IST_API ist_status ist_buddy_create(ist_resource *upstream, const ist_buddy_options *options,
                                    ist_resource **out);

#endif
