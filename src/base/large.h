/* Host arrays so large that faulting in their pages would take as long as filling them. */
#ifndef ISTI_BASE_LARGE_H
#define ISTI_BASE_LARGE_H

#include "base/progress.h"

/* Makes the pages of an array present, as huge ones where the system allows, on up to
 * isti_thread_count(threads) threads. It leaves the contents unspecified. A refusal only ends it early. */
ISTI_API void isti_fault_in(void *array, size_t bytes, uint32_t threads, isti_progress *progress);

/* isti_new, but the memory is not zeroed. It is aligned to a cache line, and faulted in. */
ISTI_API void *isti_new_large(size_t count, size_t item_bytes, const char *what, uint32_t threads,
                              isti_progress *progress);

#endif
