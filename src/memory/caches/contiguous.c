/* Bump allocation in a single chunk. */
#include <isthmus/contiguous.h>

#include "base/failure.h"
#include "memory/caches/bump.h"

enum {
    DEFAULT_BYTES = 4 << 20
};

extern const isti_form isti_contiguous_form;

typedef struct contiguous {
    isti_bump bump;
    isti_piece *lowest; /* of the live pieces */
} contiguous;

static ist_status take(isti_cache *cache, const isti_cache_request *request, isti_piece **out) {
    IST_TRY(isti_bump_take(cache, request, out));
    if (*out && !(*out)->below)
        ((contiguous *)cache)->lowest = *out;
    return IST_OK;
}

static void put(isti_cache *cache, isti_piece *piece) {
    if (!piece->below)
        ((contiguous *)cache)->lowest = piece->above;
    isti_bump_put(cache, piece);
}

/* Its size is its maximum, so there is room only while it has no chunk. */
static isti_chunk_plan plan(const isti_cache *cache, const isti_cache_request *request, size_t room) {
    bool can_serve = room == cache->max_bytes && request->span <= room;
    return (isti_chunk_plan){can_serve ? room : 0, request->alignment};
}

static const isti_cache_strategy strategy = {
    .form = &isti_contiguous_form,
    .has_readable_gaps = true, /* a copy of the extent takes them along */
    .take = take,
    .put = put,
    .plan = plan,
    .add_chunk = isti_bump_add_chunk,
    .largest_free = isti_bump_largest_free,
    .forget_chunk = isti_bump_forget_chunk,
};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    return ist_contiguous_create(given->upstreams[0], given->options, out);
}

const isti_form isti_contiguous_form = {
    "contiguous",
    .least_upstreams = 1,
    .most_upstreams = 1,
    .build = build,
    .options = {{"size", ISTI_OPTION_SIZE, offsetof(ist_contiguous_options, size_bytes)}},
};

ist_status ist_contiguous_create(ist_resource *upstream, const ist_contiguous_options *options,
                                 ist_resource **out) {
    ISTI_REQUIRE(upstream);
    ISTI_REQUIRE(out);
    ist_contiguous_options given = options ? *options : (ist_contiguous_options){0};
    IST_TRY(ISTI_CHECK_RESERVED(&given, ist_contiguous_options));
    IST_TRY(isti_cache_check_size(&isti_contiguous_form, "size", given.size_bytes));
    contiguous *c = isti_new(1, sizeof *c, "a contiguous resource");
    if (!c)
        return IST_OUT_OF_MEMORY;
    c->bump = (isti_bump){{&strategy, given.size_bytes ? given.size_bytes : DEFAULT_BYTES},
                          .always_starts_over = true};
    return isti_cache_create(&c->bump.cache, upstream, &given, out);
}

ist_status ist_contiguous_extent(ist_resource *resource, void **start, size_t *bytes) {
    ISTI_REQUIRE(resource);
    ISTI_REQUIRE(start);
    ISTI_REQUIRE(bytes);
    isti_cache *cache = NULL;
    IST_TRY(isti_cache_find(resource, &isti_contiguous_form, "ist_resource_upstream reaches one further in",
                            &cache));
    isti_lock_acquire(&cache->lock);
    const isti_piece *lowest = ((contiguous *)cache)->lowest;
    const isti_piece *highest = lowest ? lowest->chunk->highest : NULL;
    *start = lowest ? lowest->live.block : NULL;
    *bytes = lowest ? highest->start + highest->bytes - lowest->start : 0;
    isti_lock_release(&cache->lock);
    return IST_OK;
}
