/* One upstream block in which allocations lie in order, adjacent but for alignment, so that one copy can move
 * them all. It never grows, and starts over once every block has been freed. */
#ifndef ISTHMUS_CONTIGUOUS_H
#define ISTHMUS_CONTIGUOUS_H

#include <isthmus/resource.h>

typedef struct ist_contiguous_options {
    size_t size_bytes; /* taken at the first allocation; 0 means 4 MiB */
    uint64_t reserved[7];
} ist_contiguous_options;

/* `contiguous(SPEC, size=SIZE)`. It keeps `upstream` alive. */
IST_API ist_status ist_contiguous_create(ist_resource *upstream, const ist_contiguous_options *options,
                                         ist_resource **out);

/* The range from the start of the first live block to the end of the last, or null and 0 if none is live.
 * `resource` may also be a transparent wrapper around a contiguous one. */
IST_API ist_status ist_contiguous_extent(ist_resource *resource, void **start, size_t *bytes);

#endif
