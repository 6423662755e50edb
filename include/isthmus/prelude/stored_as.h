/* The checks behind IST_DESCRIBE. Nothing here is for users.
 *
 * A member is stored as T if it is a T, an integer or an enum of T's size and sign, or any pointer where T is
 * one. */
#ifndef ISTHMUS_PRELUDE_STORED_AS_H
#define ISTHMUS_PRELUDE_STORED_AS_H

#include <isthmus/prelude/language.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of declarators */
#ifdef __cplusplus
extern "C++" {
template <class A, class B> inline constexpr bool isti_is_same = false;
template <class A> inline constexpr bool isti_is_same<A, A> = true;

template <class T, bool is_enum = __is_enum(T)> struct isti_stored { using type = T; };
template <class T> struct isti_stored<T, true> : isti_stored<__underlying_type(T)> {};
template <class T> struct isti_stored<T *, false> { using type = const void *; };
template <> struct isti_stored<long long> : isti_stored<long> {};
template <> struct isti_stored<unsigned long long> : isti_stored<unsigned long> {};
}

#define ISTI_IS_STORED_AS(member, T)                                                                         \
    (isti_is_same<typename isti_stored<ISTI_TYPE_OF(member)>::type, typename isti_stored<T>::type>)
#define ISTI_HAS_SHAPE(member, brackets, first)                                                              \
    (isti_is_same<ISTI_TYPE_OF(member), ISTI_TYPE_OF(member first) brackets>)
#define ISTI_COPIES_AS_BYTES(T) __is_trivially_copyable(T)

#else

/* C takes an enum for its integer already. */
#define ISTI_IS_SAME(member, T) __builtin_types_compatible_p(__typeof__(member), T)
#define ISTI_IS_POINTER(value) (__builtin_classify_type(value) == __builtin_classify_type((void *)0))
#define ISTI_IS_STORED_AS(member, T)                                                                         \
    (ISTI_IS_SAME(member, T) | (ISTI_IS_SAME(member, long long) & ISTI_IS_SAME(T, long)) |                   \
     (ISTI_IS_SAME(member, unsigned long long) & ISTI_IS_SAME(T, unsigned long)) |                           \
     (ISTI_IS_POINTER(member) & (sizeof(__typeof__(member)[1]) == sizeof(T)) &                               \
      ISTI_IS_SAME(T, const void *)))
#define ISTI_HAS_SHAPE(member, brackets, first) ISTI_IS_SAME(member, __typeof__(member first) brackets)
#define ISTI_COPIES_AS_BYTES(T) 1

#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
