#ifndef ISTI_MEMORY_UPSTREAM_H
#define ISTI_MEMORY_UPSTREAM_H

#include <isthmus/upstream.h>

/* The options of a resource that ist_upstream_create made, or null for any other. Such a resource's new
 * blocks are idle, and a cache may map the same memory itself. */
const ist_upstream_options *isti_upstream_options_of(const ist_resource *resource);

#endif
