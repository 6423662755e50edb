#ifndef ISTI_MEMORY_ADAPTORS_CALLBACKS_H
#define ISTI_MEMORY_ADAPTORS_CALLBACKS_H

#include <isthmus/callbacks.h>

/* Refuses a struct that no resource can be made of, and turns every way to say a space into the same one. */
ist_status isti_callbacks_normalize(ist_callbacks *callbacks);

#endif
