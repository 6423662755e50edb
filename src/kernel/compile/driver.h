/* Loading a program on a device whose driver compiles its source. */
#ifndef ISTI_KERNEL_COMPILE_DRIVER_H
#define ISTI_KERNEL_COMPILE_DRIVER_H

#include "device/backend.h"

/* The back end's `load`, for a request that has no code yet. A driver may go on reading what it loaded, so
 * `kept` gets memory that must stay. */
ist_status isti_load_from_source(const isti_load *load, char **kept);

/* The program as one text. */
ist_status isti_program_flatten(const ist_program *program, isti_text *out);

#endif
