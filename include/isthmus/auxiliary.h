/* Lets code that a program does not know, such as a diagnostic, attach data of its own.
 *
 * An entry has params and an object, which all streams share, and makes a state and an object for each
 * stream. Each of the four is optional. The program has one registry, and makes one set of states for each
 * stream. Attaching needs the registry alone. Threads may make all other calls side by side. */
#ifndef ISTHMUS_AUXILIARY_H
#define ISTHMUS_AUXILIARY_H

#include <isthmus/params.h>
#include <isthmus/state.h>

typedef struct ist_aux_registry ist_aux_registry;
typedef struct ist_aux_states ist_aux_states;
typedef struct ist_aux_entry ist_aux_entry;

/* Entries are numbered from 0, in the order in which they were attached. */
typedef struct ist_aux_id {
    int32_t index;
} ist_aux_id;

/* Anything of yours, such as a struct of settings and containers. There is none if `address` is null. */
typedef struct ist_aux_object {
    const char *type_name; /* whoever recovers the object must give the same; it is not copied */
    void *address;
    void (*release)(void *address); /* may be null */
} ist_aux_object;

/* What an entry has for one stream. */
typedef struct ist_aux_parts {
    ist_state *state; /* with any number of slots */
    ist_aux_object object;
    uint64_t reserved[4];
} ist_aux_parts;

/* Gets the arguments of ist_aux_states_create, on that call's thread. `out` starts as zeros, and what it
 * holds on return belongs to the set, even after a failure. It fails by ist_fail, and never throws. */
typedef ist_status ist_aux_factory(const ist_aux_entry *entry, uint64_t slot_count, ist_resource *resource,
                                   ist_stream *stream, ist_aux_parts *out);

struct ist_aux_entry {
    const char *label;     /* not empty, and no other entry's; it is copied */
    ist_params *params;    /* the registry retains them */
    ist_aux_factory *make; /* null if the entry has nothing for each stream */
    ist_aux_object object; /* the registry releases it at its end, if the entry was attached */
    uint64_t reserved[4];
};

/* The registry */

IST_API ist_status ist_aux_registry_create(ist_aux_registry **out);

/* Sets of states keep it alive. Entries are released from last to first. Null is ignored. */
IST_API void ist_aux_registry_release(ist_aux_registry *registry);

/* It is refused while a set of states exists, which would lack the entry. `out` may be null. */
IST_API ist_status ist_aux_attach(ist_aux_registry *registry, const ist_aux_entry *entry, ist_aux_id *out);

IST_API int32_t ist_aux_count(const ist_aux_registry *registry);

/* Fails if no entry has the label. */
IST_API ist_status ist_aux_find(const ist_aux_registry *registry, const char *label, ist_aux_id *out);

/* It lasts as long as the registry. Null if no entry has the id. */
IST_API const char *ist_aux_label(const ist_aux_registry *registry, ist_aux_id id);

/* Sets of states */

/* Makes every entry's parts, in order. If one fails, all are released, and the message names it. */
IST_API ist_status ist_aux_states_create(ist_aux_registry *registry, uint64_t slot_count,
                                         ist_resource *resource, ist_stream *stream, ist_aux_states **out);

/* Releases the parts from last to first, and waits for no stream. Null is ignored. */
IST_API void ist_aux_states_release(ist_aux_states *states);

/* Recovery
 *
 * The result still belongs to the registry or the set. A call fails if the entry has no such thing, or one of
 * another type. `view` is a descriptor such as IST_TYPE(matter_view). A null one, or a null `type_name`,
 * accepts any type. */

IST_API ist_status ist_aux_params(const ist_aux_registry *registry, ist_aux_id id, const ist_type *view,
                                  ist_params **out);
IST_API ist_status ist_aux_entry_object(const ist_aux_registry *registry, ist_aux_id id,
                                        const char *type_name, void **out);

IST_API ist_status ist_aux_state(const ist_aux_states *states, ist_aux_id id, const ist_type *view,
                                 ist_state **out);
IST_API ist_status ist_aux_state_object(const ist_aux_states *states, ist_aux_id id, const char *type_name,
                                        void **out);

#endif
