/* Why no dependency is lost: both parts of a split keep the fence; blocks merge only if both are idle, or
 * within one lane and under its newest fence; and a block that is taken across lanes waits for the fence of
 * every part. */
#include "memory/pool/free_store.h"

#include "base/checked.h"
#include "device/raw.h"

#include <stdlib.h>

enum {
    MAX_LANES = 256,     /* a free on one more busy stream waits for it */
    RESERVED_BLOCKS = 3, /* a segment, and what a take leaves on either side */
};

typedef struct isti_lane {
    struct isti_lane *next;
    uint64_t stream_id;
    isti_pool_block *oldest, *newest; /* their fences finish in this order */
    isti_free_index index;
} lane;

typedef struct isti_fence {
    ist_event *event;
    lane *lane;
    size_t blocks;
    struct isti_fence *next_spare;
} fence;

/* The host is in no stream, so what it can touch is of no use to anyone until it is idle. */
static bool may_take_pending(const isti_free_store *store) {
    return store->space.kind == IST_MEMORY_DEVICE;
}

/* Records */

static void keep_spare_block(isti_free_store *store, isti_pool_block *block) {
    block->above = store->spare_blocks;
    store->spare_blocks = block;
    store->spare_block_count++;
}

static isti_pool_block *use_spare_block(isti_free_store *store, uintptr_t address, size_t bytes) {
    isti_pool_block *block = store->spare_blocks;
    store->spare_blocks = block->above;
    store->spare_block_count--;
    *block = (isti_pool_block){.address = address, .bytes = bytes};
    return block;
}

ist_status isti_store_reserve(isti_free_store *store) {
    while (store->spare_block_count < RESERVED_BLOCKS) {
        isti_pool_block *block = isti_new(1, sizeof *block, "a pool's record of a block");
        if (!block)
            return IST_OUT_OF_MEMORY;
        keep_spare_block(store, block);
    }
    return IST_OK;
}

/* Fences */

static fence *record_fence(isti_free_store *store, lane *home, ist_stream *stream) {
    if (!store->spare_fences) {
        fence *fresh = calloc(1, sizeof *fresh);
        if (!fresh || ist_event_create(store->space.device, NULL, &fresh->event) != IST_OK) {
            free(fresh);
            return NULL;
        }
        store->spare_fences = fresh;
    }
    fence *recorded = store->spare_fences;
    if (ist_event_record(recorded->event, stream) != IST_OK)
        return NULL;
    store->spare_fences = recorded->next_spare;
    recorded->lane = home;
    return recorded;
}

/* Places the block in the fence's lane, just after `older`, which is null only if the lane is empty. */
static void attach_fence(isti_pool_block *block, fence *guard, isti_pool_block *older) {
    lane *home = guard->lane;
    guard->blocks++;
    block->fence = guard;
    block->older = older;
    block->newer = older ? older->newer : NULL;
    *(block->older ? &block->older->newer : &home->oldest) = block;
    *(block->newer ? &block->newer->older : &home->newest) = block;
}

/* Takes a free block out of its index and its lane. */
static void withdraw(isti_free_store *store, isti_pool_block *block) {
    isti_index_remove(block);
    fence *guard = block->fence;
    if (!guard)
        return;
    block->fence = NULL;
    *(block->older ? &block->older->newer : &guard->lane->oldest) = block->newer;
    *(block->newer ? &block->newer->older : &guard->lane->newest) = block->older;
    if (--guard->blocks == 0) {
        guard->next_spare = store->spare_fences;
        store->spare_fences = guard;
    }
}

/* Splitting and merging */

/* Cuts a free block after `bytes`, and gives the upper part. */
static isti_pool_block *split(isti_free_store *store, isti_pool_block *block, size_t bytes) {
    isti_free_index *index = block->index;
    isti_index_remove(block);
    isti_pool_block *upper = use_spare_block(store, block->address + bytes, block->bytes - bytes);
    upper->below = block;
    upper->above = block->above;
    if (upper->above)
        upper->above->below = upper;
    block->above = upper;
    block->bytes = bytes;
    if (block->fence)
        attach_fence(upper, block->fence, block);
    isti_index_insert(index, block);
    isti_index_insert(index, upper);
    return upper;
}

/* Extends the block over the one above it. No index holds either. */
static void absorb_above(isti_free_store *store, isti_pool_block *block) {
    isti_pool_block *upper = block->above;
    block->bytes += upper->bytes;
    block->above = upper->above;
    if (block->above)
        block->above->below = block;
    keep_spare_block(store, upper);
}

