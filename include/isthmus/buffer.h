/* Allocating inside memory that you already have. */
#ifndef ISTHMUS_BUFFER_H
#define ISTHMUS_BUFFER_H

#include <isthmus/resource.h>

typedef struct ist_buffer_options {
    uint64_t reserved[8];
} ist_buffer_options;

/* A pool that never grows, in any space. No queued work may use the memory. It stays yours, and is idle again
 * once the resource is destroyed. All records are kept elsewhere, so only the ends are lost, to alignment.
 * ist_spec_define_buffer makes one that a spec can name. */
IST_API ist_status ist_buffer_create(void *start, size_t bytes, const ist_buffer_options *options,
                                     ist_resource **out);

#endif
