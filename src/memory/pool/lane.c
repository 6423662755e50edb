#include "memory/pool/lane.h"

#include <stdlib.h>
#include <string.h>

isti_lane *isti_lane_create(void) {
    isti_lane *lane = aligned_alloc(_Alignof(isti_lane), sizeof *lane);
    if (!lane)
        return NULL;
    memset(lane, 0, sizeof *lane);
    if (isti_live_widen(&lane->live))
        return lane;
    free(lane);
    return NULL;
}

void isti_lane_destroy(isti_lane *lane) {
    isti_timeline_release(lane->timeline);
    isti_live_destroy(&lane->live);
    free(lane);
}

static void merge_freed(isti_lane *lane, isti_freed freed) {
    if (!freed.block)
        return;
    freed.block->tick = freed.tick;
    isti_lane_merge(lane, freed.block);
}

/* What absorbing a neighbour will write to. A boundary's other side is another lane's, so a free block's
 * alone are read. */
static void fetch_links(const isti_pool_block *neighbour) {
    if (neighbour->state != ISTI_BLOCK_FREE)
        return;
    __builtin_prefetch(neighbour->below, 1);
    __builtin_prefetch(neighbour->above, 1);
    __builtin_prefetch(neighbour->next, 1);
    __builtin_prefetch(neighbour->place, 1);
}

void isti_lane_queue_latest(isti_lane *lane) {
    isti_freed *queue = lane->queue, oldest = queue[2];
    queue[2] = queue[1];
    queue[1] = queue[0];
    queue[0] = lane->latest;
    lane->latest = (isti_freed){0};
    __builtin_prefetch(queue[0].block, 1);
    if (queue[1].block) {
        __builtin_prefetch(queue[1].block->below, 1);
        __builtin_prefetch(queue[1].block->above, 1);
    }
    if (queue[2].block) {
        fetch_links(queue[2].block->below);
        fetch_links(queue[2].block->above);
    }
    merge_freed(lane, oldest);
}

void isti_lane_merge_all(isti_lane *lane) {
    merge_freed(lane, lane->latest);
    lane->latest = (isti_freed){0};
    for (size_t i = 0; i < ISTI_LENGTH(lane->queue); i++) {
        merge_freed(lane, lane->queue[i]);
        lane->queue[i] = (isti_freed){0};
    }
}
