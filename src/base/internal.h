/* Names that begin with isti_ are the project's own: neither installed nor promised. */
#ifndef ISTI_BASE_INTERNAL_H
#define ISTI_BASE_INTERNAL_H

#include <isthmus/status.h>

/* Exports a helper to the shared geometry library of the same release. The command links the static form. */
#define ISTI_API IST_API

/* Keeps a longer way out of its caller, whose usual way then saves fewer registers. */
#define ISTI_NOINLINE __attribute__((noinline))

#define ISTI_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#endif
