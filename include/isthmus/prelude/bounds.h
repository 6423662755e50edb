/* Bounds checks. Like assert(), they are on unless NDEBUG is defined; IST_CHECK_BOUNDS, set to 0 or 1,
 * overrides that. On the host a failed check prints its place and aborts. On a GPU it prints its place, and
 * the next wait fails. OpenCL C has none. */
#ifndef ISTHMUS_PRELUDE_BOUNDS_H
#define ISTHMUS_PRELUDE_BOUNDS_H

#include <isthmus/prelude/language.h>

#ifndef IST_CHECK_BOUNDS
#ifdef NDEBUG
#define IST_CHECK_BOUNDS 0
#else
#define IST_CHECK_BOUNDS 1
#endif
#endif

/* ISTI_INDEX gives `index`, which must be below `count`. ISTI_FIRST gives `first`, where `length` items from
 * there on must be. A negative number counts as a huge one. */
#if IST_CHECK_BOUNDS && !defined(__OPENCL_C_VERSION__)

#ifndef __CUDA_ARCH__
#include <stdio.h>
#include <stdlib.h>
#elif !defined(__CUDACC_RTC__)
extern "C" __attribute__((device)) void __assertfail(const char *, const char *, unsigned, const char *,
                                                     size_t);
#endif

IST_FN uint64_t isti_check_bounds(uint64_t first, uint64_t length, uint64_t count, const char *file,
                                  unsigned line) {
    if (__builtin_expect(first <= count && length <= count - first, 1))
        return first;
#ifdef __CUDA_ARCH__
    __assertfail("the index is within bounds", file, line, "", 1);
    return 0;
#else
    fprintf(stderr, "%s:%u: out of bounds: %lld items from index %lld, of %llu\n", file, line,
            (long long)length, (long long)first, (unsigned long long)count);
    abort();
#endif
}

#define ISTI_FIRST(first, length, count)                                                                     \
    isti_check_bounds((uint64_t)(first), (uint64_t)(length), (uint64_t)(count), __FILE__, __LINE__)
#else
#define ISTI_FIRST(first, length, count) (ISTI_COMPILES((count) + 0), (first))
#endif

#define ISTI_INDEX(index, count) ISTI_FIRST(index, 1, count)

/* The length of an array, and one of its elements as an lvalue. */
#define ist_length(array) (sizeof(array) / sizeof((array)[0]))
#define ist_element(array, index) ((array)[ISTI_INDEX(ISTI_INTEGER(index), ist_length(array))])

#endif
