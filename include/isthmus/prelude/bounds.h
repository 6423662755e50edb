/* Bounds checks. Like assert(), they are on unless NDEBUG is defined; IST_CHECK_BOUNDS, set to 0 or 1,
 * overrides that. On the host a failed check prints its place and aborts. On cuda it prints its place, and
 * the next wait fails. hip and opencl have none. */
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

/* `length` indices from `first` on. A negative number counts as a huge one. */
typedef struct isti_run {
    uint64_t first, length;
} isti_run;

#define ISTI_RUN(first, length) ISTI_MAKE(isti_run, (uint64_t)(first), (uint64_t)(length))

IST_FN isti_run isti_within(isti_run part, isti_run whole) {
    return ISTI_MAKE(isti_run, whole.first + part.first, part.length);
}

/* ISTI_INDEX gives `index`, which must be below `count`. ISTI_WITHIN gives a part of the run `whole`, from
 * whose start `part` counts, and which it must not pass. */
#if IST_CHECK_BOUNDS && !defined(ISTI_IN_DRIVER)

#ifndef __CUDA_ARCH__
#include <stdio.h>
#include <stdlib.h>
#elif !defined(__CUDACC_RTC__)
extern "C" __attribute__((device)) void __assertfail(const char *, const char *, unsigned, const char *,
                                                     size_t);
#endif

IST_FN isti_run isti_check_bounds(isti_run part, isti_run whole, const char *file, unsigned line) {
    if (__builtin_expect(part.first <= whole.length && part.length <= whole.length - part.first, 1))
        return isti_within(part, whole);
#ifdef __CUDA_ARCH__
    __assertfail("the index is within bounds", file, line, "", 1);
    return part;
#else
    fprintf(stderr, "%s:%u: out of bounds: index %lld, length %lld, among %lld items\n", file, line,
            (long long)part.first, (long long)part.length, (long long)whole.length);
    abort();
#endif
}

#define ISTI_WITHIN(part, whole) isti_check_bounds(part, whole, __FILE__, __LINE__)
#define ISTI_INDEX(index, count) (ISTI_WITHIN(ISTI_RUN(index, 1), ISTI_RUN(0, count)).first)
#else
#define ISTI_WITHIN(part, whole) isti_within(part, whole)
#define ISTI_INDEX(index, count) (ISTI_COMPILES(ISTI_RUN(0, count)), (index))
#endif

/* The length of an array, and one of its elements as an lvalue. */
#define ist_length(array) (sizeof(array) / sizeof((array)[0]))
#define ist_element(array, index) ((array)[ISTI_INDEX(ISTI_INTEGER(index), ist_length(array))])

#endif
