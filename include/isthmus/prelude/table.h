/* A table that has more than the columns of a record, which columns.h gives.
 *
 *     IST_TABLE(event, hit, IST_VALUE(double, total), IST_JAGGED_COLUMN(int32_t, cells));
 *
 * declares `event_view` and its read-only twin `event_const_view`. Each is a struct of `columns`, which are
 * those of the record `hit`, and of 1 to 64 members:
 *
 *     IST_VALUE(T, name)            a pointer to one T for the whole table
 *     IST_JAGGED_COLUMN(T, name)    an IST_JAGGED(T) with a row for each of the table's */
#ifndef ISTHMUS_PRELUDE_TABLE_H
#define ISTHMUS_PRELUDE_TABLE_H

#include <isthmus/prelude/params.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
/* clang-format off */

#define IST_TABLE(name, row, ...)                                                                            \
    ISTI_LIMIT_FIELDS(name, __VA_ARGS__);                                                                    \
    ISTI_TABLE_VIEW(name##_view, IST_, row, false, __VA_ARGS__)                                              \
    ISTI_TABLE_VIEW(name##_const_view, IST_CONST_, row, true, __VA_ARGS__)                                   \
    ISTI_END_DECLARATION

#define IST_JAGGED_COLUMN(T, name) (T, name, ~)

/* `prefix` begins the names of the views that it holds. The descriptor has the record as its item, and the
 * members as its fields. */
#define ISTI_TABLE_VIEW(view, prefix, row, is_read_only, ...)                                                \
    typedef struct view {                                                                                    \
        prefix##COLUMNS(row) columns;                                                                        \
        ISTI_EACH(ISTI_TABLE_STEP, (ISTI_TABLE_MEMBER_, prefix), __VA_ARGS__)                                \
    } view;                                                                                                  \
    ISTI_DESCRIBE_STRUCT(view, view, IST_TYPE_TABLE, IST_TYPE(row), IST_TYPE(row##_id), is_read_only,        \
                         ISTI_EACH(ISTI_TABLE_STEP, (ISTI_TABLE_FIELD_, view), __VA_ARGS__))                 \
    ISTI_SEND_BY_REF(view)

/* Tuples are told apart by their length, as in params. An array's lengths in place of the tildes do not
 * compile. */
#define ISTI_TABLE_STEP(step, context, ...) ISTI_BY_COUNT(step, __VA_ARGS__)(context, __VA_ARGS__)
#define ISTI_NO_COLUMN(condition, name)                                                                      \
    ISTI_ASSERT(condition, #name " is a column, and belongs in the record");

#define ISTI_TABLE_MEMBER_2(prefix, T, name) ISTI_NO_COLUMN(0, name)
#define ISTI_TABLE_MEMBER_3(prefix, T, name, a) ISTI_NO_COLUMN(a 0 != 0, name) prefix##JAGGED(T) name;
#define ISTI_TABLE_MEMBER_4(prefix, T, name, a, b) ISTI_NO_COLUMN(a b 0 == 0, name) prefix##POINTER(T) name;

#define ISTI_TABLE_FIELD_2(view, T, name)
#define ISTI_TABLE_FIELD_3(view, T, name, ...) ISTI_FIELD(view, T, name, IST_FIELD_JAGGED, ISTI_NULL, 0, 0)
#define ISTI_TABLE_FIELD_4(view, T, name, ...) ISTI_FIELD(view, T, name, IST_FIELD_VALUE, ISTI_NULL, 0, 0)

/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
