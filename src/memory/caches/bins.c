/* Bins of equal blocks. A slab is cut one block at a time, so a new one costs no more than any other call. */
#include <isthmus/bins.h>

#include "base/failure.h"
#include "memory/caches/cache.h"

enum {
    DEFAULT_LARGEST_BYTES = 1 << 20,
    BLOCKS_PER_SLAB = 64,
    SMALLEST_SLAB_BYTES = 64 << 10,
    LARGEST_SLAB_BYTES = 2 << 20,
    SIZES = ISTI_MAX_BLOCK_LOG2 + 1,
};

extern const isti_form isti_bins_form;

typedef struct bin {
    isti_piece *free;
    isti_chunk *slab; /* the one being cut, or null */
} bin;

/* Requests beyond the default alignment have bins of their own, whose slabs are aligned like their blocks.
 * The others then need no such slabs, which cost the upstream padding. */
typedef struct bins {
    isti_cache cache;
    size_t smallest_bytes, largest_bytes; /* equal with one fixed size */
    size_t slab_bytes;                    /* 0 for the default */
    bin plain[SIZES], aligned[SIZES];     /* by the size's logarithm, rounded up */
} bins;

static size_t natural_alignment_of(size_t bytes) {
    return bytes & -bytes;
}

static bool is_direct(const isti_cache *cache, const isti_cache_request *request) {
    const bins *b = (const bins *)cache;
    return request->span > b->largest_bytes || request->alignment > natural_alignment_of(b->largest_bytes);
}

static size_t block_bytes_for(const bins *b, const isti_cache_request *request) {
    size_t power = (size_t)1 << isti_log2_up(isti_max(request->span, request->alignment));
    return isti_min(isti_max(power, b->smallest_bytes), b->largest_bytes);
}

static bin *bin_for(bins *b, const isti_cache_request *request) {
    bin *row = request->alignment > b->cache.granule ? b->aligned : b->plain;
    return &row[isti_log2_up(block_bytes_for(b, request))];
}

static ist_status cut(bins *b, bin *chosen, const isti_cache_request *request, isti_piece **out) {
    isti_chunk *slab = chosen->slab;
    bool is_safe = false;
    IST_TRY(isti_cache_admit(&b->cache, &slab->after, request->stream, &is_safe));
    if (!is_safe)
        return IST_OK;
    size_t bytes = block_bytes_for(b, request);
    *out = isti_piece_create(&b->cache, slab, slab->highest, slab->start + slab->top, bytes);
    (*out)->bin = &chosen->free;
    slab->top += bytes;
    if (slab->top == slab->bytes)
        chosen->slab = NULL;
    return IST_OK;
}

/* A fresh block comes before one that another stream may still use, so that the two streams can overlap. */
static ist_status take(isti_cache *cache, const isti_cache_request *request, isti_piece **out) {
    bins *b = (bins *)cache;
    bin *chosen = bin_for(b, request);
    IST_TRY(isti_cache_reserve(cache, 1, 0));
    IST_TRY(isti_cache_pick(cache, chosen->free, request, false, out));
    if (!*out && chosen->slab)
        IST_TRY(cut(b, chosen, request, out));
    if (!*out)
        IST_TRY(isti_cache_pick(cache, chosen->free, request, true, out));
    if (*out && (*out)->link)
        isti_piece_unlist(*out);
    return IST_OK;
}

static void put(isti_cache *cache, isti_piece *piece) {
    (void)cache;
    isti_piece_list(piece, piece->bin);
}

static isti_chunk_plan plan(const isti_cache *cache, const isti_cache_request *request, size_t room) {
    const bins *b = (const bins *)cache;
    size_t block = block_bytes_for(b, request), slab = b->slab_bytes;
    if (slab == 0)
        slab = isti_min(isti_max(BLOCKS_PER_SLAB * block, SMALLEST_SLAB_BYTES), LARGEST_SLAB_BYTES);
    size_t alignment = request->alignment > cache->granule ? natural_alignment_of(block) : cache->granule;
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no bin is smaller than the granule */
    return (isti_chunk_plan){isti_min(isti_max(slab, block), room) / block * block, alignment};
}

