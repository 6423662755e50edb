#include "memory/instruments/instrument.h"

#include "base/failure.h"
#include "memory/lock.h"

ist_status isti_instrument_create(const isti_form *form, const void *options, const ist_resource_table *table,
                                  void *state, ist_resource *upstream, ist_resource **out) {
    isti_recipe recipe = {form, options, table, state, .upstreams = &upstream, .upstream_count = 1};
    ist_status status = isti_resource_create(&recipe, out);
    if (status != IST_OK)
        table->destroy(state);
    return status;
}

typedef struct search {
    const isti_form *form;
    isti_instrument_visitor *visit;
    void *context;
    bool has_found;
    isti_failure failure;
} search;

static void descend(search *s, const ist_resource *resource) {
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
