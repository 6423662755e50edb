/* A choice between two upstreams, by size or by a user's predicate. */
#include <isthmus/adaptors.h>

#include "base/failure.h"
#include "memory/adaptors/books.h"
#include "memory/adaptors/names.h"

typedef struct route {
    isti_books books;
    size_t above_bytes;
    ist_route_predicate *predicate;
    void *context;
} route;

typedef struct spec_options {
    size_t above_bytes;
    const char *predicate;
} spec_options;

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    route *r = state;
    bool holds = r->predicate ? r->predicate(r->context, bytes, alignment, stream) : bytes > r->above_bytes;
    return isti_books_allocate(&r->books, holds, bytes, alignment, stream, out);
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = isti_books_deallocate,
    .block_bytes = isti_books_block_bytes,
    .check_release = isti_books_check_release,
    .destroy = isti_books_destroy,
};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    const spec_options *written = given->options;
    if ((written->above_bytes != 0) == (written->predicate != NULL))
        return ist_fail(IST_INVALID_ARGUMENT, "route needs exactly one of the options above and if");
    if (!written->predicate)
        return ist_route_create(given->upstreams[0], given->upstreams[1], written->above_bytes, NULL, out);
    isti_definition found;
    IST_TRY(isti_name_find(written->predicate, ISTI_NAME_PREDICATE, &found));
    return ist_route_create_if(given->upstreams[0], given->upstreams[1], found.predicate, found.context, NULL,
                               out);
}

const isti_form isti_route_form = {
    "route",
    .least_upstreams = 2,
    .most_upstreams = 2,
    .build = build,
    .options = {{"above", ISTI_OPTION_SIZE, offsetof(spec_options, above_bytes)},
                {"if", ISTI_OPTION_TEXT, offsetof(spec_options, predicate), .names = ISTI_NAME_PREDICATE}},
};

static ist_status create(ist_resource *const upstreams[2], route r, const char *predicate,
                         const ist_route_options *options, ist_resource **out) {
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_route_options));
    spec_options written = {r.above_bytes, predicate};
    isti_recipe recipe = {&isti_route_form, &written, &table, &r, .upstreams = upstreams, 2};
    return isti_books_create(recipe, sizeof r, out);
}

ist_status ist_route_create(ist_resource *small, ist_resource *large, size_t above_bytes,
                            const ist_route_options *options, ist_resource **out) {
    ISTI_REQUIRE(small);
    ISTI_REQUIRE(large);
    ISTI_REQUIRE(out);
    if (above_bytes == 0)
        return ist_fail(IST_INVALID_ARGUMENT, "route: every request is above 0 bytes");
    return create((ist_resource *[]){small, large}, (route){.above_bytes = above_bytes}, NULL, options, out);
}

ist_status ist_route_create_if(ist_resource *usual, ist_resource *chosen, ist_route_predicate *predicate,
                               void *context, const ist_route_options *options, ist_resource **out) {
    ISTI_REQUIRE(usual);
    ISTI_REQUIRE(chosen);
    ISTI_REQUIRE(predicate);
    ISTI_REQUIRE(out);
    isti_name name =
        isti_name_of(&(isti_definition){ISTI_NAME_PREDICATE, .predicate = predicate, .context = context});
    route r = {.predicate = predicate, .context = context};
    return create((ist_resource *[]){usual, chosen}, r, name.text, options, out);
}
