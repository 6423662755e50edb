/* From the struct that the host sends to the one that a kernel receives. */
#ifndef ISTI_KERNEL_ARGUMENTS_H
#define ISTI_KERNEL_ARGUMENTS_H

#include <isthmus/kernel.h>

typedef struct isti_arguments {
    const ist_type *type; /* the caller's, interned */
    const char *sent;
    _Alignas(16) char received[IST_MAX_ARGUMENT_BYTES];
} isti_arguments;

/* Checks the caller's type against the kernel's, copies values and opens references. */
ist_status isti_arguments_open(const ist_kernel *kernel, const ist_type *type, const void *sent,
                               isti_arguments *out);

/* Follows a launch on a resolved stream, even one that failed, since part of it may have been queued. */
void isti_arguments_mark(const isti_arguments *arguments, ist_stream *stream);

#endif
