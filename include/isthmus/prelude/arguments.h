/* A kernel's arguments, declared once for the host that sends them and the kernel that receives them. */
#ifndef ISTHMUS_PRELUDE_ARGUMENTS_H
#define ISTHMUS_PRELUDE_ARGUMENTS_H

#include <isthmus/prelude/record.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */

/* Fields are written as a record's, and may also be views:
 *
 *     IST_ARGUMENTS(saxpy_arguments, (float, a), (IST_CONST_SPAN(float), x), (IST_SPAN(float), y));
 *
 * In the struct `name`, which the host fills in, a view's field is an ist_ref. So host code cannot index it,
 * and the launch can check what it refers to. The kernel receives the view. */
#define IST_ARGUMENTS(name, ...)                                                                             \
    ISTI_LIMIT_FIELDS(name, __VA_ARGS__);                                                                    \
    ISTI_ON_HOST(typedef struct name{ISTI_EACH_FIELD(ISTI_SENT_MEMBER, name, __VA_ARGS__)} name;)            \
    typedef struct IST_RECEIVED(name) {                                                                      \
        ISTI_EACH_FIELD(ISTI_MEMBER, name, __VA_ARGS__)                                                      \
    } IST_RECEIVED(name);                                                                                    \
    ISTI_DESCRIBE_STRUCT(name, IST_RECEIVED(name), IST_TYPE_ARGUMENTS, ISTI_NULL, ISTI_NULL, false,          \
                         ISTI_EACH_FIELD(ISTI_ARGUMENT_FIELD, name, __VA_ARGS__))                            \
    ISTI_END_DECLARATION

/* Lets a struct that exists serve as arguments. It reaches the kernel as it is, pointers included, and a
 * launch checks only its name, size and alignment. */
#define IST_PLAIN_ARGUMENTS(name)                                                                            \
    ISTI_DESCRIBE_LEAF(name, #name, IST_TYPE_OPAQUE, ISTI_NO_SCALAR, ISTI_NULL, ISTI_NULL, false)            \
    typedef name IST_RECEIVED(name)

/* The struct that a kernel receives for the arguments `name`. */
#define IST_RECEIVED(name) ISTI_JOIN(ist_received_, name)

#define ISTI_SENT_MEMBER(owner, T, field, brackets, ...) ISTI_SENT(T) field brackets;
#define ISTI_ARGUMENT_FIELD(owner, T, field, brackets, first, ...)                                           \
    ISTI_FIELD(IST_RECEIVED(owner), T, field, IST_FIELD_VALUE, ISTI_NULL, offsetof(owner, field), __VA_ARGS__)

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
