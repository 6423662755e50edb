/* State: the data that kernels change, with a column for each field and a place in it for each slot.
 *
 *     IST_ID(track);
 *     IST_STATE(tracks, track, (double, energy), (float, position, 3), IST_ROWS(double, shares));
 *
 * declares `tracks_view`, which may be a field of IST_ARGUMENTS. A `track_id` selects a slot. Fields are
 * written as a record's, and each is a collection in the view: ist_at(s.position, t)[2].
 * There are at most 64. A kernel's item becomes a slot by ist_id_cast(track_id, item). */
#ifndef ISTHMUS_PRELUDE_STATE_H
#define ISTHMUS_PRELUDE_STATE_H

#include <isthmus/prelude/column.h>
#include <isthmus/prelude/record.h>

/* One slot's row of an IST_ROWS field, as a span. It evaluates `rows` more than once. */
#define ist_state_row(rows, id)                                                                              \
    (ISTI_COMPILES(*(rows).isti_slot = (id)),                                                                \
     ISTI_MAKE(ISTI_TYPE_OF(*(rows).isti_span),                                                              \
               (rows).data + (uint64_t)ISTI_INDEX((id).index, (rows).slot_count) * (rows).width,             \
               (rows).width))

/* A field of the slot of an IST_VIEW, as an lvalue, and one of its rows, as a span. They evaluate `view`
 * more than once. */
#define ist_slot(view, field) ist_at((view).state.field, (view).slot)
#define ist_slot_row(view, field) ist_state_row((view).state.field, (view).slot)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
/* clang-format off */

#define IST_STATE(name, slot, ...)                                                                           \
    ISTI_LIMIT_FIELDS(name, __VA_ARGS__);                                                                    \
    typedef slot##_id isti_slot_of_##name;                                                                   \
    typedef slot##_range isti_slots_of_##name;                                                               \
    typedef struct name##_view {                                                                             \
        ISTI_EACH(ISTI_STATE_STEP, (ISTI_STATE_MEMBER, name), __VA_ARGS__)                                   \
    } name##_view;                                                                                           \
    ISTI_DESCRIBE_STRUCT(name##_view, name##_view, IST_TYPE_STATE, ISTI_NULL, IST_TYPE(slot##_id), false,    \
                         ISTI_EACH(ISTI_STATE_STEP, (ISTI_STATE_FIELD, name), __VA_ARGS__))                  \
    ISTI_SEND_BY_REF(name##_view)                                                                            \
    ISTI_END_DECLARATION

/* A field that gives each slot a row of T. The rows' `width` is chosen when the state is created. */
#define IST_ROWS(T, name) (T, name, ~, ~, ~, ISTI_STATE_ROWS)

/* Declares the struct `name`, whose members `params`, `state` and `slot` are all that the code for one slot
 * needs, and `name`_make(params, state, slot). The other two arguments are names that IST_PARAMS and IST_STATE
 * declared. */
#define IST_VIEW(name, of_params, of_state)                                                                  \
    typedef struct name {                                                                                    \
        of_params##_view params;                                                                             \
        of_state##_view state;                                                                               \
        isti_slot_of_##of_state slot;                                                                        \
    } name;                                                                                                  \
    IST_FN name name##_make(of_params##_view isti_params, of_state##_view isti_state,                        \
                            isti_slot_of_##of_state isti_slot) {                                             \
        return ISTI_MAKE(name, isti_params, isti_state, isti_slot);                                          \
    }                                                                                                        \
    ISTI_END_DECLARATION

/* Treats a field as ISTI_EACH_FIELD does, unless its sixth entry is a macro for it. */
#define ISTI_STATE_STEP(step, owner, ...)                                                                    \
    ISTI_SEVENTH(~, __VA_ARGS__, ISTI_SHAPED, ISTI_SHAPED, ISTI_SHAPED, ISTI_SHAPED, ~)                      \
    (step, owner, __VA_ARGS__)
#define ISTI_STATE_ROWS(step, owner, T, field, ...) step##_OF_ROWS(owner, T, field)

#define ISTI_STATE_MEMBER(owner, T, field, brackets, ...)                                                    \
    ISTI_COLUMN(isti_slot_of_##owner, isti_slots_of_##owner, T, field, brackets)
#define ISTI_STATE_MEMBER_OF_ROWS(owner, T, field)                                                           \
    struct {                                                                                                 \
        IST_POINTER(T) data;                                                                                 \
        union {                                                                                              \
            uint64_t slot_count;                                                                             \
            isti_slot_of_##owner *isti_slot;                                                                 \
            IST_SPAN(T) *isti_span;                                                                          \
        };                                                                                                   \
        uint64_t width;                                                                                      \
    } field;

#define ISTI_STATE_FIELD(owner, T, field, brackets, first, ...)                                              \
    ISTI_FIELD(owner##_view, T, field, IST_FIELD_COLUMN, ISTI_NULL, 0, __VA_ARGS__)
#define ISTI_STATE_FIELD_OF_ROWS(owner, T, field)                                                            \
    ISTI_FIELD(owner##_view, T, field, IST_FIELD_ROWS, ISTI_NULL, 0, 0, 0, 0)

/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
