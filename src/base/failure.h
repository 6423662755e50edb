/* Common failures, and carrying a failure between threads or past a clean-up. */
#ifndef ISTI_BASE_FAILURE_H
#define ISTI_BASE_FAILURE_H

#include "base/internal.h"

#define ISTI_MESSAGE_BYTES 1024

/* All zeros means that nothing has failed. */
typedef struct isti_failure {
    _Atomic ist_status status;
    char message[ISTI_MESSAGE_BYTES];
} isti_failure;

/* Keeps `status` with this thread's message, if it is the first failure. Threads may race to do so. */
ISTI_API void isti_failure_keep(isti_failure *failure, ist_status status);

/* Makes the kept failure, if any, this thread's. Call it after the threads that might keep one have finished.
 */
ISTI_API ist_status isti_failure_raise(const isti_failure *failure);

/* What would be the caller's fault is the file's, when a file gave the arguments. */
static inline ist_status isti_as_bad_data(ist_status status) {
    return status == IST_INVALID_ARGUMENT ? IST_BAD_DATA : status;
}

/* Refuses a struct, named by `type`, whose reserved words are not all zero. */
ISTI_API ist_status isti_check_reserved(const uint64_t *words, size_t count, const char *type);

#define ISTI_CHECK_RESERVED(pointer, type)                                                                   \
    isti_check_reserved((pointer)->reserved, ISTI_LENGTH((pointer)->reserved), #type)

/* Returns from the calling function if the argument is null. */
#define ISTI_REQUIRE(argument)                                                                               \
    do {                                                                                                     \
        if (!(argument)) {                                                                                   \
            ist_fail(IST_INVALID_ARGUMENT, "%s: '%s' is null", __func__, #argument);                         \
            return IST_INVALID_ARGUMENT;                                                                     \
        }                                                                                                    \
    } while (0)

#endif
