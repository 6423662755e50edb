/* What C, C++ and OpenCL C spell differently, for the prelude's macros. Nothing here is for users. */
#ifndef ISTHMUS_PRELUDE_LANGUAGE_H
#define ISTHMUS_PRELUDE_LANGUAGE_H

#include <isthmus/prelude/target.h>

/* ISTI_TYPE_OF is an expression's type without qualifiers, and ISTI_MAKE a value of a struct. */
#ifdef __cplusplus
extern "C++" {
template <class T> struct isti_plain { using type = T; };
template <class T> struct isti_plain<T &> : isti_plain<T> {};
template <class T> struct isti_plain<const T> : isti_plain<T> {};
}
#define ISTI_ASSERT static_assert
#define ISTI_NULL nullptr
#define ISTI_TYPE_OF(...) typename isti_plain<decltype(__VA_ARGS__)>::type
#define ISTI_MAKE(T, ...) (T{__VA_ARGS__})
#else
#define ISTI_ASSERT _Static_assert
#define ISTI_NULL NULL
#define ISTI_TYPE_OF(...) __typeof__((void)0, (__VA_ARGS__))
#define ISTI_MAKE(T, ...) ((T){__VA_ARGS__})
#endif

/* clang-format off */
#ifdef __cplusplus
#define ISTI_ZEROS {}
#else
#define ISTI_ZEROS {0}
#endif
/* clang-format on */

/* ISTI_RECAST gives a struct as a T of the same layout, so that one function serves views of every type. */
#ifdef __cplusplus
extern "C++" {
template <class T, class From> IST_FN T isti_recast(From from) {
    static_assert(sizeof(T) == sizeof(From), "the layouts differ");
    T value;
    __builtin_memcpy(&value, &from, sizeof value);
    return value;
}
}
#define ISTI_RECAST(T, From, ...) (isti_recast<T, From>(__VA_ARGS__))
#else

/* ISTI_HOLD is the address of a copy of a value. A union would recast one too, but clang takes a compound
 * literal in the type of a member to lie outside the function. */
#define ISTI_RECAST(T, From, ...)                                                                            \
    (*(T *)isti_copy_bytes(ISTI_HOLD(T, 0), ISTI_HOLD(From, __VA_ARGS__),                                    \
                           sizeof(char[sizeof(T) == sizeof(From) ? (int)sizeof(T) : -1])))

#ifdef __OPENCL_C_VERSION__
#define ISTI_HOLD(T, ...) ((__private T[1]){__VA_ARGS__})
IST_FN void *isti_copy_bytes(void *to, const void *from, size_t bytes) {
    for (size_t k = 0; k < bytes; k++)
        ((char *)to)[k] = ((const char *)from)[k];
    return to;
}
#else
#define ISTI_HOLD(T, ...) ((T[1]){__VA_ARGS__})
#define isti_copy_bytes __builtin_memcpy
#endif

#endif

/* Has the compiler check an expression that is never evaluated. */
#define ISTI_COMPILES(...) (void)sizeof(__VA_ARGS__)

/* Any integer, widened. A fraction, a pointer or an id does not compile. */
#define ISTI_INTEGER(value) ((uint64_t)((value) | 0))

#endif
