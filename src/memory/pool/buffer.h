#ifndef ISTI_MEMORY_POOL_BUFFER_H
#define ISTI_MEMORY_POOL_BUFFER_H

#include "memory/form.h"

/* Its options are one `const char *`: the name. */
extern const isti_form isti_buffer_form;

/* As ist_buffer_create. The resource prints as `buffer(name=NAME)`, unless the name is null. */
ist_status isti_buffer_create(void *start, size_t bytes, const char *name, ist_resource **out);

#endif
