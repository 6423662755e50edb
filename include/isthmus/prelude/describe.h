/* How a declaration leaves a descriptor behind. A type is one token, and its descriptor's name is pasted from
 * it. Descriptors are for the host, and an optimizing compiler drops those that no code uses. */
#ifndef ISTHMUS_PRELUDE_DESCRIBE_H
#define ISTHMUS_PRELUDE_DESCRIBE_H

#include <isthmus/prelude/each.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */

#ifdef ISTI_IN_DRIVER
#define ISTI_ON_HOST(...)
#else
#include <isthmus/descriptor.h>
#define ISTI_ON_HOST(...) __VA_ARGS__
#endif

/* The descriptor of a number, or of a type that a macro of the prelude declared: a `const ist_type *`. */
#define IST_TYPE(T) (&ISTI_JOIN(isti_type_, T))

/* Two arguments of a call: the descriptor of T, and a pointer that must point to T. */
#define IST_TYPED(T, ...) IST_TYPE(T), (ISTI_COMPILES(((__VA_ARGS__) - (T const *)8) != 0), (__VA_ARGS__))

#define ISTI_DESCRIPTOR static const __attribute__((unused))

/* Lets isthmus::type_of find a descriptor by its type. Compilation at run time has its own way. */
#if !defined(ISTI_BIND_DESCRIPTOR) && defined(__cplusplus) && !defined(ISTI_IN_DRIVER)
extern "C++" template <class T> struct isti_tag {};
#define ISTI_BIND_DESCRIPTOR(T, layout, descriptor)                                                          \
    extern "C++" {                                                                                           \
    static inline __attribute__((unused)) const ist_type *isti_type_of(isti_tag<T>) {                        \
        return &descriptor;                                                                                  \
    }                                                                                                        \
    }
#elif !defined(ISTI_BIND_DESCRIPTOR)
#define ISTI_BIND_DESCRIPTOR(T, layout, descriptor)
#endif

#define ISTI_NO_SCALAR ((ist_scalar)0)

/* clang-format off */

/* Describes T, which has no fields. */
#define ISTI_DESCRIBE_LEAF(T, name, kind, scalar, item, index, is_read_only)                                 \
    ISTI_ON_HOST(                                                                                            \
        static const ist_type *ISTI_JOIN(isti_interned_, T);                                                 \
        ISTI_DESCRIPTOR ist_type ISTI_JOIN(isti_type_, T) = {                                                \
            name, kind, scalar, sizeof(T[1]), __alignof__(T), item, index, ISTI_NULL, 0, is_read_only,       \
            &ISTI_JOIN(isti_interned_, T), {0}};                                                             \
        ISTI_BIND_DESCRIPTOR(T, T, ISTI_JOIN(isti_type_, T)))

/* Describes the struct `layout` under the token T. The remaining arguments are ISTI_FIELDs. */
#define ISTI_DESCRIBE_STRUCT(T, layout, kind, item, index, is_read_only, ...)                                \
    ISTI_ON_HOST(                                                                                            \
        ISTI_DESCRIPTOR ist_field isti_fields_##T[] = {__VA_ARGS__};                                         \
        static const ist_type *isti_interned_##T;                                                            \
        ISTI_DESCRIPTOR ist_type isti_type_##T = {                                                           \
            #T, kind, ISTI_NO_SCALAR, sizeof(layout), __alignof__(layout), item, index, isti_fields_##T,     \
            sizeof isti_fields_##T / sizeof(ist_field), is_read_only, &isti_interned_##T, {0}};              \
        ISTI_BIND_DESCRIPTOR(T, layout, isti_type_##T))

/* The remaining arguments are the shape. */
#define ISTI_FIELD(layout, T, field, role, index, sent_offset, ...)                                          \
    {#field, IST_TYPE(T), offsetof(layout, field), {__VA_ARGS__}, role, index, sent_offset, {0}},

/* clang-format on */

/* What the host puts in a launch's arguments for a T: the value itself, or a reference for a view. */
#define ISTI_SENT(T) ISTI_JOIN(isti_sent_, T)
#define ISTI_SEND_BY_VALUE(T) ISTI_ON_HOST(typedef T ISTI_SENT(T);)
#define ISTI_SEND_BY_REF(T) ISTI_ON_HOST(typedef ist_ref ISTI_SENT(T);)

/* Completes the declaration of a view of items of type T. */
#define ISTI_DESCRIBE_VIEW(view, name, kind, T, is_read_only)                                                \
    ISTI_DESCRIBE_LEAF(view, name, kind, ISTI_NO_SCALAR, IST_TYPE(T), ISTI_NULL, is_read_only)               \
    ISTI_SEND_BY_REF(view)

/* Ends a declaring macro, so that it takes a semicolon. */
#define ISTI_END_DECLARATION ISTI_ASSERT(1, "")

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
