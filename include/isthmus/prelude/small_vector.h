/* A vector of a few items, which one thread owns. */
#ifndef ISTHMUS_PRELUDE_SMALL_VECTOR_H
#define ISTHMUS_PRELUDE_SMALL_VECTOR_H

#include <isthmus/prelude/record.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */

/* A record of an array `data` and its `count`, so ist_item reads it. `integer`, the count's type, must leave
 * no padding: the unsigned one that is as wide as T's alignment does not.
 *
 *     name_empty()                gives one with no items
 *     name_push(&vector, value)   gives false if it is full
 *     name_pop(&vector)           removes the last item, which must be there, and gives it
 *
 * In OpenCL C the last two take only a local variable. */
#define IST_SMALL_VECTOR(name, T, capacity, integer)                                                         \
    IST_RECORD(name, (T, data, capacity), (integer, count));                                                 \
    IST_FN name name##_empty(void) {                                                                         \
        name isti_vector = ISTI_ZEROS;                                                                       \
        return isti_vector;                                                                                  \
    }                                                                                                        \
    IST_FN bool name##_push(name *isti_vector, T isti_value) {                                               \
        if ((uint64_t)isti_vector->count >= (capacity))                                                      \
            return false;                                                                                    \
        isti_vector->data[isti_vector->count++] = isti_value;                                                \
        return true;                                                                                         \
    }                                                                                                        \
    IST_FN T name##_pop(name *isti_vector) {                                                                 \
        T isti_last = ist_item(*isti_vector, isti_vector->count - 1);                                        \
        isti_vector->count--;                                                                                \
        return isti_last;                                                                                    \
    }                                                                                                        \
    ISTI_ASSERT((integer)(capacity) == (capacity), #name "'s count cannot reach its capacity")

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
