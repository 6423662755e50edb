/* How calls report failure, and the library's version. */
#ifndef ISTHMUS_STATUS_H
#define ISTHMUS_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define IST_VERSION "0.1.0"
#define IST_VERSION_MAJOR 0
#define IST_VERSION_MINOR 1
#define IST_VERSION_PATCH 0

#ifdef __cplusplus
#define IST_API extern "C" __attribute__((visibility("default")))
#else
#define IST_API extern __attribute__((visibility("default")))
#endif

/* After a failure nothing has leaked, inputs and existing files are unchanged, and outputs are unspecified.
 */
typedef enum ist_status {
    IST_OK = 0,
    IST_INVALID_ARGUMENT = 1, /* the call itself is wrong */
    IST_OUT_OF_MEMORY = 2,
    IST_UNAVAILABLE = 3,  /* this machine, process or build lacks a device, a driver or a kernel */
    IST_DEVICE_ERROR = 4, /* the device or its driver failed */
    IST_IO_ERROR = 5,     /* a file could not be opened, read or written */
    IST_BAD_DATA = 6,     /* a file or an array holds something that it must not */
    IST_OVER_LIMIT = 7,   /* the input passes a documented limit */
    IST_CANCELLED = 8     /* a callback asked to stop */
} ist_status;

/* The message of this thread's latest failure: one line that names the object, the cause and the numbers.
 * It is valid until this thread's next failure. A call that succeeds may overwrite it too. */
IST_API const char *ist_last_error(void);

/* Sets this thread's message and returns `status`, for callbacks that fail as the library does.
 * An argument may be ist_last_error(), to add context to a failure. */
IST_API ist_status ist_fail(ist_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The enumerator's spelling, such as "IST_OUT_OF_MEMORY". */
IST_API const char *ist_status_name(ist_status status);

/* The version of the library that is linked; IST_VERSION is that of the headers. */
IST_API const char *ist_version(void);

/* Hears, in one line, of doubtful input and the reading that was taken. */
typedef void ist_warning_function(void *context, const char *message);

/* Returns from the calling function if `call` fails. */
#define IST_TRY(call)                                                                                        \
    do {                                                                                                     \
        ist_status isti_try_status = (call);                                                                 \
        if (isti_try_status != IST_OK)                                                                       \
            return isti_try_status;                                                                          \
    } while (0)

#endif
