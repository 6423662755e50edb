/* Several upstreams, tried in turn. */
#include <isthmus/adaptors.h>

#include "base/failure.h"
#include "memory/adaptors/books.h"

#include <stdio.h>
#include <string.h>

enum {
    CAUSES_BYTES = ISTI_MESSAGE_BYTES - 256, /* the rest is for the resource's name and the request */
    MARKS_BYTES = sizeof " [1] ...",
};

/* Adds this thread's message, within its share of the room that is left. A long one loses its middle, since
 * it starts with the resource and ends with the deepest cause. */
static void add_cause(char causes[CAUSES_BYTES], size_t index, size_t count) {
    const char *cause = ist_last_error();
    size_t used = strlen(causes), length = strlen(cause);
    size_t share = (CAUSES_BYTES - used) / (count - index) - MARKS_BYTES;
    size_t head = length <= share ? length : share / 3, tail = length <= share ? 0 : share - head;
    snprintf(causes + used, CAUSES_BYTES - used, " [%zu] %.*s%s%s", index + 1, (int)head, cause,
             tail ? "..." : "", cause + length - tail);
}

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    isti_books *books = state;
    const ist_resource *self = books->self;
    char causes[CAUSES_BYTES];
    causes[0] = '\0';
    for (size_t i = 0; i < self->upstream_count; i++) {
        ist_status status = isti_books_allocate(books, i, bytes, alignment, stream, out);
        if (status != IST_OUT_OF_MEMORY)
            return status;
        add_cause(causes, i, self->upstream_count);
    }
    return ist_fail(IST_OUT_OF_MEMORY, "%s: no upstream has room for %zu bytes:%s", self->name, bytes,
                    causes);
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = isti_books_deallocate,
    .block_bytes = isti_books_block_bytes,
    .check_release = isti_books_check_release,
    .destroy = isti_books_destroy,
};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    return ist_fallback_create(given->upstreams, given->upstream_count, NULL, out);
}

const isti_form isti_fallback_form = {"fallback", .least_upstreams = 1,
                                      .most_upstreams = IST_RESOURCE_MAX_UPSTREAMS, .build = build};

ist_status ist_fallback_create(ist_resource *const *upstreams, size_t upstream_count,
                               const ist_fallback_options *options, ist_resource **out) {
    ISTI_REQUIRE(upstreams);
    ISTI_REQUIRE(out);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_fallback_options));
    if (upstream_count == 0)
        return ist_fail(IST_INVALID_ARGUMENT, "fallback needs at least one upstream");
    isti_books books = {0};
    isti_recipe recipe = {&isti_fallback_form, NULL, &table, &books, .upstreams = upstreams, upstream_count};
    return isti_books_create(recipe, sizeof books, out);
}
