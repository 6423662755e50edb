#include "base/large.h"

#include "base/checked.h"
#include "base/threads.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CACHE_LINE = 64,
    HUGE_PAGE = 2 << 20
};

/* Each huge page goes to one thread: two that faulted on it at once would both clear one. */
static void fault_in_huge_pages(void *first, uint64_t begin, uint64_t end) {
    char *start = (char *)first + begin * HUGE_PAGE;
    size_t bytes = (end - begin) * HUGE_PAGE;
#ifdef MADV_POPULATE_WRITE
    if (madvise(start, bytes, MADV_POPULATE_WRITE) == 0)
        return;
#endif
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t offset = 0; offset < bytes; offset += page)
        start[offset] = 0;
}

void isti_fault_in(void *array, size_t bytes, uint32_t threads, isti_progress *progress) {
    size_t skipped = isti_padding((uintptr_t)array, HUGE_PAGE);
    if (bytes < skipped + HUGE_PAGE)
        return;
    char *first = (char *)array + skipped;
    size_t pages = (bytes - skipped) / HUGE_PAGE;
    madvise(first, pages * HUGE_PAGE, MADV_HUGEPAGE);
    (void)isti_cancellable_for(pages, 1, threads, fault_in_huge_pages, first, progress);
}

void *isti_new_large(size_t count, size_t item_bytes, const char *what, uint32_t threads,
                     isti_progress *progress) {
    size_t bytes = 0;
    void *memory = NULL;
    if (!isti_multiply(count, item_bytes, &bytes) || bytes > PTRDIFF_MAX ||
        posix_memalign(&memory, CACHE_LINE, isti_max(bytes, 1)) != 0) {
        ist_fail(IST_OUT_OF_MEMORY, "no host memory for %s: %zu times %zu bytes", what, count, item_bytes);
        return NULL;
    }
    isti_fault_in(memory, bytes, threads, progress);
    return memory;
}
