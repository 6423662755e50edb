/* The types that containers can hold, and the views that each of them gets.
 *
 * The numbers are `int8_t` to `uint64_t`, `float`, `double`, `bool` and `char`; `int` means `int32_t`. Each
 * has an id and a range, named as in `ist_double_id` and `ist_int32_range`. Those of ids and ranges are
 * `ist_item_id` and `ist_item_range`. */
#ifndef ISTHMUS_PRELUDE_ITEM_H
#define ISTHMUS_PRELUDE_ITEM_H

#include <isthmus/prelude/appender.h>
#include <isthmus/prelude/id.h>
#include <isthmus/prelude/jagged.h>
#include <isthmus/prelude/measure.h>
#include <isthmus/prelude/stack.h>

/* The id and the range that select among items of type T. */
#define ISTI_ID_OF(T) ISTI_JOIN(isti_id_of_, T)
#define ISTI_RANGE_OF(T) ISTI_JOIN(isti_range_of_, T)

/* clang-format off */

/* Declares the views of a described type T, which `index`_id selects among. */
#define ISTI_DECLARE_ITEM(T, index)                                                                          \
    typedef index##_id ISTI_ID_OF(T);                                                                        \
    typedef index##_range ISTI_RANGE_OF(T);                                                                  \
    ISTI_SEND_BY_VALUE(T)                                                                                    \
    ISTI_DECLARE_SPANS(T)                                                                                    \
    ISTI_MEASURE_LEAF(IST_SPAN(T), "span")                                                                   \
    ISTI_MEASURE_LEAF(IST_CONST_SPAN(T), "span")                                                             \
    ISTI_DECLARE_APPENDER(T)                                                                                 \
    ISTI_DECLARE_STACK(T)                                                                                    \
    ISTI_DECLARE_JAGGED(T)                                                                                   \
    /* Each container adds its views above. */

/* Declares `name`_id and `name`_range, with their views. */
#define ISTI_DECLARE_IDS(name, integer, scalar, most)                                                        \
    ISTI_DECLARE_ID(name, integer, scalar, most)                                                             \
    ISTI_MEASURE_LEAF(name##_id, #name "_id")                                                                \
    ISTI_MEASURE_LEAF(name##_range, #name "_range")                                                          \
    ISTI_DECLARE_ITEM(name##_id, ist_item)                                                                   \
    ISTI_DECLARE_ITEM(name##_range, ist_item)

#define ISTI_DECLARE_NARROW_IDS(name) ISTI_DECLARE_IDS(name, int32_t, IST_INT32, INT32_MAX)

#define ISTI_DECLARE_NUMBER(T, index, name, kind, scalar)                                                    \
    ISTI_DECLARE_NARROW_IDS(index)                                                                           \
    ISTI_DESCRIBE_LEAF(T, name, kind, scalar, ISTI_NULL, IST_TYPE(index##_id), false)                        \
    ISTI_MEASURE_LEAF(T, name)                                                                               \
    ISTI_DECLARE_ITEM(T, index)

ISTI_DECLARE_NARROW_IDS(ist_item)
ISTI_DECLARE_NUMBER(int8_t, ist_int8, "int8", IST_TYPE_NUMBER, IST_INT8)
ISTI_DECLARE_NUMBER(uint8_t, ist_uint8, "uint8", IST_TYPE_NUMBER, IST_UINT8)
ISTI_DECLARE_NUMBER(int16_t, ist_int16, "int16", IST_TYPE_NUMBER, IST_INT16)
ISTI_DECLARE_NUMBER(uint16_t, ist_uint16, "uint16", IST_TYPE_NUMBER, IST_UINT16)
ISTI_DECLARE_NUMBER(int32_t, ist_int32, "int32", IST_TYPE_NUMBER, IST_INT32)
ISTI_DECLARE_NUMBER(uint32_t, ist_uint32, "uint32", IST_TYPE_NUMBER, IST_UINT32)
ISTI_DECLARE_NUMBER(int64_t, ist_int64, "int64", IST_TYPE_NUMBER, IST_INT64)
ISTI_DECLARE_NUMBER(uint64_t, ist_uint64, "uint64", IST_TYPE_NUMBER, IST_UINT64)
ISTI_DECLARE_NUMBER(float, ist_float, "float32", IST_TYPE_NUMBER, IST_FLOAT32)
ISTI_DECLARE_NUMBER(double, ist_double, "float64", IST_TYPE_NUMBER, IST_FLOAT64)
ISTI_DECLARE_NUMBER(bool, ist_bool, "bool", IST_TYPE_BOOL, IST_UINT8)
ISTI_DECLARE_NUMBER(char, ist_char, "char", IST_TYPE_CHAR, IST_UINT8)

/* clang-format on */

/* `int` is int32_t on every device, so each name that is pasted from it stands for that type's. */
#define isti_type_int isti_type_int32_t
#define isti_measure_int isti_measure_int32_t
#define isti_sent_int isti_sent_int32_t
#define isti_id_of_int isti_id_of_int32_t
#define isti_range_of_int isti_range_of_int32_t
#define ist_span_of_int ist_span_of_int32_t
#define ist_const_span_of_int ist_const_span_of_int32_t
#define ist_shared_span_of_int ist_shared_span_of_int32_t
#define ist_pointer_to_int ist_pointer_to_int32_t
#define ist_const_pointer_to_int ist_const_pointer_to_int32_t
#define ist_appender_of_int ist_appender_of_int32_t
#define ist_stack_of_int ist_stack_of_int32_t
#define ist_jagged_of_int ist_jagged_of_int32_t
#define ist_const_jagged_of_int ist_const_jagged_of_int32_t

#endif
