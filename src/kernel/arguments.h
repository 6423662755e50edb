/* From the struct that the host sends to the one that a kernel receives. */
#ifndef ISTI_KERNEL_ARGUMENTS_H
#define ISTI_KERNEL_ARGUMENTS_H

#include <isthmus/kernel.h>

#include "kernel/ref.h"

typedef struct isti_arguments {
    const ist_type *type; /* the caller's, interned */
    const char *sent;
    bool ignores_record_names;
    _Alignas(16) char received[IST_ARGUMENTS_MAX_BYTES];
    size_t loan_count;
    isti_loan loans[IST_ARGUMENTS_MAX_BYTES / sizeof(void *) + 1]; /* a view holds a pointer at least */
} isti_arguments;

/* Checks the caller's type against the kernel's, copies values and opens references. The stream is
 * resolved. After a success, isti_arguments_close follows. */
ist_status isti_arguments_open(const ist_kernel *kernel, const ist_type *type, const void *sent,
                               const ist_launch_options *options, ist_stream *stream, isti_arguments *out);

/* Follows a launch that had `status`, and gives the final one. Even a launch that failed may be partly
 * queued. */
ist_status isti_arguments_close(isti_arguments *arguments, ist_status status, ist_stream *stream);

/* Takes the place of the close if nothing was launched. */
void isti_arguments_drop(isti_arguments *arguments);

#endif
