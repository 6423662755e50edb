/* The view of a stack, from which kernels take runs of items:
 *
 *     IST_STACK(T)    a collection with T's ids, for ist_at and ist_slice, and a pointer to its `tally`
 *
 * The collection's `count` is the stack's capacity. The macros below evaluate each argument once. */
#ifndef ISTHMUS_PRELUDE_STACK_H
#define ISTHMUS_PRELUDE_STACK_H

#include <isthmus/prelude/appender.h>
#include <isthmus/prelude/id.h>

#define IST_STACK(T) ISTI_JOIN(ist_stack_of_, T)

/* Takes `length` adjacent items, which hold anything, and gives their range. If they do not all fit, the
 * range is empty and its `begin` is null, which ist_slice counts as out of bounds. */
#define ist_take(stack, length)                                                                              \
    ISTI_RANGE_IN(stack, isti_take(ISTI_ANY_APPENDER(stack), ISTI_INTEGER(length)))

/* The range of all that was taken. Nothing may take more meanwhile. */
#define ist_taken(stack) ISTI_RANGE_IN(stack, isti_taken(ISTI_ANY_APPENDER(stack)))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define ISTI_DECLARE_STACK(T)                                                                                \
    typedef struct IST_STACK(T) {                                                                            \
        ISTI_COLLECTION_MEMBERS(IST_POINTER(T), IST_SPAN(T), ISTI_ID_OF(T), ISTI_RANGE_OF(T))                \
        IST_GLOBAL ist_tally *tally;                                                                         \
    } IST_STACK(T);                                                                                          \
    ISTI_DESCRIBE_VIEW(IST_STACK(T), "stack", IST_TYPE_STACK, T, false)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The ids of every type of item have 32 bits, and so has a stack's capacity. */
typedef struct isti_any_range {
    int32_t begin, end;
} isti_any_range;

#define ISTI_RANGE_IN(stack, range) ISTI_RECAST(ISTI_TYPE_OF(*(stack).isti_range), isti_any_range, range)

IST_FN isti_any_range isti_take(isti_any_appender stack, uint64_t length) {
    isti_grant grant = isti_claim(stack.tally, stack.capacity, length);
    return ISTI_MAKE(isti_any_range, (int32_t)grant.first, (int32_t)(grant.first + grant.count));
}

IST_FN isti_any_range isti_taken(isti_any_appender stack) {
    return ISTI_MAKE(isti_any_range, 0, (int32_t)ist_tally_count(*stack.tally));
}

#endif
