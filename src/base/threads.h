/* The process's worker threads. They start on first use, are shared by all callers, and start afresh in a
 * forked child. Work runs in the default floating-point mode, on the calling thread too. */
#ifndef ISTI_BASE_THREADS_H
#define ISTI_BASE_THREADS_H

#include "base/progress.h"

#define ISTI_MAX_THREADS 1024

/* `requested`, at most ISTI_MAX_THREADS; or for 0 the processors that the affinity mask and the control
 * group's quota allow. */
ISTI_API uint32_t isti_thread_count(uint32_t requested);

typedef void isti_worker_function(void *context, uint32_t worker);

/* Calls `work` once for each worker below `workers`, and returns when all have finished. Worker 0 runs on the
 * calling thread. Others run beside it where threads are free and after it where not, so none may wait for
 * another to start. Calls may nest. */
ISTI_API void isti_run_workers(uint32_t workers, isti_worker_function *work, void *context);

typedef void isti_range_function(void *context, uint64_t begin, uint64_t end);

/* Covers 0 to `count` - 1 with ranges of at most `grain` items, on up to isti_thread_count(threads) threads.
 */
ISTI_API void isti_parallel_for(uint64_t count, uint64_t grain, uint32_t threads, isti_range_function *work,
                                void *context);

/* isti_run_workers, but the calling thread goes on reporting while it waits for the others. */
ISTI_API void isti_run_watched_workers(uint32_t workers, isti_worker_function *work, void *context,
                                       isti_progress *progress);

/* isti_parallel_for, but it adds each range to the progress, and begins none after a refusal. If the progress
 * is watched, ranges begin with one item and grow only as long as they take a few milliseconds. */
ISTI_API ist_status isti_watched_for(uint64_t count, uint64_t grain, uint32_t threads,
                                     isti_range_function *work, void *context, isti_progress *progress);

/* isti_parallel_for, but it reports before each range, and begins none after a refusal. It adds nothing. */
ISTI_API ist_status isti_cancellable_for(uint64_t count, uint64_t grain, uint32_t threads,
                                         isti_range_function *work, void *context, isti_progress *progress);

/* Starts a detached thread, which gets none of the process's signals. `run` is given null. */
bool isti_start_thread(void *(*run)(void *));

#endif
