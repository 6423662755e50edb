/* The resources that ask the system or a driver for every block. */
#ifndef ISTHMUS_UPSTREAM_H
#define ISTHMUS_UPSTREAM_H

#include <isthmus/resource.h>

typedef struct ist_upstream_options {
    uint64_t reserved[8];
} ist_upstream_options;

/* `host`, `DEVICE`, `pinned(DEVICE)` or `managed(DEVICE)`. A free waits for its stream. Upstreams of one
 * space and the same options are equivalent. */
IST_API ist_status ist_upstream_create(ist_space space, const ist_upstream_options *options,
                                       ist_resource **out);

#endif
