/* The names that a program has defined for specs. */
#ifndef ISTI_MEMORY_ADAPTORS_NAMES_H
#define ISTI_MEMORY_ADAPTORS_NAMES_H

#include <isthmus/spec.h>

#include "memory/form.h"

/* What a spec has in place of a name that there is none for. */
#define ISTI_UNNAMED "<unnamed>"

/* What a name stands for. The fields that its kind does not use are zero. */
typedef struct isti_definition {
    isti_name_kind kind;
    ist_retry_hook *hook;
    ist_route_predicate *predicate;
    ist_resource_factory *factory;
    void *context;
    ist_callbacks callbacks;
    ist_resource *resource; /* owned */
} isti_definition;

typedef struct isti_name {
    char text[IST_SPEC_MAX_NAME_BYTES + 1];
} isti_name;

/* Whether a program may define the name, if it has not yet. It leaves the thread's message alone. */
bool isti_name_is_allowed(const char *name);

/* Gives kind 0 for an unknown name, and sets no message. The caller releases the resource. */
isti_definition isti_name_look_up(const char *name, size_t length);

/* The same for a name that must be of one kind. The message lists the choices. */
ist_status isti_name_find(const char *name, isti_name_kind kind, isti_definition *out);

/* Fails with how a spec uses a name that is neither a resource's nor a factory's. */
ist_status isti_name_refuse_as_resource(const char *name, size_t length, isti_name_kind kind);

/* The oldest name of a hook, a predicate or callbacks, or ISTI_UNNAMED. */
isti_name isti_name_of(const isti_definition *wanted);

/* Appends ", NAME" for each name of the kind, as far as there is room. */
void isti_names_append(isti_name_kind kind, char *text, size_t capacity);

#endif
