/* What the probe's kernel and its launcher share. */
#ifndef ISTI_KERNEL_PROBE_KERNEL_H
#define ISTI_KERNEL_PROBE_KERNEL_H

#include <isthmus/prelude.h>

typedef struct isti_probe_arguments {
    IST_GLOBAL uint64_t *squares;
} isti_probe_arguments;
IST_PLAIN_ARGUMENTS(isti_probe_arguments);

#endif
