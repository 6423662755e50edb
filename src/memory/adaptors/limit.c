/* A cap on the bytes that are live at once. */
#include <isthmus/adaptors.h>

#include "base/failure.h"
#include "memory/adaptors/books.h"

typedef struct limit {
    isti_books books;
    size_t max_bytes;
    _Atomic size_t live_bytes; /* with the requests that the upstream has yet to answer */
} limit;

static ist_status charge(limit *l, size_t bytes) {
    size_t live = l->live_bytes;
    do
        if (bytes > l->max_bytes - live)
            return ist_fail(IST_OUT_OF_MEMORY, "%s: %zu bytes, with %zu live, would pass its maximum of %zu",
                            l->books.self->name, bytes, live, l->max_bytes);
    while (!atomic_compare_exchange_weak(&l->live_bytes, &live, live + bytes));
    return IST_OK;
}

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    limit *l = state;
    IST_TRY(charge(l, bytes));
    ist_status status = isti_books_allocate(&l->books, 0, bytes, alignment, stream, out);
    if (status != IST_OK)
        l->live_bytes -= bytes;
    return status;
}

static ist_status deallocate(void *state, void *block, size_t bytes, ist_stream *stream) {
    limit *l = state;
    IST_TRY(isti_books_deallocate(&l->books, block, bytes, stream));
    l->live_bytes -= bytes;
    return IST_OK;
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = deallocate,
    .block_bytes = isti_books_block_bytes,
    .check_release = isti_books_check_release,
    .destroy = isti_books_destroy,
};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    return ist_limit_create(given->upstreams[0], *(const size_t *)given->options, NULL, out);
}

const isti_form isti_limit_form = {
    "limit",
    .least_upstreams = 1,
    .most_upstreams = 1,
    .build = build,
    .options = {{"max", ISTI_OPTION_SIZE, .is_required = true}},
};

ist_status ist_limit_create(ist_resource *upstream, size_t max_bytes, const ist_limit_options *options,
                            ist_resource **out) {
    ISTI_REQUIRE(upstream);
    ISTI_REQUIRE(out);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_limit_options));
    if (max_bytes == 0)
        return ist_fail(IST_INVALID_ARGUMENT, "limit: the maximum is 0; `terminal` refuses every request");
    limit l = {.max_bytes = max_bytes};
    isti_recipe recipe = {&isti_limit_form, &max_bytes, &table, &l, .upstreams = &upstream, 1};
    return isti_books_create(recipe, sizeof l, out);
}
