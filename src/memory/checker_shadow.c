#include "memory/checker_shadow.h"

#include "memory/checker_valgrind.h"

/* Weak, so that they are found whenever the program has the sanitizer, however the library was built. */
#define IF_LINKED __attribute__((weak, visibility("default")))
IF_LINKED void __asan_poison_memory_region(const volatile void *start, size_t bytes);
IF_LINKED void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);

/* Valgrind's profilers do not answer, and so measure the usual layout. */
bool isti_shadow_is_present(void) {
    char probe = 0;
    return __asan_poison_memory_region ||
           isti_memcheck(ISTI_MEMCHECK_ALLOW_DEFINED, &probe, sizeof probe) != 0;
}

void isti_shadow_forbid(void *start, size_t bytes) {
    if (__asan_poison_memory_region)
        __asan_poison_memory_region(start, bytes);
    isti_memcheck(ISTI_MEMCHECK_FORBID, start, bytes);
}

static void allow(isti_memcheck_request request, void *start, size_t bytes) {
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(start, bytes);
    isti_memcheck(request, start, bytes);
}

void isti_shadow_allow(void *start, size_t bytes) {
    allow(ISTI_MEMCHECK_ALLOW_DEFINED, start, bytes);
}

void isti_shadow_allow_unwritten(void *start, size_t bytes) {
    allow(ISTI_MEMCHECK_ALLOW_UNDEFINED, start, bytes);
}
