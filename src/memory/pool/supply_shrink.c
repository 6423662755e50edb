/* Giving a pool's idle memory back. */
#include "memory/pool/supply.h"

#include "memory/resource.h"

#include <stdlib.h>

typedef struct shrinking {
    isti_supply *supply;
    size_t excess_bytes;
    isti_pool_block *chunks; /* out of the heap, but not yet given back */
} shrinking;

static bool is_in_range(const isti_supply *supply, const isti_pool_block *block) {
    return block->address - (uintptr_t)supply->range.start < supply->range.bytes && supply->range.start;
}

static void note_shrinkage(shrinking *s, size_t bytes) {
    s->supply->reserved_bytes -= bytes;
    s->excess_bytes -= isti_min(bytes, s->excess_bytes);
}

static void absorb_hole(isti_supply *supply, isti_pool_block *hole, isti_pool_block *neighbour) {
    if (neighbour->state != ISTI_BLOCK_HOLE)
        return;
    hole->address = isti_min(hole->address, neighbour->address);
    hole->bytes += neighbour->bytes;
    isti_block_unlink(neighbour);
    isti_list_remove(neighbour);
    isti_spares_put(&supply->heap->spares, neighbour);
}

static void make_hole(isti_supply *supply, isti_pool_block *block, uintptr_t low, uintptr_t high) {
    isti_heap *heap = supply->heap;
    isti_free_index *index = &heap->lanes[block->owner]->index;
    isti_heap_withdraw(heap, block);
    if (low > block->address) {
        isti_pool_block *lower = block;
        block = isti_block_split(lower, low - lower->address, &heap->spares);
        isti_index_insert(index, lower);
    }
    if (high < isti_block_end(block))
        isti_index_insert(index, isti_block_split(block, high - low, &heap->spares));
    block->state = ISTI_BLOCK_HOLE;
    isti_heap_mend_seams(heap, block);
    absorb_hole(supply, block, block->below);
    absorb_hole(supply, block, block->above);
    isti_list_push(&supply->holes, block);
}

/* Takes whole pieces off the top of an idle block. */
static void detach_pieces(shrinking *s, isti_pool_block *block) {
    isti_supply *supply = s->supply;
    uintptr_t low = 0, high = 0;
    for (size_t i = isti_supply_count_below(supply, isti_block_end(block)); i-- > 0 && s->excess_bytes > 0;) {
        isti_mapping *each = &supply->pieces[i];
        if (each->address < block->address)
            break;
        if (each->address + each->bytes > isti_block_end(block))
            continue;
        each->is_leaving = true;
        low = each->address;
        high = isti_max(high, low + each->bytes);
        note_shrinkage(s, each->bytes);
    }
    if (low < high)
        make_hole(supply, block, low, high);
}

static void detach_chunk(shrinking *s, isti_pool_block *block) {
    if (block->below->state != ISTI_BLOCK_EDGE || block->above->state != ISTI_BLOCK_EDGE)
        return;
    isti_heap *heap = s->supply->heap;
    isti_heap_withdraw(heap, block);
    isti_spares_put(&heap->spares, block->below);
    isti_spares_put(&heap->spares, block->above);
    isti_list_push(&s->chunks, block);
    note_shrinkage(s, block->bytes);
}

static void detach_idle(shrinking *s, isti_lane *lane) {
    isti_heap *heap = s->supply->heap;
    for (isti_pool_block *block = isti_index_next(&lane->index, NULL), *next = NULL;
         block && s->excess_bytes > 0; block = next) {
        next = isti_index_next(&lane->index, block);
        if (isti_heap_user_of(heap, block))
            continue;
        if (!is_in_range(s->supply, block))
            detach_chunk(s, block);
        else if (isti_heap_reserve(heap) == IST_OK)
            detach_pieces(s, block);
    }
}

static void unmap_leaving_pieces(isti_supply *supply) {
    size_t kept = 0;
    for (size_t i = 0; i < supply->piece_count; i++) {
        isti_mapping each = supply->pieces[i];
        if (!each.is_leaving) {
            supply->pieces[kept++] = each;
            continue;
        }
        isti_checker_remove_memory(supply->checker, (void *)each.address, each.bytes);
        isti_range_unmap(&supply->range, (char *)each.address, each.bytes);
    }
    supply->piece_count = kept;
}

void isti_supply_shrink(isti_supply *supply, size_t keep_bytes) {
    if (!supply->upstream)
        return;
    isti_heap *heap = supply->heap;
    ist_resource_stats stats;
    isti_heap_stop(heap);
    isti_heap_join_idle(heap);
    isti_heap_count_live(heap, &stats);
    size_t cached_bytes = supply->reserved_bytes - stats.live_bytes;
    shrinking s = {supply, cached_bytes - isti_min(keep_bytes, cached_bytes)};
    for (size_t i = 0; i < heap->lane_count; i++)
        detach_idle(&s, heap->lanes[i]);
    isti_heap_resume(heap);
    unmap_leaving_pieces(supply);
    for (isti_pool_block *chunk = s.chunks, *next = NULL; chunk; chunk = next) {
        next = chunk->next;
        isti_checker_remove_memory(supply->checker, (void *)chunk->address, chunk->bytes);
        isti_deallocate_idle(supply->upstream, (void *)chunk->address, chunk->bytes);
        isti_spares_put(&heap->spares, chunk);
    }
}

void isti_supply_destroy(isti_supply *supply) {
    isti_supply_shrink(supply, 0);
    if (supply->range.start && supply->piece_count == 0)
        isti_range_release(&supply->range);
    free(supply->pieces);
}