static void add_chunk(isti_cache *cache, isti_chunk *chunk, const isti_cache_request *request) {
    bin_for((bins *)cache, request)->slab = chunk;
}

static void forget_chunk(isti_cache *cache, const isti_chunk *chunk) {
    bins *b = (bins *)cache;
    for (size_t i = 0; i < SIZES; i++) {
        if (b->plain[i].slab == chunk)
            b->plain[i].slab = NULL;
        if (b->aligned[i].slab == chunk)
            b->aligned[i].slab = NULL;
    }
}

static size_t largest_free(const isti_cache *cache) {
    const bins *b = (const bins *)cache;
    for (size_t i = SIZES; i-- > 0;)
        if (b->plain[i].free || b->plain[i].slab)
            return isti_min((size_t)1 << i, b->largest_bytes);
    return 0;
}

static const isti_cache_strategy strategy = {
    .form = &isti_bins_form,
    .has_free_lists = true,
    .take = take,
    .put = put,
    .plan = plan,
    .add_chunk = add_chunk,
    .largest_free = largest_free,
    .is_direct = is_direct,
    .forget_chunk = forget_chunk,
};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    return ist_bins_create(given->upstreams[0], given->options, out);
}

const isti_form isti_bins_form = {
    "bins",
    .least_upstreams = 1,
    .most_upstreams = 1,
    .build = build,
    .options = {{"smallest", ISTI_OPTION_SIZE, offsetof(ist_bins_options, smallest_bytes)},
                {"largest", ISTI_OPTION_SIZE, offsetof(ist_bins_options, largest_bytes)},
                {"block", ISTI_OPTION_SIZE, offsetof(ist_bins_options, block_bytes)},
                {"slab", ISTI_OPTION_SIZE, offsetof(ist_bins_options, slab_bytes)},
                {"max", ISTI_OPTION_SIZE, offsetof(ist_bins_options, max_bytes)}},
};

static ist_status check_options(const ist_bins_options *options) {
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_bins_options));
    IST_TRY(isti_cache_check_power_of_two(&isti_bins_form, "smallest", options->smallest_bytes));
    IST_TRY(isti_cache_check_power_of_two(&isti_bins_form, "largest", options->largest_bytes));
    IST_TRY(isti_cache_check_size(&isti_bins_form, "block", options->block_bytes));
    IST_TRY(isti_cache_check_size(&isti_bins_form, "slab", options->slab_bytes));
    if (options->block_bytes && (options->smallest_bytes || options->largest_bytes))
        return ist_fail(IST_INVALID_ARGUMENT, "bins: 'block' gives one size, so it excludes '%s'",
                        options->smallest_bytes ? "smallest" : "largest");
    if (options->largest_bytes && options->smallest_bytes > options->largest_bytes)
        return ist_fail(IST_INVALID_ARGUMENT, "bins: 'smallest' is %zu bytes, but 'largest' is only %zu",
                        options->smallest_bytes, options->largest_bytes);
    return IST_OK;
}

ist_status ist_bins_create(ist_resource *upstream, const ist_bins_options *options, ist_resource **out) {
    ISTI_REQUIRE(upstream);
    ISTI_REQUIRE(out);
    ist_bins_options given = options ? *options : (ist_bins_options){0};
    IST_TRY(check_options(&given));
    bins *b = isti_new(1, sizeof *b, "a cache of bins");
    if (!b)
        return IST_OUT_OF_MEMORY;
    size_t fixed = isti_align_up(given.block_bytes, upstream->alignment);
    size_t largest = given.largest_bytes ? given.largest_bytes : DEFAULT_LARGEST_BYTES;
    b->smallest_bytes = fixed ? fixed : isti_max(given.smallest_bytes, upstream->alignment);
    b->largest_bytes = fixed ? fixed : isti_max(largest, b->smallest_bytes);
    b->slab_bytes = given.slab_bytes;
    b->cache = (isti_cache){&strategy, given.max_bytes, b->largest_bytes};
    return isti_cache_create(&b->cache, upstream, &given, out);
}
