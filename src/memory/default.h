/* The default resources that exist so far. */
#ifndef ISTI_MEMORY_DEFAULT_H
#define ISTI_MEMORY_DEFAULT_H

#include <isthmus/resource.h>

/* Trims each one of a device as far as it goes, and makes none. A trim that fails has only freed less. */
void isti_defaults_trim(const ist_device *device);

#endif
