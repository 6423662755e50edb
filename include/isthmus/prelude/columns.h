/* Views of a table's rows, which every record T has. They hold a collection for each field, under its name,
 * and T's ids select from them:
 *
 *     IST_COLUMNS(T)          ist_at(hits.energy, id) = 0
 *     IST_CONST_COLUMNS(T)    its read-only twin
 *     IST_TABLE_APPENDER(T)   a struct of `columns`, a pointer to a `tally`, and the `capacity`
 *
 * An item of an array's column is the whole array: ist_at(hits.position, id)[2]. The macros below evaluate
 * each argument once, and those that only read take either twin. */
#ifndef ISTHMUS_PRELUDE_COLUMNS_H
#define ISTHMUS_PRELUDE_COLUMNS_H

#include <isthmus/prelude/column.h>
#include <isthmus/prelude/item.h>

#define IST_COLUMNS(T) ISTI_JOIN(ist_columns_of_, T)
#define IST_CONST_COLUMNS(T) ISTI_JOIN(ist_const_columns_of_, T)
#define IST_TABLE_APPENDER(T) ISTI_JOIN(ist_table_appender_of_, T)

/* A whole row, as a T. Columns whose values go unused are not read. */
#define ist_get_row(T, columns, id) ISTI_JOIN(isti_get_row_of_, T)(ist_const_columns(T, columns), id)

/* Overwrites a whole row with a T. */
#define ist_set_row(T, columns, id, ...) ISTI_JOIN(isti_set_row_of_, T)(columns, id, __VA_ARGS__)

/* Appends a T, and gives its id, or null if it did not fit. Appends are atomic, and their order differs from
 * run to run. */
#define ist_append_row(T, appender, ...) ISTI_JOIN(isti_append_row_of_, T)(appender, __VA_ARGS__)

/* Appends `length` adjacent rows, all of which the caller must write through the appender's `columns`, and
 * gives their range. If they do not all fit, the range is empty and its `begin` is null. */
#define ist_append_rows(T, appender, length)                                                                 \
    ISTI_RECAST(ISTI_RANGE_OF(T), isti_any_range,                                                            \
                isti_take(ISTI_JOIN(isti_room_in_, T)(appender), ISTI_INTEGER(length)))

/* The range of all rows so far. Nothing may append meanwhile. */
#define ist_appended_rows(T, appender)                                                                       \
    ISTI_RECAST(ISTI_RANGE_OF(T), isti_any_range, isti_taken(ISTI_JOIN(isti_room_in_, T)(appender)))

/* The read-only twin. */
#define ist_const_columns(T, columns)                                                                        \
    (ISTI_COMPILES(ISTI_ONE_OF(IST_COLUMNS(T), IST_CONST_COLUMNS(T), columns)),                              \
     ISTI_RECAST(IST_CONST_COLUMNS(T), ISTI_TYPE_OF(columns), columns))

/* Nothing below is for users. */

/* Compiles if the value is an A or a B. */
#ifdef __cplusplus
extern "C++" {
template <class A, class B> char isti_one_of(const A &value);
template <class A, class B> char isti_one_of(const B &value);
}
#define ISTI_ONE_OF(A, B, value) isti_one_of<A, B>(value)
#elif defined(__OPENCL_C_VERSION__) /* the host's compiler checks it, and NVIDIA's gets qualifiers wrong */
#define ISTI_ONE_OF(A, B, value) 0
#else
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are types */
#define ISTI_ONE_OF(A, B, value) __extension__ _Generic((value), A : 0, B : 0)
#endif

/* A cell meets its field as bytes, since a described member may be an enum, a pointer or const. A GPU's
 * compiler would move them one at a time, so there memory is read and written by type. */
#ifdef __CUDA_ARCH__
extern "C++" {
template <class T> IST_FN void isti_read_cell(const T *cell, char *field) {
    T value = *cell;
    __builtin_memcpy(field, &value, sizeof value);
}

template <class T> IST_FN void isti_write_cell(const char *field, T *cell) {
    if constexpr (__is_trivially_assignable(T &, const T &)) {
        T value = *cell; /* as in isti_load */
        __builtin_memcpy(&value, field, sizeof value);
        *cell = value;
    } else {
        __builtin_memcpy((void *)cell, field, sizeof(T));
    }
}

template <class T, size_t length> IST_FN void isti_read_cell(const T (*cell)[length], char *field) {
    for (size_t i = 0; i < length; i++)
        isti_read_cell(*cell + i, field + i * sizeof(T));
}

template <class T, size_t length> IST_FN void isti_write_cell(const char *field, T (*cell)[length]) {
    for (size_t i = 0; i < length; i++)
        isti_write_cell(field + i * sizeof(T), *cell + i);
}
}
#define ISTI_READ_CELL(cell, bytes, field) isti_read_cell(cell, field)
#define ISTI_WRITE_CELL(field, bytes, cell) isti_write_cell(field, cell)
#else
#define ISTI_READ_CELL(cell, bytes, field) __builtin_memcpy(field, cell, bytes)
#define ISTI_WRITE_CELL(field, bytes, cell) __builtin_memcpy((IST_GLOBAL void *)(cell), field, bytes)
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
/* clang-format off */