/* Joins a block that no index holds with those of its neighbours that `index` holds. */
static isti_pool_block *merge(isti_free_store *store, isti_pool_block *block, const isti_free_index *index) {
    if (block->above && block->above->index == index) {
        withdraw(store, block->above);
        absorb_above(store, block);
    }
    if (block->below && block->below->index == index) {
        block = block->below;
        withdraw(store, block);
        absorb_above(store, block);
    }
    return block;
}

static void make_idle(isti_free_store *store, isti_pool_block *block) {
    isti_index_insert(&store->idle, merge(store, block, &store->idle));
}

/* Lanes */

static lane *find_lane(isti_free_store *store, const ist_stream *stream) {
    uint64_t id = stream->id;
    for (lane **link = &store->lanes; *link; link = &(*link)->next) {
        lane *found = *link;
        if (found->stream_id == id) {
            *link = found->next;
            found->next = store->lanes;
            store->lanes = found;
            return found;
        }
    }
    return NULL;
}

static void retire_oldest(isti_free_store *store, lane *home) {
    isti_pool_block *block = home->oldest;
    withdraw(store, block);
    make_idle(store, block);
}

static ist_status retire_finished_in(isti_free_store *store, lane *home) {
    if (!home->newest)
        return IST_OK;
    const fence *last = home->newest->fence;
    bool all_finished = false;
    IST_TRY(ist_event_query(last->event, &all_finished));
    while (home->oldest) {
        bool finished = all_finished;
        if (!finished && home->oldest->fence != last)
            IST_TRY(ist_event_query(home->oldest->fence->event, &finished));
        if (!finished)
            break;
        retire_oldest(store, home);
    }
    return IST_OK;
}

static void close_empty_lanes(isti_free_store *store) {
    for (lane **link = &store->lanes; *link;) {
        lane *each = *link;
        if (each->oldest) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        store->lane_count--;
        free(each);
    }
}

static ist_status retire_finished(isti_free_store *store) {
    for (lane *each = store->lanes; each; each = each->next)
        IST_TRY(retire_finished_in(store, each));
    close_empty_lanes(store);
    return IST_OK;
}

static lane *open_lane(isti_free_store *store, const ist_stream *stream) {
    lane *home = find_lane(store, stream);
    if (home)
        return home;
    if (store->lane_count == MAX_LANES)
        retire_finished(store);
    home = store->lane_count < MAX_LANES ? calloc(1, sizeof *home) : NULL;
    if (!home)
        return NULL;
    home->stream_id = stream->id;
    home->next = store->lanes;
    store->lanes = home;
    store->lane_count++;
    return home;
}

ist_status isti_store_settle(isti_free_store *store) {
    ist_status status = IST_OK;
    for (lane *each = store->lanes; each; each = each->next) {
        ist_status waited = each->newest ? ist_event_wait(each->newest->fence->event) : IST_OK;
        if (waited != IST_OK)
            status = waited;
        while (each->oldest)
            retire_oldest(store, each);
    }
    close_empty_lanes(store);
    return status;
}

/* Putting */

void isti_store_put(isti_free_store *store, isti_pool_block *block, ist_stream *stream) {
    lane *home = stream ? open_lane(store, stream) : NULL;
    fence *guard = home ? record_fence(store, home, stream) : NULL;
    if (!guard) {
        if (stream)
            ist_stream_wait(stream);
        make_idle(store, block);
        return;
    }
    /* Where pending blocks cannot be taken, merging would only put off the older one's return, for ever if
     * the frees keep coming. */
    if (may_take_pending(store))
        block = merge(store, block, &home->index);
    attach_fence(block, guard, home->newest);
    isti_index_insert(&home->index, block);
}

void isti_store_add_segment(isti_free_store *store, void *memory, size_t bytes, ist_stream *stream) {
    isti_store_put(store, use_spare_block(store, (uintptr_t)memory, bytes), stream);
}

void isti_store_remove_segment(isti_free_store *store, isti_pool_block *segment) {
    withdraw(store, segment);
    keep_spare_block(store, segment);
}

/* Taking */

static bool is_free(const isti_pool_block *block) {
    return block && block->index;
}

