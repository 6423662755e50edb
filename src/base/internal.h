/* Names that begin with isti_ are the project's own: neither installed nor promised. */
#ifndef ISTI_BASE_INTERNAL_H
#define ISTI_BASE_INTERNAL_H

#include <isthmus/status.h>

/* Exports a helper of base/ to the geometry library and the command, which ship with this very build. */
#define ISTI_API IST_API

/* Keeps a longer way out of its caller, whose usual way then saves fewer registers. */
#define ISTI_NOINLINE __attribute__((noinline))

#define ISTI_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#endif
