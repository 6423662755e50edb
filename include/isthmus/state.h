/* The memory of a state, which prelude/state.h declares. Make one for each stream. vector.h has the rules for
 * every container.
 *
 * One block holds a column for each field, aligned to 256 bytes. The number of slots never changes. */
#ifndef ISTHMUS_STATE_H
#define ISTHMUS_STATE_H

#include <isthmus/ref.h>
#include <isthmus/resource.h>

typedef struct ist_state ist_state;

/* The items in each row of an IST_ROWS field, which may be none. */
typedef struct ist_state_width {
    const char *name;
    uint64_t width;
} ist_state_width;

typedef struct ist_state_options {
    const ist_state_width *widths; /* one for each IST_ROWS field, in any order */
    uint32_t width_count;
    bool leaves_unset; /* slots hold anything, for a caller that will write them all */
    uint64_t reserved[4];
} ist_state_options;

/* `view` is IST_TYPE(tracks_view) for IST_STATE(tracks, ...), and `slot_count` at most what its id can count.
 * Slots start blank: ids are null, and all else is zero. The state keeps its resource alive. */
IST_API ist_status ist_state_create(const ist_type *view, uint64_t slot_count, ist_resource *resource,
                                    const ist_state_options *options, ist_stream *stream, ist_state **out);

/* Does not block. Null is ignored. */
IST_API void ist_state_release(ist_state *state);

IST_API uint64_t ist_state_slot_count(const ist_state *state);
IST_API const ist_type *ist_state_type(const ist_state *state);
IST_API ist_resource *ist_state_resource(const ist_state *state);

/* Serves as the view. */
IST_API ist_ref ist_state_ref(const ist_state *state);

/* Makes every slot blank again. */
IST_API ist_status ist_state_reset(ist_state *state, ist_stream *stream);

/* One column, by its field's name. `first` and `count` are slots. A slot's items lie side by side, so `count`
 * slots of (float, position, 3) are 3 * `count` floats. */

/* The items that each slot has: 1, an array's length, or a row's width. */
IST_API ist_status ist_state_column_width(const ist_state *state, const char *name, uint64_t *out);

/* Serves as a span or a pointer. A wrong name is reported when the reference is used. */
IST_API ist_ref ist_state_column_ref(const ist_state *state, const char *name);

IST_API ist_status ist_state_write_column(ist_state *state, const char *name, uint64_t first,
                                          const ist_type *item, const void *items, uint64_t count,
                                          ist_stream *stream);

/* ist_state_read_column(state, "energy", 0, count, stream, IST_TYPED(double, energies)). */
IST_API ist_status ist_state_read_column(const ist_state *state, const char *name, uint64_t first,
                                         uint64_t count, ist_stream *stream, const ist_type *item,
                                         void *items);

/* Sets every item to `value`, which is in host memory and has been read when the call returns. */
IST_API ist_status ist_state_fill_column(ist_state *state, const char *name, const ist_type *item,
                                         const void *value, ist_stream *stream);

#endif
