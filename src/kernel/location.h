/* Finding a preferred device, and putting a location into words. */
#ifndef ISTI_KERNEL_LOCATION_H
#define ISTI_KERNEL_LOCATION_H

#include <isthmus/location.h>

/* `reason` says why the device is not the preferred one, and is null if it is. */
void isti_location_set(ist_device *device, const char *reason, ist_location *out);

/* Adds another device that has the data too. */
void isti_location_add(const ist_device *device, ist_location *location);

#endif
