#include "memory/pool/lane.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20,
    FIRST_BUCKETS_LOG2 = 8,
    BUCKETS_PER_BLOCK = 4 /* a chain of two is a mispredicted branch */
};

/* With many blocks, a call's time is mostly misses of the TLB, which huge pages avoid. */
void *isti_pool_table_allocate(size_t *bytes) {
    bool is_huge = *bytes >= HUGE_PAGE_BYTES / 4;
    size_t alignment = is_huge ? HUGE_PAGE_BYTES : ISTI_CACHE_LINE_BYTES;
    *bytes = isti_align_up(*bytes, alignment);
    void *table = aligned_alloc(alignment, *bytes);
    if (table && is_huge)
        madvise(table, *bytes, MADV_HUGEPAGE);
    return table;
}

static size_t count_buckets(const isti_lane *lane) {
    return (size_t)1 << (64 - lane->bucket_shift);
}

isti_lane *isti_lane_create(void) {
    isti_lane *lane = aligned_alloc(_Alignof(isti_lane), sizeof *lane);
    if (!lane)
        return NULL;
    memset(lane, 0, sizeof *lane);
    lane->bucket_shift = 64 - FIRST_BUCKETS_LOG2;
    lane->buckets = calloc(count_buckets(lane), sizeof(isti_pool_block *));
    if (lane->buckets)
        return lane;
    free(lane);
    return NULL;
}

void isti_lane_destroy(isti_lane *lane) {
    isti_timeline_release(lane->timeline);
    free(lane->buckets);
    free(lane);
}

void isti_lane_widen_table(isti_lane *lane, size_t more_blocks) {
    size_t old_count = count_buckets(lane), count = old_count;
    while (count < BUCKETS_PER_BLOCK * (lane->live_blocks + more_blocks))
        count *= 2;
    isti_pool_block **old = lane->buckets;
    size_t bytes = count * sizeof(isti_pool_block *);
    void *buckets = count > old_count ? isti_pool_table_allocate(&bytes) : NULL;
    if (!buckets)
        return;
    lane->buckets = memset(buckets, 0, count * sizeof(isti_pool_block *));
    lane->bucket_shift = 64 - (unsigned)__builtin_ctzll(count);
    lane->live_blocks = lane->live_bytes = 0;
    for (size_t i = 0; i < old_count; i++)
        for (isti_pool_block *block = old[i], *next = NULL; block; block = next) {
            next = block->next;
            isti_lane_add_live(lane, block, block->requested_bytes);
        }
    free(old);
}
