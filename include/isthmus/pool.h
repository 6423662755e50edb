/* The general cache: any size, freed in any order, on any number of streams. */
#ifndef ISTHMUS_POOL_H
#define ISTHMUS_POOL_H

#include <isthmus/resource.h>

typedef struct ist_pool_options {
    size_t initial_bytes; /* taken at once; a trim may return it */
    size_t max_bytes;     /* the most to hold from the upstream; 0 means no limit */
    bool chunks;          /* grow by the upstream's own blocks, even where a virtual range could be mapped */
    uint64_t reserved[7];
} ist_pool_options;

/* `pool(SPEC, initial=SIZE, max=SIZE, chunks)`. It keeps `upstream` alive. */
IST_API ist_status ist_pool_create(ist_resource *upstream, const ist_pool_options *options,
                                   ist_resource **out);

#endif
