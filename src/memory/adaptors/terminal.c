/* The resource that has no memory. */
#include <isthmus/adaptors.h>
#include <isthmus/upstream.h>

#include "base/checked.h"
#include "base/failure.h"
#include "memory/resource.h"

#include <stdlib.h>

typedef struct terminal {
    ist_resource *self;
} terminal;

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    (void)alignment, (void)stream, (void)out;
    const terminal *t = state;
    return ist_fail(IST_OUT_OF_MEMORY, "%s: refuses %zu bytes, as it does every request", t->self->name,
                    bytes);
}

static ist_status deallocate(void *state, void *block, size_t bytes, ist_stream *stream) {
    (void)stream;
    const terminal *t = state;
    return isti_check_free(t->self, block, bytes, 0);
}

static ist_status block_bytes(void *state, const void *block, size_t *bytes) {
    const terminal *t = state;
    return isti_give_block_size(t->self, block, 0, bytes);
}

/* The upstream's figures are other resources' doing. */
static ist_status measure(void *state, ist_resource_stats *zeroed) {
    (void)state, (void)zeroed;
    return IST_OK;
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = deallocate,
    .block_bytes = block_bytes,
    .measure = measure,
    .destroy = free,
};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    return ist_terminal_create(given->upstream_count ? given->upstreams[0]->space : (ist_space){0}, out);
}

const isti_form isti_terminal_form = {"terminal", .most_upstreams = 1, .build = build};

/* The upstream is never asked. It names the space in the spec, where the host's needs no name. */
static ist_status create(ist_resource *upstream, ist_resource **out) {
    terminal *t = isti_new(1, sizeof *t, "a resource");
    if (!t)
        return IST_OUT_OF_MEMORY;
    size_t count = upstream->space.kind != IST_MEMORY_HOST;
    ist_status status = isti_resource_create(
        &(isti_recipe){&isti_terminal_form, NULL, &table, t, upstream->space, &upstream, count}, &t->self);
    if (status == IST_OK)
        *out = t->self;
    else
        free(t);
    return status;
}

ist_status ist_terminal_create(ist_space space, ist_resource **out) {
    ISTI_REQUIRE(out);
    if (!space.device && space.kind == IST_MEMORY_HOST)
        space.device = ist_device_cpu();
    ist_resource *upstream = NULL;
    IST_TRY(ist_upstream_create(space, NULL, &upstream));
    ist_status status = create(upstream, out);
    ist_resource_release(upstream);
    return status;
}
