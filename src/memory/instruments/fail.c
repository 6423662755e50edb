/* A resource that runs out of memory when it is told to. */
#include "base/checked.h"
#include "base/failure.h"
#include "memory/instruments/instrument.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct settings {
    uint64_t nth;
    ist_fail_options options;
} settings;

typedef struct failer {
    ist_resource *upstream, *self;
    settings settings;
    _Atomic uint64_t allocations;
} failer;

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    failer *f = state;
    uint64_t number = ++f->allocations;
    if (number == f->settings.nth || (number > f->settings.nth && f->settings.options.onward))
        return ist_fail(IST_OUT_OF_MEMORY, "%s: allocation %" PRIu64 ", of %zu bytes, was set to fail",
                        f->self->name, number, bytes);
    return ist_allocate(f->upstream, bytes, alignment, stream, out);
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = isti_wrapper_deallocate,
    .destroy = free,
    .is_transparent = true,
};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    const settings *read = given->options;
    return ist_fail_create(given->upstreams[0], read->nth, &read->options, out);
}

const isti_form isti_fail_form = {
    "fail",
    .least_upstreams = 1,
    .most_upstreams = 1,
    .build = build,
    .options = {{"nth", ISTI_OPTION_COUNT, offsetof(settings, nth), .is_required = true},
                {"onward", ISTI_OPTION_FLAG, offsetof(settings, options.onward)}},
};

ist_status ist_fail_create(ist_resource *upstream, uint64_t nth, const ist_fail_options *options,
                           ist_resource **out) {
    ISTI_REQUIRE(upstream);
    ISTI_REQUIRE(out);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_fail_options));
    if (nth == 0)
        return ist_fail(IST_INVALID_ARGUMENT, "fail: allocations count from 1, so nth cannot be 0");
    failer *f = isti_new(1, sizeof *f, "a resource");
    if (!f)
        return IST_OUT_OF_MEMORY;
    f->upstream = upstream;
    f->settings = (settings){nth, {.onward = options && options->onward}};
    IST_TRY(isti_wrapper_create(&isti_fail_form, &f->settings, &table, f, upstream, &f->self));
    *out = f->self;
    return IST_OK;
}
