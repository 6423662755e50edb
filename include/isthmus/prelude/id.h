/* Typed ids, ranges of them, and the collections that they select from.
 *
 * An id is a struct of one `index`, which is -1 for null. A range is a struct of two ids, `begin` and `end`,
 * and leaves out `end`. Each kind of id is a type of its own, so mixing two does not compile. record.h
 * declares them. The macros below evaluate an id, a range or an integer once, and may evaluate a collection
 * again. */
#ifndef ISTHMUS_PRELUDE_ID_H
#define ISTHMUS_PRELUDE_ID_H

#include <isthmus/prelude/span.h>

/* The id of type `id_type` with an integer's value, or null if the integer is negative or does not fit. */
#define ist_id_cast(id_type, integer) ISTI_JOIN(isti_cast_to_, id_type)(ISTI_INTEGER(integer))

#define ist_null(id_type) ISTI_MAKE(id_type, -1)
#define ist_is_null(id) ((id).index < 0)

/* Whether two ids of one type are equal. */
#define ist_same(a, b) (ISTI_SAME_ID(a, b), (a).index == (b).index)

#define ist_range_count(range) ((ISTI_INDEX_TYPE(range))ISTI_RUN_OF(range).length)

#define ist_range_has(range, id)                                                                             \
    (ISTI_SAME_ID((range).begin, id), isti_run_has(ISTI_RUN_OF(range), (id).index))

/* The id that lies `offset` places into a range. */
#define ist_range_at(range, offset)                                                                          \
    ISTI_MAKE(                                                                                               \
        ISTI_TYPE_OF((range).begin),                                                                         \
        (ISTI_INDEX_TYPE(range))ISTI_WITHIN(ISTI_RUN(ISTI_INTEGER(offset), 1), ISTI_RUN_OF(range)).first)

/* Begins a loop in which `id` takes each value of a range. The outer loop runs once, to hold the range. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `id` is a name */
#define IST_FOR_EACH(id_type, id, range)                                                                     \
    for (ISTI_TYPE_OF(range) isti_range_##id = (range), *isti_once_##id = &isti_range_##id; isti_once_##id;  \
         isti_once_##id = ISTI_NULL)                                                                         \
        for (id_type id = isti_range_##id.begin; id.index < isti_range_##id.end.index; id.index++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A collection is a span that ids select from, such as a member of params or a column of state. */

/* An item, as an lvalue. */
#define ist_at(collection, id)                                                                               \
    ((collection)                                                                                            \
         .data[(ISTI_COMPILES(*(collection).isti_id = (id)), ISTI_INDEX((id).index, (collection).count))])

/* Its value, through the read-only cache. The collection is read-only. */
#define ist_load(collection, id) ISTI_LOAD(ist_at(collection, id))

/* The items of a range, as a span. */
#define ist_slice(collection, range)                                                                         \
    (ISTI_COMPILES(*(collection).isti_range = (range)),                                                      \
     ISTI_PART(ISTI_TYPE_OF(*(collection).isti_span), collection, ISTI_RUN_OF(range)))

/* The range of all of a collection's ids. */
#define ist_ids(collection)                                                                                  \
    ISTI_MAKE(ISTI_TYPE_OF(*(collection).isti_range), {0},                                                   \
              {(ISTI_TYPE_OF((collection).isti_id->index))(collection).count})

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */

/* A collection's members, which are laid out as a span's. The pointers only carry types. */
#define ISTI_COLLECTION_MEMBERS(pointer, span, id, range)                                                    \
    pointer data;                                                                                            \
    union {                                                                                                  \
        uint64_t count;                                                                                      \
        id *isti_id;                                                                                         \
        range *isti_range;                                                                                   \
        span *isti_span;                                                                                     \
    };

/* Declares `name`_id and `name`_range, but no views of them. */
#define ISTI_DECLARE_ID(name, integer, scalar, most)                                                         \
    typedef struct name##_id {                                                                               \
        integer index;                                                                                       \
    } name##_id;                                                                                             \
    typedef struct name##_range {                                                                            \
        name##_id begin, end;                                                                                \
    } name##_range;                                                                                          \
    IST_FN name##_id isti_cast_to_##name##_id(uint64_t value) {                                              \
        return ISTI_MAKE(name##_id, value <= (uint64_t)(most) ? (integer)value : -1);                        \
    }                                                                                                        \
    ISTI_DESCRIBE_LEAF(name##_id, #name "_id", IST_TYPE_ID, scalar, ISTI_NULL, ISTI_NULL, false)             \
    ISTI_DESCRIBE_LEAF(name##_range, #name "_range", IST_TYPE_RANGE, ISTI_NO_SCALAR, ISTI_NULL,              \
                       IST_TYPE(name##_id), false)

/* NOLINTEND(bugprone-macro-parentheses) */

/* An assignment, unlike a comparison, makes the compiler name both types. */
#define ISTI_SAME_ID(a, b) ISTI_COMPILES(*(ISTI_TYPE_OF(a) *)8 = (b))

#define ISTI_INDEX_TYPE(range) ISTI_TYPE_OF((range).begin.index)

/* A range of either width, as a run. */
#ifdef __cplusplus
extern "C++" {
template <class Range> IST_FN isti_run isti_run_of(Range range) {
    return ISTI_RUN(range.begin.index, range.end.index - range.begin.index);
}
}
#define ISTI_RUN_OF(range) isti_run_of(range)
#else
IST_FN isti_run isti_run_of(const void *range, size_t index_bytes) {
    int32_t narrow[2] = {0, 0};
    int64_t wide[2] = {0, 0};
    isti_copy_bytes(index_bytes == sizeof *narrow ? (void *)narrow : wide, range, 2 * index_bytes);
    return ISTI_RUN(narrow[0] + wide[0], (narrow[1] + wide[1]) - (narrow[0] + wide[0]));
}
#define ISTI_RUN_OF(range) isti_run_of(ISTI_HOLD(ISTI_TYPE_OF(range), range), sizeof((range).begin.index))
#endif

IST_FN bool isti_run_has(isti_run run, int64_t index) {
    return (int64_t)run.first <= index && index < (int64_t)(run.first + run.length);
}

#endif
