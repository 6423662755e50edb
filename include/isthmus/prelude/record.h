/* Records: structs that have a descriptor, an id, a range and views.
 *
 *     IST_RECORD(part, (element_id, of), (float, fraction), (float, color, 4));
 *
 * declares the struct `part`, `part_id` and `part_range`. A field is (type, name), or for an array of up to
 * three dimensions (type, name, lengths...). A type is one token: a record, an id, a range, int8_t to
 * uint64_t, float, double, bool, char or int; write uint64_t for size_t. A record may hold
 * its own id. There are at most 64 fields. Declare records at file scope. */
#ifndef ISTHMUS_PRELUDE_RECORD_H
#define ISTHMUS_PRELUDE_RECORD_H

#include <isthmus/prelude/columns.h>
#include <isthmus/prelude/stored_as.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */

/* Hidden padding does not compile, so a record has one layout everywhere, and its bytes are its value. */
#define IST_RECORD(name, ...) ISTI_RECORD(, name, __VA_ARGS__)

/* The same, aligned to a power of two up to 256. A GPU reads 16 aligned bytes in one instruction. */
#define IST_ALIGNED_RECORD(name, alignment, ...)                                                             \
    ISTI_RECORD(__attribute__((aligned(alignment))), name, __VA_ARGS__)

/* Makes a record of a struct that exists, under a name of one token. It may have padding. List every field,
 * in order; a wrong type or length does not compile. An integer or an enum is listed as the number of its
 * size and sign. A pointer is listed as `ist_address` and a span as its type. Either keeps containers of the
 * record in host memory. */
#define IST_DESCRIBE(name, ...)                                                                              \
    ISTI_LIMIT_FIELDS(name, __VA_ARGS__);                                                                    \
    ISTI_DECLARE_NARROW_IDS(name)                                                                            \
    ISTI_ON_HOST(ISTI_EACH_FIELD(ISTI_CHECK_MEMBER, name, __VA_ARGS__))                                      \
    ISTI_DESCRIBE_RECORD(name, __VA_ARGS__)                                                                  \
    ISTI_ASSERT(ISTI_COPIES_AS_BYTES(name), #name " cannot be copied as bytes")

/* Declares `name`_id and `name`_range for things that are no record, such as the slots of a state. */
#define IST_ID(name) ISTI_DECLARE_NARROW_IDS(name) ISTI_END_DECLARATION

/* The same, with an index of 64 bits. */
#define IST_ID64(name) ISTI_DECLARE_IDS(name, int64_t, IST_INT64, INT64_MAX) ISTI_END_DECLARATION

/* A record of one `range`, a `to`_range, whose places are numbered by `from`_id. `name`_at(map, id) gives
 * the `to`_id at that place. */
#define IST_ID_MAP(name, from, to)                                                                           \
    IST_RECORD(name, (to##_range, range));                                                                   \
    IST_FN to##_id name##_at(name isti_map, from##_id isti_id) {                                             \
        return ist_range_at(isti_map.range, isti_id.index);                                                  \
    }                                                                                                        \
    ISTI_END_DECLARATION

/* A record of one array, `items`, which can so be passed by value. `name`_filled(value) makes one. */
#define IST_FIXED_ARRAY(name, T, length)                                                                     \
    IST_RECORD(name, (T, items, length));                                                                    \
    IST_FN name name##_filled(T isti_value) {                                                                \
        name isti_array;                                                                                     \
        for (size_t isti_index = 0; isti_index < (length); isti_index++)                                     \
            isti_array.items[isti_index] = isti_value;                                                       \
        return isti_array;                                                                                   \
    }                                                                                                        \
    ISTI_END_DECLARATION

typedef IST_GLOBAL const void *ist_address;
ISTI_DESCRIBE_LEAF(ist_address, "address", IST_TYPE_ADDRESS, ISTI_NO_SCALAR, ISTI_NULL, ISTI_NULL, false)
ISTI_MEASURE_LEAF(ist_address, "address")
ISTI_DECLARE_SPANS(ist_address)

#define ISTI_RECORD(attributes, name, ...)                                                                   \
    ISTI_LIMIT_FIELDS(name, __VA_ARGS__);                                                                    \
    ISTI_DECLARE_NARROW_IDS(name)                                                                            \
    typedef struct attributes name {                                                                         \
        ISTI_EACH_FIELD(ISTI_MEMBER, name, __VA_ARGS__)                                                      \
    } name;                                                                                                  \
    ISTI_DESCRIBE_RECORD(name, __VA_ARGS__)                                                                  \
    ISTI_ASSERT(sizeof(name) == 0 ISTI_EACH_FIELD(ISTI_PLUS_BYTES, name, __VA_ARGS__),                       \
                #name " has hidden padding; order its fields from widest to narrowest, or add a spare one")

#define ISTI_DESCRIBE_RECORD(name, ...)                                                                      \
    ISTI_DESCRIBE_STRUCT(name, name, IST_TYPE_RECORD, ISTI_NULL, IST_TYPE(name##_id), false,                 \
                         ISTI_EACH_FIELD(ISTI_VALUE_FIELD, name, __VA_ARGS__))                               \
    ISTI_MEASURE_RECORD(name, __VA_ARGS__)                                                                   \
    ISTI_DECLARE_ITEM(name, name)                                                                            \
    ISTI_DECLARE_COLUMNS(name, __VA_ARGS__)

#define ISTI_MEMBER(owner, T, field, brackets, ...) T field brackets;
#define ISTI_PLUS_BYTES(owner, T, field, brackets, ...) +sizeof(T brackets)
#define ISTI_VALUE_FIELD(owner, T, field, brackets, first, ...)                                              \
    ISTI_FIELD(owner, T, field, IST_FIELD_VALUE, ISTI_NULL, 0, __VA_ARGS__)

#define ISTI_CHECK_MEMBER(owner, T, field, brackets, first, ...)                                             \
    ISTI_ASSERT(ISTI_IS_STORED_AS(((owner *)8)->field first, T) &&                                           \
                    ISTI_HAS_SHAPE(((owner *)8)->field, brackets, first),                                    \
                #owner "." #field " is no " #T #brackets);

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
