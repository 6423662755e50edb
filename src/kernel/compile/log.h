/* Compilers' logs. */
#ifndef ISTI_KERNEL_COMPILE_LOG_H
#define ISTI_KERNEL_COMPILE_LOG_H

#include "base/internal.h"

/* Makes a copy of `log` this thread's ist_compile_log(). */
void isti_log_set(const char *log);

/* Sets the message to the log's first errors, and returns `status`. A log without any follows the message. */
ist_status isti_log_fail(ist_status status, const char *log);

#endif
