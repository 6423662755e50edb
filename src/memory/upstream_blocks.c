#include "memory/upstream_blocks.h"

#include "base/checked.h"
#include "device/stream.h"

isti_allocation *isti_allocation_new(size_t bytes, size_t alignment, size_t raw_alignment) {
    isti_allocation *record = isti_new(1, sizeof *record, "the record of a block");
    if (record) {
        record->requested_bytes = bytes;
        record->raw_bytes = bytes + (alignment > raw_alignment ? alignment - raw_alignment : 0);
    }
    return record;
}

ist_status isti_upstream_blocks_add(isti_upstream_blocks *blocks, isti_allocation *record, size_t alignment,
                                    void **out) {
    ist_resource_stats *stats = &blocks->stats;
    isti_lock_acquire(&blocks->lock);
    ist_status status = isti_pointer_map_reserve(&blocks->live);
    if (status == IST_OK) {
        *out = (char *)record->raw + (-(uintptr_t)record->raw & (alignment - 1));
        isti_pointer_map_insert(&blocks->live, *out, record);
        stats->live_bytes += record->requested_bytes;
        stats->reserved_bytes += record->raw_bytes;
        stats->peak_reserved_bytes = isti_max(stats->peak_reserved_bytes, stats->reserved_bytes);
    }
    isti_lock_release(&blocks->lock);
    return status;
}

ist_status isti_upstream_blocks_remove(isti_upstream_blocks *blocks, const ist_resource *owner,
                                       const void *block, size_t bytes, isti_allocation **out) {
    isti_lock_acquire(&blocks->lock);
    isti_allocation *record = *out = isti_pointer_map_find(&blocks->live, block);
    ist_status status = isti_check_free(owner, block, bytes, record ? record->requested_bytes : 0);
    if (record && status == IST_OK) {
        isti_pointer_map_remove(&blocks->live, block);
        blocks->stats.live_bytes -= record->requested_bytes;
        blocks->stats.reserved_bytes -= record->raw_bytes;
    }
    isti_lock_release(&blocks->lock);
    return status;
}

bool isti_upstream_blocks_postpone(isti_upstream_blocks *blocks, isti_allocation *record,
                                   ist_stream *stream) {
    if (!stream->timeline || stream != ist_stream_default(stream->device) || isti_stream_can_record(stream))
        return false;
    record->next = blocks->postponed;
    while (!atomic_compare_exchange_weak(&blocks->postponed, &record->next, record))
        continue;
    return true;
}

isti_allocation *isti_upstream_blocks_take_postponed(isti_upstream_blocks *blocks,
                                                     ist_stream *default_stream) {
    bool can_take = blocks->postponed && isti_stream_can_record(default_stream);
    return can_take ? atomic_exchange(&blocks->postponed, NULL) : NULL;
}

ist_status isti_upstream_blocks_size(isti_upstream_blocks *blocks, const ist_resource *owner,
                                     const void *block, size_t *bytes) {
    isti_lock_acquire(&blocks->lock);
    const isti_allocation *record = isti_pointer_map_find(&blocks->live, block);
    size_t requested = record ? record->requested_bytes : 0;
    isti_lock_release(&blocks->lock);
    return isti_give_block_size(owner, block, requested, bytes);
}

ist_resource_stats isti_upstream_blocks_measure(isti_upstream_blocks *blocks) {
    isti_lock_acquire(&blocks->lock);
    ist_resource_stats stats = blocks->stats;
    stats.live_blocks = blocks->live.count;
    isti_lock_release(&blocks->lock);
    return stats;
}

ist_status isti_upstream_blocks_check_release(isti_upstream_blocks *blocks, const ist_resource *owner) {
    IST_TRY(isti_check_none_live(owner, isti_upstream_blocks_measure(blocks).live_blocks));
    if (blocks->postponed && !isti_stream_can_record(owner->default_stream))
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: released during a capture that holds up its frees on the default stream",
                        owner->name);
    return IST_OK;
}

void isti_upstream_blocks_destroy(isti_upstream_blocks *blocks) {
    isti_pointer_map_destroy(&blocks->live);
    isti_lock_destroy(&blocks->lock);
}
