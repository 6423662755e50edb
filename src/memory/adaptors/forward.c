/* The resources that pass every call on: `identity`, `aligned`, and the name of a shared resource. */
#include <isthmus/adaptors.h>

#include "base/checked.h"
#include "base/failure.h"
#include "memory/resource.h"

#include <stdlib.h>

typedef struct forward {
    ist_resource *upstream;
    size_t alignment;
} forward;

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    const forward *f = state;
    return ist_allocate(f->upstream, bytes, isti_max(alignment, f->alignment), stream, out);
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = isti_wrapper_deallocate,
    .destroy = free,
    .is_transparent = true,
};

static ist_status create(const isti_form *form, const void *options, forward settings, ist_resource **out) {
    forward *f = isti_new(1, sizeof *f, "a resource");
    if (!f)
        return IST_OUT_OF_MEMORY;
    *f = settings;
    return isti_wrapper_create(form, options, &table, f, f->upstream, out);
}

static ist_status build_identity(const isti_arguments *given, ist_resource **out) {
    return ist_identity_create(given->upstreams[0], out);
}

const isti_form isti_identity_form = {"identity", .least_upstreams = 1, .most_upstreams = 1,
                                      .build = build_identity};

ist_status ist_identity_create(ist_resource *upstream, ist_resource **out) {
    ISTI_REQUIRE(upstream);
    ISTI_REQUIRE(out);
    return create(&isti_identity_form, NULL, (forward){upstream}, out);
}

static ist_status build_aligned(const isti_arguments *given, ist_resource **out) {
    return ist_aligned_create(given->upstreams[0], *(const size_t *)given->options, NULL, out);
}

const isti_form isti_aligned_form = {
    "aligned",
    .least_upstreams = 1,
    .most_upstreams = 1,
    .build = build_aligned,
    .options = {{"to", ISTI_OPTION_SIZE, .is_required = true}},
};

ist_status ist_aligned_create(ist_resource *upstream, size_t alignment, const ist_aligned_options *options,
                              ist_resource **out) {
    ISTI_REQUIRE(upstream);
    ISTI_REQUIRE(out);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_aligned_options));
    if (alignment == 0 || (alignment & (alignment - 1)) || alignment > ISTI_MAX_BLOCK_BYTES)
        return ist_fail(IST_INVALID_ARGUMENT, "aligned: %zu is not a power of two up to 2^%d", alignment,
                        ISTI_MAX_BLOCK_LOG2);
    return create(&isti_aligned_form, &alignment, (forward){upstream, alignment}, out);
}

static ist_status build_alias(const isti_arguments *given, ist_resource **out) {
    return create(&isti_alias_form, given->options, (forward){given->upstreams[0]}, out);
}

const isti_form isti_alias_form = {"alias", .build = build_alias};
