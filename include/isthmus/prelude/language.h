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
#define ISTI_TYPE_OF(...) typename isti_plain<decltype(__VA_ARGS__)>::type
#define ISTI_MAKE(T, ...) (T{__VA_ARGS__})
#else
#define ISTI_ASSERT _Static_assert
#define ISTI_TYPE_OF(...) __typeof__((void)0, (__VA_ARGS__))
#define ISTI_MAKE(T, ...) ((T){__VA_ARGS__})
#endif

/* A struct as a T, which has its layout. A typed view so passes to and from a function that serves all types.
 */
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
#define ISTI_RECAST(T, From, ...)                                                                            \
    (((union {                                                                                               \
         From from;                                                                                          \
         T to;                                                                                               \
     }){__VA_ARGS__})                                                                                        \
         .to)
#endif

/* Has the compiler check an expression that is never evaluated. */
#define ISTI_COMPILES(...) (void)sizeof(__VA_ARGS__)

/* Any integer, widened. A fraction, a pointer or an id does not compile. */
#define ISTI_INTEGER(value) ((uint64_t) ~~(value))

#endif