/* The remaining arguments are the record's fields. */
#define ISTI_DECLARE_COLUMNS(T, ...)                                                                         \
    typedef struct IST_COLUMNS(T) {                                                                          \
        ISTI_EACH_FIELD(ISTI_ROW_COLUMN, T, __VA_ARGS__)                                                     \
    } IST_COLUMNS(T);                                                                                        \
    typedef struct IST_CONST_COLUMNS(T) {                                                                    \
        ISTI_EACH_FIELD(ISTI_CONST_ROW_COLUMN, T, __VA_ARGS__)                                               \
    } IST_CONST_COLUMNS(T);                                                                                  \
    ISTI_DESCRIBE_VIEW(IST_COLUMNS(T), "columns", IST_TYPE_COLUMNS, T, false)                                \
    ISTI_DESCRIBE_VIEW(IST_CONST_COLUMNS(T), "columns", IST_TYPE_COLUMNS, T, true)                           \
    IST_FN T isti_get_row_of_##T(IST_CONST_COLUMNS(T) isti_columns, ISTI_ID_OF(T) isti_id) {                 \
        union { char isti_unset; T isti_value; } isti_record = {0};                                          \
        ISTI_EACH_FIELD(ISTI_GET_CELL, T, __VA_ARGS__)                                                       \
        return isti_record.isti_value;                                                                       \
    }                                                                                                        \
    IST_FN void isti_set_row_of_##T(IST_COLUMNS(T) isti_columns, ISTI_ID_OF(T) isti_id, T isti_record) {     \
        ISTI_EACH_FIELD(ISTI_SET_CELL, T, __VA_ARGS__)                                                       \
    }                                                                                                        \
    ISTI_DECLARE_RECORD_IN(T, IST_COLUMNS(T))                                                                \
    ISTI_DECLARE_RECORD_IN(T, IST_CONST_COLUMNS(T))                                                          \
    ISTI_DECLARE_TABLE_APPENDER(T)

/* For isthmus::records, which knows the view's type and not the record's name. */
#ifdef __cplusplus
#define ISTI_DECLARE_RECORD_IN(T, view)                                                                      \
    extern "C++" {                                                                                           \
    IST_FN T isti_record_in(const view &isti_columns, int32_t isti_index) {                                  \
        return ist_get_row(T, isti_columns, ISTI_ID_OF(T){isti_index});                                      \
    }                                                                                                        \
    }
#else
#define ISTI_DECLARE_RECORD_IN(T, view)
#endif

#define ISTI_DECLARE_TABLE_APPENDER(T)                                                                       \
    typedef struct IST_TABLE_APPENDER(T) {                                                                   \
        IST_COLUMNS(T) columns;                                                                              \
        IST_GLOBAL ist_tally *tally;                                                                         \
        uint64_t capacity;                                                                                   \
    } IST_TABLE_APPENDER(T);                                                                                 \
    ISTI_DESCRIBE_VIEW(IST_TABLE_APPENDER(T), "table appender", IST_TYPE_TABLE_APPENDER, T, false)           \
    IST_FN isti_any_appender isti_room_in_##T(IST_TABLE_APPENDER(T) isti_appender) {                         \
        return ISTI_MAKE(isti_any_appender, ISTI_NULL, isti_appender.capacity, isti_appender.tally);         \
    }                                                                                                        \
    IST_FN ISTI_ID_OF(T) isti_append_row_of_##T(IST_TABLE_APPENDER(T) isti_appender, T isti_record) {        \
        isti_grant isti_place = isti_claim_one(isti_appender.tally, isti_appender.capacity);                 \
        ISTI_ID_OF(T) isti_id = {(int32_t)isti_place.first};                                                 \
        if (isti_place.count)                                                                                \
            isti_set_row_of_##T(isti_appender.columns, isti_id, isti_record);                                \
        return isti_id;                                                                                      \
    }

#define ISTI_ROW_COLUMN(owner, T, field, brackets, ...)                                                      \
    ISTI_COLUMN(ISTI_ID_OF(owner), ISTI_RANGE_OF(owner), T, field, brackets)
#define ISTI_CONST_ROW_COLUMN(owner, T, field, brackets, ...)                                                \
    ISTI_CONST_COLUMN(ISTI_ID_OF(owner), ISTI_RANGE_OF(owner), T, field, brackets)

#define ISTI_GET_CELL(owner, T, field, brackets, ...)                                                        \
    ISTI_READ_CELL(ISTI_CELL(field), sizeof(T brackets), (char *)&isti_record.isti_value.field);
#define ISTI_SET_CELL(owner, T, field, brackets, ...)                                                        \
    ISTI_WRITE_CELL((const char *)&isti_record.field, sizeof(T brackets), ISTI_CELL(field));
#define ISTI_CELL(field) (isti_columns.field.data + ISTI_INDEX(isti_id.index, isti_columns.field.count))

/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
