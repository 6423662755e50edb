/* Why no dependency is lost: a block changes lanes only in `annex`, where the new lane's stream first waits
 * for the block's last user. The block then takes a tick that is read after that wait, so a third stream
 * which follows the second follows the first too. */
#include "memory/pool/search.h"

enum {
    /* A lane takes up to this much for a smaller request, to be spared the next misses. More would strand
     * small blocks in the middle of a large free one. */
    SHARE_BYTES = 2 << 20,
    RETURNS_LEFT_TO_OWNER = 32
};

bool isti_search_may_take(const isti_heap *heap, const isti_pool_block *block) {
    if (block->state != ISTI_BLOCK_FREE && block->state != ISTI_BLOCK_RETURNED)
        return false;
    const isti_lane *user = isti_heap_user_of(heap, block);
    return !user || (heap->may_take_pending && !user->is_hidden);
}

/* Moving one block */

/* Gives the tick of the request's lane from which the block is free. If the user turns out to be hidden, it
 * notes that and does nothing more. */
static ist_status follow_user(isti_heap *heap, const isti_request *request, const isti_pool_block *block,
                              uint64_t *tick) {
    isti_lane *user = isti_heap_user_of(heap, block), *lane = request->lane;
    *tick = user ? block->tick : 0;
    if (!user || user == lane)
        return IST_OK;
    if (block->tick > user->awaited) {
        user->is_hidden = !isti_timeline_cover(user->timeline, block->tick);
        if (user->is_hidden)
            return IST_OK;
        IST_TRY(isti_timeline_follow(user->timeline, block->tick, request->stream));
        user->awaited = block->tick;
        lane->awaited = isti_timeline_tick(lane->timeline);
    }
    *tick = lane->awaited;
    return IST_OK;
}

/* Makes the first `bytes` of a block, or all of a returned one, a free block of the request's lane. `*moved`
 * is false if a capture hides it. */
static ist_status annex(isti_heap *heap, const isti_request *request, isti_pool_block *block, size_t bytes,
                        bool *moved) {
    uint64_t tick = 0;
    isti_lane *owner = heap->lanes[block->owner];
    IST_TRY(isti_heap_reserve(heap));
    IST_TRY(follow_user(heap, request, block, &tick));
    *moved = isti_search_may_take(heap, block);
    if (!*moved)
        return IST_OK;
    bool is_cut = block->state == ISTI_BLOCK_FREE && owner != request->lane && bytes < block->bytes;
    owner->was_robbed |= owner != request->lane || (block->state == ISTI_BLOCK_RETURNED && tick != 0);
    isti_heap_withdraw(heap, block);
    if (is_cut)
        isti_index_insert(&owner->index, isti_block_split(block, bytes, &heap->spares));
    isti_heap_give(heap, block, request->lane, tick);
    return IST_OK;
}

/* Annexes blocks from `first` upward until they have room. Gives null if a capture hides one of them. */
static ist_status annex_stretch(isti_heap *heap, const isti_request *request, isti_pool_block *first,
                                isti_pool_block **out) {
    uintptr_t end = first->address + isti_padding(first->address, request->alignment) + request->bytes;
    for (*out = first;; *out = isti_block_next_above(*out)) {
        size_t share = isti_min(SHARE_BYTES, (*out)->bytes / 2 & ~(request->alignment - 1));
        bool moved = false;
        IST_TRY(annex(heap, request, *out, isti_max(end - (*out)->address, share), &moved));
        if (!moved)
            *out = NULL;
        if (!moved || isti_block_end(*out) >= end)
            return IST_OK;
    }
}

/* One wait covers all that a stream has returned, so they are taken together. */
static ist_status annex_returned(isti_heap *heap, const isti_request *request) {
    for (isti_pool_block *block = request->lane->returned, *next = NULL; block; block = next) {
        bool moved = false;
        next = block->next;
        if (isti_search_may_take(heap, block))
            IST_TRY(annex(heap, request, block, block->bytes, &moved));
    }
    return IST_OK;
}

/* Each miss walks all returned blocks, so a miss for each of thousands would be quadratic. A lane that has
 * had to take from an owner also takes those that cost it no further wait, but for the latest. */
static ist_status annex_followed_returns(isti_heap *heap, const isti_request *request, isti_lane *owner) {
    size_t count = 0;
    for (isti_pool_block *block = owner->returned, *next = NULL; block; block = next) {
        bool moved = false;
        next = block->next;
        const isti_lane *user = heap->lanes[block->user];
        if ((user == request->lane || block->tick <= user->awaited) && ++count > RETURNS_LEFT_TO_OWNER)
            IST_TRY(annex(heap, request, block, block->bytes, &moved));
    }
    return IST_OK;
}

/* Single blocks of other lanes */

