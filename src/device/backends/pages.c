#include "device/backends/pages.h"

#include "base/checked.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

ist_status isti_pages_reserve(size_t bytes, size_t alignment, char **out) {
    size_t padded = 0;
    char *start = MAP_FAILED;
    if (isti_add(bytes, alignment, &padded))
        start = mmap(NULL, padded, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return ist_fail(IST_OUT_OF_MEMORY, "the system has no such run of addresses left");
    size_t before = isti_align_up((uintptr_t)start, alignment) - (uintptr_t)start;
    if (before != 0)
        munmap(start, before);
    munmap(start + before + bytes, alignment - before);
    *out = start + before;
    return IST_OK;
}

ist_status isti_pages_open(char *start, size_t bytes, bool huge_pages) {
    if (huge_pages)
        madvise(start, bytes, MADV_HUGEPAGE);
    if (mprotect(start, bytes, PROT_READ | PROT_WRITE) != 0)
        return ist_fail(IST_OUT_OF_MEMORY, "the system refuses: %s", strerror(errno));
    return IST_OK;
}

/* Only a new mapping also returns the pages' share of the system's commit limit. It can fail at the limit on
 * the number of mappings. */
void isti_pages_discard(char *start, size_t bytes) {
    if (mmap(start, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
        madvise(start, bytes, MADV_DONTNEED);
}
