/* Lets code that a program does not know, such as a diagnostic, attach params and state of its own.
 *
 * The program has one registry, and makes one set of states for each stream. Attaching needs the registry
 * alone. Threads may make all other calls side by side. */
#ifndef ISTHMUS_AUXILIARY_H
#define ISTHMUS_AUXILIARY_H

#include <isthmus/params.h>
#include <isthmus/state.h>

typedef struct ist_aux_registry ist_aux_registry;
typedef struct ist_aux_states ist_aux_states;

/* Entries are numbered from 0, in the order in which they were attached. */
typedef struct ist_aux_id {
    int32_t index;
} ist_aux_id;

/* Makes an entry's state for one stream, with any number of slots. The other arguments are the entry's and
 * those of ist_aux_states_create. It fails by ist_fail, and then leaves nothing behind. */
typedef ist_status ist_aux_state_maker(void *context, const ist_params *params, uint64_t slot_count,
                                       ist_resource *resource, ist_stream *stream, ist_state **out);

/* Only the label is needed. */
typedef struct ist_aux_entry {
    const char *label;               /* not empty, and no other entry's; it is copied */
    ist_params *params;              /* the registry retains them */
    ist_aux_state_maker *make_state; /* null if the entry has no state */
    void *context;
    void (*release_context)(void *context); /* called when the registry ends, if the entry was attached */
    uint64_t reserved[3];
} ist_aux_entry;

IST_API ist_status ist_aux_registry_create(ist_aux_registry **out);

/* Sets of states keep it alive. Null is ignored. */
IST_API void ist_aux_registry_release(ist_aux_registry *registry);

/* It is refused while a set of states exists, which would lack the entry. `out` may be null. */
IST_API ist_status ist_aux_attach(ist_aux_registry *registry, const ist_aux_entry *entry, ist_aux_id *out);

IST_API int32_t ist_aux_count(const ist_aux_registry *registry);

/* The id has the index -1 if no entry has the label. */
IST_API ist_aux_id ist_aux_find(const ist_aux_registry *registry, const char *label);

/* It lasts as long as the registry. Null if no entry has the id. */
IST_API const char *ist_aux_label(const ist_aux_registry *registry, ist_aux_id id);

/* Give an entry's params, which belong to the registry. They fail unless `view` describes their view, as in
 * IST_TYPE(matter_view), or is null, which accepts any. */
IST_API ist_status ist_aux_params(const ist_aux_registry *registry, ist_aux_id id, const ist_type *view,
                                  ist_params **out);
IST_API ist_status ist_aux_find_params(const ist_aux_registry *registry, const char *label,
                                       const ist_type *view, ist_params **out);

/* Makes every entry's state, in order. If one fails, those before it are released, and the message names it.
 */
IST_API ist_status ist_aux_states_create(ist_aux_registry *registry, uint64_t slot_count,
                                         ist_resource *resource, ist_stream *stream, ist_aux_states **out);

/* Does not block. Null is ignored. */
IST_API void ist_aux_states_release(ist_aux_states *states);

/* Give an entry's state, which belongs to the set. `view` is checked as it is for params. */
IST_API ist_status ist_aux_state(const ist_aux_states *states, ist_aux_id id, const ist_type *view,
                                 ist_state **out);
IST_API ist_status ist_aux_find_state(const ist_aux_states *states, const char *label, const ist_type *view,
                                      ist_state **out);

#endif
