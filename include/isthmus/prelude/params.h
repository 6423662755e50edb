/* Params: constant data that every item of a kernel may read, linked by ids and ranges.
 *
 *     IST_PARAMS(matter, (element, elements), (part, parts), (material, materials));
 *
 *     IST_FN double first_mass(matter_view m, element_id e) { return ist_at(m.elements, e).mass; }
 *
 * declares `matter_view`, which may be a field of IST_ARGUMENTS, and for the host `matter_builder`, which
 * <isthmus/params.h> uses. There are at most 64 members, each of them one of these:
 *
 *     (T, name)               a collection of T, selected by T's own id: see id.h
 *     (T, name, index)        the same, selected by `index`_id; `index` is a record or an IST_ID
 *     IST_VALUE(T, name)      one T, which travels in the view
 *     IST_GROUP(other, name)  the params `other`, as an `other`_view
 *
 * A third entry promises an item for each value of its id, so collections with the same one are equally long.
 * Nothing can be written through a view. Its values are const, so a view that has any cannot be assigned, and
 * C++ declares one as `matter_view m{}`. */
#ifndef ISTHMUS_PRELUDE_PARAMS_H
#define ISTHMUS_PRELUDE_PARAMS_H

#include <isthmus/prelude/record.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
/* clang-format off */

#define IST_PARAMS(name, ...)                                                                                \
    ISTI_LIMIT_FIELDS(name, __VA_ARGS__);                                                                    \
    typedef struct name##_view {                                                                             \
        ISTI_EACH_PARAM(ISTI_VIEW_OF_, name##_view, __VA_ARGS__)                                             \
    } name##_view;                                                                                           \
    ISTI_ON_HOST(typedef struct name##_builder {                                                             \
        ist_params_builder *untyped;                                                                         \
        ISTI_EACH_PARAM(ISTI_BUILDER_OF_, name##_view, __VA_ARGS__)                                          \
    } name##_builder;)                                                                                       \
    ISTI_DESCRIBE_STRUCT(name##_view, name##_view, IST_TYPE_PARAMS, ISTI_NULL, ISTI_NULL, true,              \
                         ISTI_EACH_PARAM(ISTI_FIELD_OF_, name##_view, __VA_ARGS__))                          \
    ISTI_SEND_BY_REF(name##_view)                                                                            \
    ISTI_END_DECLARATION

/* Tuples are told apart by their length. */
#define IST_VALUE(T, name) (T, name, ~, ~)
#define IST_GROUP(other, name) (other, name, ~, ~, ~)

ISTI_ON_HOST(typedef struct ist_params_builder ist_params_builder;)

/* Gives `step`COLLECTION, `step`VALUE or `step`GROUP for each member. */
#define ISTI_EACH_PARAM(step, view, ...) ISTI_EACH(ISTI_PARAM, (step, view), __VA_ARGS__)
#define ISTI_PARAM(step, view, ...) ISTI_BY_COUNT(ISTI_PARAM_, __VA_ARGS__)(step, view, __VA_ARGS__)
#define ISTI_PARAM_2(step, view, T, name)                                                                    \
    step##COLLECTION(view, T, name, ISTI_ID_OF(T), ISTI_RANGE_OF(T), ISTI_NULL)
#define ISTI_PARAM_3(step, view, T, name, index)                                                             \
    step##COLLECTION(view, T, name, index##_id, index##_range, IST_TYPE(index##_id))
#define ISTI_PARAM_4(step, view, T, name, ...) step##VALUE(view, T, name)
#define ISTI_PARAM_5(step, view, other, name, ...) step##GROUP(view, other, name)

#define ISTI_VIEW_OF_COLLECTION(view, T, name, id, range, index)                                             \
    struct {                                                                                                 \
        ISTI_COLLECTION_MEMBERS(IST_CONST_POINTER(T), IST_CONST_SPAN(T), id, range)                          \
    } name;
#define ISTI_VIEW_OF_VALUE(view, T, name) const T name;
#define ISTI_VIEW_OF_GROUP(view, other, name) other##_view name;

/* A builder is an array of pointers: the group's, and then each member's. The others only carry types. */
#define ISTI_BUILDER_OF_COLLECTION(view, T, name, id, range, index)                                          \
    union {                                                                                                  \
        ist_params_builder *untyped;                                                                         \
        T *isti_item;                                                                                        \
        id *isti_id;                                                                                         \
        range *isti_range;                                                                                   \
    } name;
#define ISTI_BUILDER_OF_VALUE(view, T, name)                                                                 \
    union {                                                                                                  \
        ist_params_builder *untyped;                                                                         \
        T *isti_value;                                                                                       \
    } name;
#define ISTI_BUILDER_OF_GROUP(view, other, name) other##_builder name;

#define ISTI_FIELD_OF_COLLECTION(view, T, name, id, range, index)                                            \
    ISTI_FIELD(view, T, name, IST_FIELD_COLLECTION, index, 0, 0, 0, 0)
#define ISTI_FIELD_OF_VALUE(view, T, name) ISTI_FIELD(view, T, name, IST_FIELD_VALUE, ISTI_NULL, 0, 0, 0, 0)
#define ISTI_FIELD_OF_GROUP(view, other, name) ISTI_FIELD_OF_VALUE(view, other##_view, name)

/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
