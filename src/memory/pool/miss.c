/* What a pool does when a lane has no room: whose memory to take, and when to grow instead. */
#include "memory/pool/pool.h"

enum {
    QUARRELS_BEFORE_PARTING = 32,
    LEAST_SLACK = 128 << 20,
    TOLERATED_EXCESS = 64 << 20,
};

/* Streams that keep taking each other's memory run one after another, and miss all the time. Once that has
 * gone on for a while, a quarter more memory than is ever live is a fair price for parting them. */
static bool should_part(isti_pool *p, const isti_request *request) {
    bool was_robbed = request->lane->was_robbed;
    request->lane->was_robbed = false;
    p->quarrels += was_robbed;
    size_t slack = isti_max(p->peak_live_bytes / 4, p->may_take_pending ? LEAST_SLACK : 0);
    return was_robbed && p->quarrels > QUARRELS_BEFORE_PARTING &&
           p->supply.reserved_bytes + request->bytes <= p->peak_live_bytes + slack;
}

static isti_pool_block *search_own_lane(const isti_request *request) {
    return isti_index_search(&request->lane->index, request->bytes, request->alignment);
}

static ist_status search(isti_pool *p, const isti_request *request, isti_pool_block **out) {
    *out = search_own_lane(request);
    return *out ? IST_OK : isti_search_everywhere(&p->heap, request, out);
}

/* Other threads go on during the growth, and may use the free memory that it counted on. */
static ist_status grow_until_found(isti_pool *p, const isti_request *request, isti_growth growth,
                                   isti_pool_block **out) {
    while (!*out) {
        IST_TRY(isti_supply_grow(&p->supply, request, growth));
        IST_TRY(search(p, request, out));
    }
    return IST_OK;
}

static void shrink(isti_pool *p) {
    isti_heap_resume(&p->heap);
    isti_supply_shrink(&p->supply, 0);
    isti_heap_stop(&p->heap);
}

/* For when growth was refused. Once all is idle, there may be room here, or pages and chunks to give back. */
static ist_status reclaim(isti_pool *p, const isti_request *request, isti_pool_block **out) {
    isti_heap_resume(&p->heap);
    ist_status status = isti_heap_settle(&p->heap);
    isti_heap_stop(&p->heap);
    IST_TRY(status);
    IST_TRY(search(p, request, out));
    if (*out)
        return IST_OK;
    shrink(p);
    IST_TRY(search(p, request, out));
    return grow_until_found(p, request, ISTI_GROW_EXACTLY, out);
}

static ist_status search_without_gap(isti_pool *p, isti_request *request, isti_pool_block **out) {
    request->bytes -= request->gap_bytes;
    ist_status status = search(p, request, out);
    if (!*out)
        request->bytes += request->gap_bytes;
    return status;
}

static ist_status find_room(isti_pool *p, isti_request *request, isti_pool_block **out) {
    if ((*out = search_own_lane(request)))
        return IST_OK;
    if (should_part(p, request) && isti_supply_grow(&p->supply, request, ISTI_GROW_APART) != IST_OK)
        p->quarrels = 0;
    IST_TRY(search(p, request, out));
    if (!*out && request->gap_bytes != 0)
        IST_TRY(search_without_gap(p, request, out));
    /* Chunks never join, so ever larger requests would otherwise leave a trail of useless ones. */
    if (!*out && !p->supply.page_bytes &&
        p->supply.reserved_bytes > 2 * p->peak_live_bytes + TOLERATED_EXCESS)
        shrink(p);
    ist_status status = grow_until_found(p, request, ISTI_GROW_AMPLY, out);
    if (status != IST_OUT_OF_MEMORY)
        return status;
    request->bytes -= request->gap_bytes;
    return reclaim(p, request, out);
}

static ist_status explain_exhaustion(const isti_pool *p, size_t requested_bytes) {
    ist_resource_stats stats;
    isti_heap_count_live(&p->heap, &stats);
    return isti_explain_exhaustion(p->self, requested_bytes, stats.live_bytes, p->supply.reserved_bytes,
                                   isti_search_largest(&p->heap), ist_last_error());
}

static ist_status serve(isti_pool *p, isti_request *request, size_t requested_bytes, void **out) {
    ist_resource_stats stats;
    isti_heap_count_live(&p->heap, &stats);
    p->peak_live_bytes = isti_max(p->peak_live_bytes, stats.live_bytes);
    isti_pool_block *block = NULL;
    ist_status status = find_room(p, request, &block);
    if (status != IST_OK)
        return status == IST_OUT_OF_MEMORY ? explain_exhaustion(p, requested_bytes) : status;
    IST_TRY(isti_heap_provision(&p->heap, request->lane));
    block = isti_lane_cut(request->lane, block, request->bytes, request->alignment);
    isti_live_add(&request->lane->live, block, requested_bytes);
    p->peak_live_bytes = isti_max(p->peak_live_bytes, stats.live_bytes + requested_bytes);
    *out = (void *)block->address;
    return IST_OK;
}

ist_status isti_pool_obtain(isti_pool *pool, isti_request request, size_t requested_bytes, void **out) {
    if (isti_hooks_running == 0 && !isti_lock_is_mine(&pool->lock))
        isti_lock_acquire(&pool->lock);
    else if (!isti_lock_acquire_unless_stuck(&pool->lock))
        return ist_fail(IST_OUT_OF_MEMORY, "%s cannot grow for a hook while it is growing already",
                        pool->self->name);
    ist_stream *stream = request.stream;
    ist_status status =
        isti_heap_open_lane(&pool->heap, isti_pool_key(stream), stream->timeline, &request.lane);
    if (status == IST_OK) {
        isti_heap_poll(&pool->heap);
        isti_heap_stop(&pool->heap);
        status = serve(pool, &request, requested_bytes, out);
        isti_heap_resume(&pool->heap);
    }
    isti_lock_release(&pool->lock);
    return status;
}
