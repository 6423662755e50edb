#include "memory/instruments/instrument.h"

#include "base/failure.h"
#include "memory/lock.h"
#include "memory/pointer_map.h"

typedef struct search {
    const isti_form *form;
    isti_instrument_visitor *visit;
    void *context;
    bool has_found;
    isti_failure failure;
    isti_pointer_map shared; /* the resources so far that another branch may lead to as well */
} search;

/* With no memory for the note, the resource may be visited again. */
static bool is_first_visit(search *s, ist_resource *resource) {
    if (isti_pointer_map_find(&s->shared, resource))
        return false;
    if (resource->owners > 1 && isti_pointer_map_reserve(&s->shared) == IST_OK)
        isti_pointer_map_insert(&s->shared, resource, resource);
    return true;
}

static void descend(search *s, ist_resource *resource) {
    if (!is_first_visit(s, resource))
        return;
    if (resource->form == s->form) {
        s->has_found = true;
        isti_failure_keep(&s->failure, s->visit(resource->state, s->context));
    }
    for (size_t i = 0; i < resource->upstream_count; i++)
        descend(s, resource->upstreams[i]);
}

ist_status isti_instruments_visit(ist_resource *top, const isti_form *form, isti_instrument_visitor *visit,
                                  void *context) {
    search s = {form, visit, context};
    descend(&s, top);
    isti_pointer_map_destroy(&s.shared);
    if (!s.has_found)
        return ist_fail(IST_INVALID_ARGUMENT, "%s has no %s resource in it", top->name, form->name);
    return isti_failure_raise(&s.failure);
}

ist_status isti_measure_upstream(ist_resource *upstream, ist_resource_stats *out) {
    isti_nesting++;
    ist_status status = ist_resource_measure(upstream, out);
    isti_nesting--;
    return status;
}