/* The block at which `bytes` can start in the stretch of free blocks that begins with `first`, or null. */
static isti_pool_block *fit_in_stretch(isti_pool_block *first, size_t bytes, size_t alignment) {
    uintptr_t start = first->address + isti_block_padding(first, alignment);
    for (isti_pool_block *last = first; is_free(last); last = last->above) {
        uintptr_t end = last->address + last->bytes;
        if (end <= start)
            first = last->above;
        else if (end - start >= bytes)
            return first;
    }
    return NULL;
}

/* Idle blocks never adjoin, so a stretch with a pending block has one in first or second place. */
static isti_pool_block *search_stretches(const isti_free_store *store, size_t bytes, size_t alignment) {
    for (const lane *each = store->lanes; each; each = each->next)
        for (isti_pool_block *block = each->oldest; block; block = block->newer) {
            isti_pool_block *first = is_free(block->below) && !block->below->fence ? block->below : block;
            isti_pool_block *found = is_free(first->below) ? NULL : fit_in_stretch(first, bytes, alignment);
            if (found)
                return found;
        }
    return NULL;
}

/* For when the quick look has missed: whatever avoids growth, the least entangled first. Of the lanes, the
 * one that was used longest ago is likely to finish soonest. */
static isti_pool_block *search_everywhere(const isti_free_store *store, size_t bytes, size_t alignment) {
    isti_pool_block *found = isti_index_find(&store->idle, bytes, alignment);
    if (!found)
        found = isti_index_search(&store->idle, bytes, alignment);
    if (found || !may_take_pending(store))
        return found;
    for (const lane *each = store->lanes; each; each = each->next) {
        isti_pool_block *candidate = isti_index_find(&each->index, bytes, alignment);
        if (candidate)
            found = candidate;
    }
    return found ? found : search_stretches(store, bytes, alignment);
}

/* Of the two blocks that need no wait, the closer fit leaves the other for a request that only it can serve.
 */
ist_status isti_store_find(isti_free_store *store, const isti_request *request, isti_pool_block **out) {
    lane *own = may_take_pending(store) ? find_lane(store, request->stream) : NULL;
    *out = own ? isti_index_find(&own->index, request->bytes, request->alignment) : NULL;
    isti_pool_block *idle = isti_index_find(&store->idle, request->bytes, request->alignment);
    if (idle && (!*out || idle->bytes < (*out)->bytes))
        *out = idle;
    if (*out)
        return IST_OK;
    IST_TRY(retire_finished(store));
    *out = search_everywhere(store, request->bytes, request->alignment);
    return IST_OK;
}

static uintptr_t start_in(const isti_pool_block *found, const isti_request *request) {
    return found->address + isti_block_padding(found, request->alignment);
}

/* The first block from `part` up to `end` that a stream other than `stream` may still use, or null. */
static const isti_pool_block *next_contended(const isti_pool_block *part, uintptr_t end,
                                             const ist_stream *stream) {
    for (; part && part->address < end; part = part->above)
        if (part->fence && part->fence->lane->stream_id != stream->id)
            return part;
    return NULL;
}

bool isti_store_is_contended(const isti_pool_block *found, const isti_request *request) {
    return next_contended(found, start_in(found, request) + request->bytes, request->stream) != NULL;
}

/* Makes one live block out of the free ones from `start`, which lies in `block`, to `end`. */
static isti_pool_block *cut_out(isti_free_store *store, isti_pool_block *block, uintptr_t start,
                                uintptr_t end) {
    if (start > block->address)
        block = split(store, block, start - block->address);
    for (isti_pool_block *part = block;; part = block->above) {
        if (part->address + part->bytes > end)
            split(store, part, end - part->address);
        withdraw(store, part);
        if (part != block)
            absorb_above(store, block);
        if (block->address + block->bytes == end)
            return block;
    }
}

ist_status isti_store_take(isti_free_store *store, isti_pool_block *found, const isti_request *request,
                           isti_pool_block **out) {
    uintptr_t start = start_in(found, request), end = start + request->bytes;
    for (const isti_pool_block *part = found; (part = next_contended(part, end, request->stream));
         part = part->above)
        IST_TRY(ist_stream_wait_event(request->stream, part->fence->event));
    *out = cut_out(store, found, start, end);
    return IST_OK;
}

void isti_store_destroy(isti_free_store *store) {
    while (store->spare_blocks)
        free(use_spare_block(store, 0, 0));
    while (store->spare_fences) {
        fence *spare = store->spare_fences;
        store->spare_fences = spare->next_spare;
        ist_event_release(spare->event);
        free(spare);
    }
}
