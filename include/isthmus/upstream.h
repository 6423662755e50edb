/* The resources that ask the system or a driver for every block. */
#ifndef ISTHMUS_UPSTREAM_H
#define ISTHMUS_UPSTREAM_H

#include <isthmus/managed.h>
#include <isthmus/resource.h>

/* An option of another kind of memory is refused. On the CPU, those of pinned and managed memory are dropped.
 */
typedef struct ist_upstream_options {
    /* Host memory */
    bool huge_pages; /* each block takes whole pages of 2 MiB, which the system is asked to make huge */

    /* Pinned memory */
    bool mapped;         /* asks for a device address, which unified addressing gives in any case */
    bool write_combined; /* uploads may be faster, and the host's reads are very slow */

    /* Managed memory: for each new block, as in managed.h. The prefetch is on the allocation's stream. */
    ist_side prefetch;
    ist_advice advice;
    ist_side accessed_by;

    uint64_t reserved[6];
} ist_upstream_options;

/* `host`, `DEVICE`, `pinned(DEVICE)` or `managed(DEVICE)`. A free waits for its stream. Upstreams of one
 * space and the same options are equivalent. */
IST_API ist_status ist_upstream_create(ist_space space, const ist_upstream_options *options,
                                       ist_resource **out);

typedef struct ist_driver_pool_options {
    /* While the pool holds more than this, the driver takes unused memory back at each wait. 0 means never.
     */
    size_t release_threshold_bytes;
    uint64_t reserved[7];
} ist_driver_pool_options;

/* `driver_pool(DEVICE)`: device memory from a new stream-ordered pool of the driver's own, as with
 * cudaMallocFromPoolAsync. Neither an allocation nor a free waits. A device without such pools, the CPU among
 * them, gives IST_UNAVAILABLE. */
IST_API ist_status ist_driver_pool_create(ist_device *device, const ist_driver_pool_options *options,
                                          ist_resource **out);

#endif
