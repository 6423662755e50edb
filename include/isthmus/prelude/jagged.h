/* The views of a jagged vector:
 *
 *     IST_JAGGED(T), IST_CONST_JAGGED(T)    a struct of `data`, `offsets`, `tallies` and `row_count`
 *
 * Row r has the room from data + offsets[r] to data + offsets[r + 1]. It fills that, unless the rows are
 * resizable; only then is `tallies` not null. The macros below may evaluate a view more than once. */
#ifndef ISTHMUS_PRELUDE_JAGGED_H
#define ISTHMUS_PRELUDE_JAGGED_H

#include <isthmus/prelude/appender.h>

#define IST_JAGGED(T) ISTI_JOIN(ist_jagged_of_, T)
#define IST_CONST_JAGGED(T) ISTI_JOIN(ist_const_jagged_of_, T)

/* A row's items, as a span. Nothing may append to the row meanwhile. */
#define ist_row(jagged, row)                                                                                 \
    ISTI_SPAN_OF(jagged, isti_row(ISTI_ANY_JAGGED(jagged), sizeof *(jagged).data,                            \
                                  ISTI_INDEX(ISTI_INTEGER(row), (jagged).row_count)))

/* A resizable row, as an appender. Any other row counts as out of bounds. */
#define ist_row_appender(jagged, row)                                                                        \
    ISTI_RECAST(ISTI_TYPE_OF(*(jagged).isti_appender), isti_any_appender,                                    \
                isti_row_appender(ISTI_ANY_JAGGED(jagged), sizeof *(jagged).data,                            \
                                  ISTI_INDEX(ISTI_INTEGER(row), (jagged).tallies ? (jagged).row_count : 0)))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and qualifiers */

/* The pointers beside the count only carry types. */
#define ISTI_DECLARE_JAGGED_VIEW(view, qualifier, T, span, appender, is_read_only)                           \
    typedef struct view {                                                                                    \
        IST_GLOBAL qualifier T *data;                                                                        \
        IST_GLOBAL const int64_t *offsets;                                                                   \
        IST_GLOBAL qualifier ist_tally *tallies;                                                             \
        union {                                                                                              \
            uint64_t row_count;                                                                              \
            span *isti_span;                                                                                 \
            appender *isti_appender;                                                                         \
        };                                                                                                   \
    } view;                                                                                                  \
    ISTI_DESCRIBE_VIEW(view, "jagged vector", IST_TYPE_JAGGED, T, is_read_only)

/* NOLINTEND(bugprone-macro-parentheses) */

#define ISTI_DECLARE_JAGGED(T)                                                                               \
    ISTI_DECLARE_JAGGED_VIEW(IST_JAGGED(T), , T, IST_SPAN(T), IST_APPENDER(T), false)                        \
    ISTI_DECLARE_JAGGED_VIEW(IST_CONST_JAGGED(T), const, T, IST_CONST_SPAN(T), struct isti_read_only_row,    \
                             true)

struct isti_read_only_row;

/* The layout of every jagged view. */
typedef struct isti_any_jagged {
    IST_GLOBAL char *data;
    IST_GLOBAL const int64_t *offsets;
    IST_GLOBAL ist_tally *tallies;
    uint64_t row_count;
} isti_any_jagged;

#define ISTI_ANY_JAGGED(view) ISTI_RECAST(isti_any_jagged, ISTI_TYPE_OF(view), view)

IST_FN isti_any_span isti_row_room(isti_any_jagged jagged, size_t item_bytes, uint64_t row) {
    uint64_t first = (uint64_t)jagged.offsets[row], end = (uint64_t)jagged.offsets[row + 1];
    return ISTI_MAKE(isti_any_span, jagged.data + first * item_bytes, end - first);
}

IST_FN isti_any_span isti_row(isti_any_jagged jagged, size_t item_bytes, uint64_t row) {
    isti_any_span items = isti_row_room(jagged, item_bytes, row);
    if (jagged.tallies)
        items.count = ist_tally_count(jagged.tallies[row]);
    return items;
}

IST_FN isti_any_appender isti_row_appender(isti_any_jagged jagged, size_t item_bytes, uint64_t row) {
    isti_any_span room = isti_row_room(jagged, item_bytes, row);
    return ISTI_MAKE(isti_any_appender, room.data, room.count, jagged.tallies + row);
}

#endif
