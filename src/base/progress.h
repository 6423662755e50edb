/* The progress of one call, which any of its threads may add to, and its cancellation.
 *
 * The user's function runs only on the thread that began the call. What it hears never falls, and stays below
 * the total until the end. A refusal is final: the function is not called again. Where a function here takes
 * a progress that has begun, null stands for one that nobody watches. */
#ifndef ISTI_BASE_PROGRESS_H
#define ISTI_BASE_PROGRESS_H

#include <isthmus/progress.h>

#include "base/internal.h"

#include <pthread.h>

/* A total that is heard as 0. */
#define ISTI_UNKNOWN_TOTAL UINT64_MAX

/* How much of a file is worth one report. */
#define ISTI_PROGRESS_BYTES ((size_t)4 << 20)

/* All zeros is one that nobody watches. */
typedef struct isti_progress {
    ist_progress_function *function;
    void *context;
    uint64_t total;
    uint64_t passes; /* how often the work adds each item; 1 unless the work sets it */
    pthread_t caller;
    uint64_t reported, relayed;
    _Atomic uint64_t added;
    _Atomic bool is_cancelled;
} isti_progress;

/* Reports 0. With a null function or a total of 0, nothing is ever reported. */
ISTI_API ist_status isti_progress_begin(ist_progress_function *function, void *context, uint64_t total,
                                        isti_progress *progress);

/* Gives `status`, after reporting the total if that is IST_OK. It is then too late to refuse. */
ISTI_API ist_status isti_progress_end(isti_progress *progress, ist_status status);

static inline bool isti_progress_is_watched(const isti_progress *progress) {
    return progress && progress->function;
}

/* How many of the bytes that are left to handle before the next report. */
static inline size_t isti_progress_portion(const isti_progress *progress, size_t left_bytes) {
    return isti_progress_is_watched(progress) && left_bytes > ISTI_PROGRESS_BYTES ? ISTI_PROGRESS_BYTES
                                                                                  : left_bytes;
}

/* Counts finished work, which may be none, and tells whether to go on. */
ISTI_API bool isti_progress_add(isti_progress *progress, uint64_t items);

/* The same, but it gives IST_CANCELLED for false. */
ISTI_API ist_status isti_progress_step(isti_progress *progress, uint64_t items);

/* Gives IST_CANCELLED after a refusal, and reports nothing. */
ISTI_API ist_status isti_progress_check(const isti_progress *progress);

/* The functions to give an inner call, with the progress as their context; null if nobody watches. A relay
 * adds the inner call's items. A poll adds none, and only lets the user cancel. */
ISTI_API ist_progress_function *isti_progress_relay(const isti_progress *progress);
ISTI_API ist_progress_function *isti_progress_poll(const isti_progress *progress);

/* When a thread that waits should next report, on the clock of POSIX's timed waits. */
ISTI_API struct timespec isti_progress_deadline(void);

#endif
