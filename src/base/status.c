#include "base/failure.h"

#include "base/ascii.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[ISTI_MESSAGE_BYTES];

const char *ist_last_error(void) {
    return last_error;
}

ist_status ist_fail(ist_status status, const char *format, ...) {
    char message[ISTI_MESSAGE_BYTES] = ""; /* an argument may point into last_error */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* Messages quote file names and file contents, yet stay one line that is safe on a terminal. */
    for (char *c = message; *c; c++)
        memset(c, '?', isti_control_length(c));
    memcpy(last_error, message, sizeof message);
    return status;
}

const char *ist_status_name(ist_status status) {
    static const char *const names[] = {
        [IST_OK] = "IST_OK",
        [IST_INVALID_ARGUMENT] = "IST_INVALID_ARGUMENT",
        [IST_OUT_OF_MEMORY] = "IST_OUT_OF_MEMORY",
        [IST_UNAVAILABLE] = "IST_UNAVAILABLE",
        [IST_DEVICE_ERROR] = "IST_DEVICE_ERROR",
        [IST_IO_ERROR] = "IST_IO_ERROR",
        [IST_BAD_DATA] = "IST_BAD_DATA",
        [IST_OVER_LIMIT] = "IST_OVER_LIMIT",
        [IST_CANCELLED] = "IST_CANCELLED",
    };
    return (size_t)status < ISTI_LENGTH(names) ? names[status] : "an unknown status";
}

const char *ist_version(void) {
    return IST_VERSION;
}

void isti_failure_keep(isti_failure *failure, ist_status status) {
    ist_status none = IST_OK;
    if (status != IST_OK && atomic_compare_exchange_strong(&failure->status, &none, status))
        memcpy(failure->message, last_error, sizeof last_error);
}

ist_status isti_failure_raise(const isti_failure *failure) {
    ist_status status = failure->status;
    return status == IST_OK ? IST_OK : ist_fail(status, "%s", failure->message);
}

ist_status isti_check_reserved(const uint64_t *words, size_t count, const char *type) {
    for (size_t i = 0; i < count; i++)
        if (words[i] != 0)
            return ist_fail(
                IST_INVALID_ARGUMENT,
                "%s: reserved word %zu is not zero; start from a zeroed struct, or link a library "
                "newer than " IST_VERSION,
                type, i);
    return IST_OK;
}