static isti_pool_block *find_in_lane(const isti_heap *heap, const isti_lane *lane,
                                     const isti_request *request, bool must_be_idle) {
    size_t sizes[] = {isti_max(request->bytes, SHARE_BYTES), request->bytes};
    for (size_t i = 0; i < ISTI_LENGTH(sizes); i++) {
        isti_pool_block *block = isti_index_find(&lane->index, sizes[i], request->alignment);
        if (block && (must_be_idle ? !isti_heap_user_of(heap, block) : isti_search_may_take(heap, block)))
            return block;
    }
    if (must_be_idle)
        return NULL;
    isti_pool_block *block = isti_index_first_from(&lane->index, isti_index_bin(request->bytes));
    while (block && !(isti_block_has_room(block, request->bytes, request->alignment) &&
                      isti_search_may_take(heap, block)))
        block = isti_index_next(&lane->index, block);
    return block;
}

/* Fewer bytes than a share mean that the lane will soon be back; past that, the closest fit is best. */
static bool is_better(const isti_pool_block *block, const isti_pool_block *best) {
    if (!best || (block->bytes < SHARE_BYTES) != (best->bytes < SHARE_BYTES))
        return !best || block->bytes > best->bytes;
    return block->bytes < best->bytes;
}

static isti_pool_block *find_in_lanes(const isti_heap *heap, const isti_request *request, bool must_be_idle) {
    isti_pool_block *best = NULL;
    for (size_t i = 0; i < heap->lane_count; i++) {
        isti_pool_block *block = find_in_lane(heap, heap->lanes[i], request, must_be_idle);
        if (block && is_better(block, best))
            best = block;
    }
    return best;
}

/* Stretches. The free blocks of one lane never adjoin, so any other stretch has a joint: a seam, or a
 * returned block. Each is walked once, from its lowest joint. */

typedef struct stretch_search {
    const isti_heap *heap;
    size_t bytes, alignment;
    isti_pool_block *found; /* the block in which the request can start */
    size_t largest;
} stretch_search;

static bool is_joint(const isti_heap *heap, const isti_pool_block *block) {
    return block->state == ISTI_BLOCK_SEAM
               ? isti_search_may_take(heap, block->below) && isti_search_may_take(heap, block->above)
               : block->state == ISTI_BLOCK_RETURNED && isti_search_may_take(heap, block);
}

static void walk_stretch(stretch_search *search, isti_pool_block *joint) {
    const isti_heap *heap = search->heap;
    bool has_free_below = joint->below->state == ISTI_BLOCK_FREE && isti_search_may_take(heap, joint->below);
    isti_pool_block *first = has_free_below ? joint->below : joint;
    if (!is_joint(heap, joint) || is_joint(heap, first->below))
        return;
    uintptr_t low = first->address, start = low + isti_padding(low, search->alignment);
    for (isti_pool_block *last = first; isti_search_may_take(heap, last);
         last = isti_block_next_above(last)) {
        search->largest = isti_max(search->largest, isti_block_end(last) - low);
        if (isti_block_end(last) <= start) {
            first = isti_block_next_above(last);
        } else if (isti_block_end(last) - start >= search->bytes) {
            search->found = first;
            return;
        }
    }
}

static void walk_stretches(stretch_search *search) {
    for (isti_pool_block *seam = search->heap->seams; seam && !search->found; seam = seam->next)
        walk_stretch(search, seam);
    for (size_t i = 0; i < search->heap->lane_count; i++)
        for (isti_pool_block *block = search->heap->lanes[i]->returned; block && !search->found;
             block = block->next)
            walk_stretch(search, block);
}

size_t isti_search_largest(const isti_heap *heap) {
    stretch_search search = {heap, SIZE_MAX, 1};
    walk_stretches(&search);
    for (size_t i = 0; i < heap->lane_count; i++)
        search.largest = isti_max(search.largest, isti_index_largest(&heap->lanes[i]->index));
    return search.largest;
}

/* The least entangled memory comes first. */
static ist_status choose(isti_heap *heap, const isti_request *request, isti_pool_block **out) {
    if ((*out = find_in_lanes(heap, request, true)))
        return IST_OK;
    IST_TRY(annex_returned(heap, request));
    if ((*out = isti_index_search(&request->lane->index, request->bytes, request->alignment)) ||
        (*out = find_in_lanes(heap, request, false)))
        return IST_OK;
    stretch_search search = {heap, request->bytes, request->alignment};
    walk_stretches(&search);
    *out = search.found;
    return IST_OK;
}

/* Each further round has found one more lane hidden. Further blocks may merge with the one that was found, so
 * it is then looked for anew. */
ist_status isti_search_everywhere(isti_heap *heap, const isti_request *request, isti_pool_block **out) {
    for (*out = NULL; !*out;) {
        isti_pool_block *first = NULL;
        IST_TRY(choose(heap, request, &first));
        if (!first)
            break;
        isti_lane *owner = heap->lanes[first->owner];
        IST_TRY(annex_stretch(heap, request, first, out));
        if (*out && owner->returned && heap->may_take_pending) {
            IST_TRY(annex_followed_returns(heap, request, owner));
            *out = isti_index_search(&request->lane->index, request->bytes, request->alignment);
        }
    }
    return IST_OK;
}
