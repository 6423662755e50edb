/* A binary buddy system. A piece of 2^k bytes lies at a multiple of 2^k within its chunk, whose own address
 * may be less aligned than that. */
#include <isthmus/buddy.h>

#include "base/failure.h"
#include "memory/caches/cache.h"

enum {
    DEFAULT_CHUNK_BYTES = 2 << 20, /* a GPU's page */
    ORDERS = ISTI_MAX_BLOCK_LOG2 + 1,
};

extern const isti_form isti_buddy_form;

typedef struct buddy {
    isti_cache cache;
    size_t chunk_bytes, smallest_bytes;
    isti_piece *free[ORDERS];
    uint64_t stocked_orders; /* a bit for each list that may have a piece */
} buddy;

static unsigned order_of(const buddy *b, const isti_cache_request *request) {
    return isti_log2_up(isti_max(request->span, b->smallest_bytes));
}

static void list(buddy *b, isti_piece *piece) {
    unsigned order = isti_log2_down(piece->bytes);
    isti_piece_list(piece, &b->free[order]);
    b->stocked_orders |= UINT64_C(1) << order;
}

/* Halves a piece for as long as one half has room for the aligned block, and lists the other halves. */
static isti_piece *split(buddy *b, isti_piece *piece, const isti_cache_request *request) {
    while (piece->bytes > b->smallest_bytes) {
        size_t half = piece->bytes / 2;
        bool keeps_lower = isti_cache_fits(request, piece->start, half);
        if (!keeps_lower && !isti_cache_fits(request, piece->start + half, half))
            break;
        isti_piece *upper = isti_piece_create(&b->cache, piece->chunk, piece, piece->start + half, half);
        piece->bytes = half;
        isti_dependencies_copy(&upper->after, &piece->after, &b->cache.stock);
        list(b, keeps_lower ? upper : piece);
        piece = keeps_lower ? piece : upper;
    }
    return piece;
}

static ist_status take(isti_cache *cache, const isti_cache_request *request, isti_piece **out) {
    buddy *b = (buddy *)cache;
    unsigned least = order_of(b, request);
    for (uint64_t orders = b->stocked_orders >> least << least; orders; orders &= orders - 1) {
        unsigned order = (unsigned)__builtin_ctzll(orders);
        isti_piece *piece = NULL;
        if (!b->free[order])
            b->stocked_orders &= ~(UINT64_C(1) << order);
        IST_TRY(isti_cache_pick(cache, b->free[order], request, true, &piece));
        if (!piece)
            continue;
        size_t splits = order - least;
        IST_TRY(isti_cache_reserve(cache, splits, splits * isti_dependencies_count(&piece->after)));
        isti_piece_unlist(piece);
        *out = split(b, piece, request);
        break;
    }
    return IST_OK;
}

static void put(isti_cache *cache, isti_piece *piece) {
    while (piece->bytes < piece->chunk->bytes) {
        bool is_upper = (piece->start - piece->chunk->start) & piece->bytes;
        isti_piece *other = is_upper ? piece->below : piece->above;
        if (!other->link || other->bytes != piece->bytes)
            break;
        piece->start = isti_min(piece->start, other->start);
        piece->bytes *= 2;
        isti_piece_dissolve(cache, other, &piece->after);
    }
    list((buddy *)cache, piece);
}

static isti_chunk_plan plan(const isti_cache *cache, const isti_cache_request *request, size_t room) {
    const buddy *b = (const buddy *)cache;
    size_t needed = (size_t)1 << order_of(b, request);
    if (needed > room)
        return (isti_chunk_plan){0};
    size_t bytes = isti_min(isti_max(needed, b->chunk_bytes), (size_t)1 << isti_log2_down(room));
    return (isti_chunk_plan){bytes, request->alignment};
}

static void add_chunk(isti_cache *cache, isti_chunk *chunk, const isti_cache_request *request) {
    (void)request;
    isti_piece *whole = isti_piece_create(cache, chunk, NULL, chunk->start, chunk->bytes);
    isti_dependencies_move(&whole->after, &chunk->after, &cache->stock);
    chunk->top = chunk->bytes;
    list((buddy *)cache, whole);
}

static size_t largest_free(const isti_cache *cache) {
    const buddy *b = (const buddy *)cache;
    for (unsigned order = ORDERS; order-- > 0;)
        if (b->free[order])
            return (size_t)1 << order;
    return 0;
}

static const isti_cache_strategy strategy = {
    .form = &isti_buddy_form,
    .has_free_lists = true,
    .take = take,
    .put = put,
    .plan = plan,
    .add_chunk = add_chunk,
    .largest_free = largest_free,
};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    return ist_buddy_create(given->upstreams[0], given->options, out);
}

const isti_form isti_buddy_form = {
    "buddy",
    .least_upstreams = 1,
    .most_upstreams = 1,
    .build = build,
    .options = {{"chunk", ISTI_OPTION_SIZE, offsetof(ist_buddy_options, chunk_bytes)},
                {"smallest", ISTI_OPTION_SIZE, offsetof(ist_buddy_options, smallest_bytes)},
                {"max", ISTI_OPTION_SIZE, offsetof(ist_buddy_options, max_bytes)}},
};

static ist_status check_options(const ist_buddy_options *options) {
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_buddy_options));
    IST_TRY(isti_cache_check_power_of_two(&isti_buddy_form, "chunk", options->chunk_bytes));
    IST_TRY(isti_cache_check_power_of_two(&isti_buddy_form, "smallest", options->smallest_bytes));
    if (options->chunk_bytes && options->smallest_bytes > options->chunk_bytes)
        return ist_fail(IST_INVALID_ARGUMENT, "buddy: 'smallest' is %zu bytes, but 'chunk' is only %zu",
                        options->smallest_bytes, options->chunk_bytes);
    return IST_OK;
}

ist_status ist_buddy_create(ist_resource *upstream, const ist_buddy_options *options, ist_resource **out) {
    ISTI_REQUIRE(upstream);
    ISTI_REQUIRE(out);
    ist_buddy_options given = options ? *options : (ist_buddy_options){0};
    IST_TRY(check_options(&given));
    buddy *b = isti_new(1, sizeof *b, "a buddy cache");
    if (!b)
        return IST_OUT_OF_MEMORY;
    b->chunk_bytes = given.chunk_bytes ? given.chunk_bytes : DEFAULT_CHUNK_BYTES;
    b->smallest_bytes = isti_max(given.smallest_bytes, upstream->alignment);
    b->cache = (isti_cache){&strategy, given.max_bytes, b->chunk_bytes};
    return isti_cache_create(&b->cache, upstream, &given, out);
}
