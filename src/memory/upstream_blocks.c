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
        *out = (char *)record->raw + isti_padding((uintptr_t)record->raw, alignment);
        isti_pointer_map_insert(&blocks->live, *out, record);
        stats->live_bytes += record->requested_bytes;
        stats->reserved_bytes += record->raw_bytes;
        stats->peak_reserved_bytes = isti_max(stats->peak_reserved_bytes, stats->reserved_bytes);
    }
    isti_lock_release(&blocks->lock);
    return status;
}

ist_status isti_upstream_blocks_remove(isti_upstream_blocks *blocks, const void *block, size_t bytes,
                                       isti_allocation **out) {
    isti_lock_acquire(&blocks->lock);
    isti_allocation *record = *out = isti_pointer_map_find(&blocks->live, block);
    ist_status status = isti_check_free(blocks->self, block, bytes, record ? record->requested_bytes : 0);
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

isti_allocation *isti_upstream_blocks_take_postponed(isti_upstream_blocks *blocks) {
    bool can_take = blocks->postponed && isti_stream_can_record(blocks->self->default_stream);
    return can_take ? atomic_exchange(&blocks->postponed, NULL) : NULL;
}

ist_status isti_upstream_blocks_bytes(void *state, const void *block, size_t *bytes) {
    isti_upstream_blocks *blocks = state;
    isti_lock_acquire(&blocks->lock);
    const isti_allocation *record = isti_pointer_map_find(&blocks->live, block);
    size_t requested = record ? record->requested_bytes : 0;
    isti_lock_release(&blocks->lock);
    return isti_give_block_size(blocks->self, block, requested, bytes);
}

ist_status isti_upstream_blocks_measure(void *state, ist_resource_stats *stats) {
    isti_upstream_blocks *blocks = state;
    isti_lock_acquire(&blocks->lock);
    *stats = blocks->stats;
    stats->live_blocks = blocks->live.count;
    isti_lock_release(&blocks->lock);
    return IST_OK;
}

ist_status isti_upstream_blocks_check_release(void *state) {
    isti_upstream_blocks *blocks = state;
    ist_resource_stats stats;
    isti_upstream_blocks_measure(blocks, &stats);
    IST_TRY(isti_check_none_live(blocks->self, stats.live_blocks));
    if (blocks->postponed && !isti_stream_can_record(blocks->self->default_stream))
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: released during a capture that holds up its frees on the default stream",
                        blocks->self->name);
    return IST_OK;
}

void isti_upstream_blocks_discard_postponed(isti_upstream_blocks *blocks) {
    isti_allocation *record = isti_upstream_blocks_take_postponed(blocks);
    if (record)
        ist_stream_wait(blocks->self->default_stream);
    for (isti_allocation *next = NULL; record; record = next) {
        next = record->next;
        blocks->discard(blocks, record);
    }
}

ist_status isti_upstream_blocks_deallocate(void *state, void *block, size_t bytes, ist_stream *stream) {
    isti_upstream_blocks *blocks = state;
    isti_allocation *record = NULL;
    IST_TRY(isti_upstream_blocks_remove(blocks, block, bytes, &record));
    if (isti_upstream_blocks_postpone(blocks, record, stream))
        return IST_OK;
    ist_stream_wait(stream);
    blocks->discard(blocks, record);
    return IST_OK;
}

ist_status isti_upstream_blocks_trim(void *state, size_t keep_bytes) {
    (void)keep_bytes;
    isti_upstream_blocks_discard_postponed(state);
    return IST_OK;
}

void isti_upstream_blocks_destroy(isti_upstream_blocks *blocks) {
    isti_pointer_map_destroy(&blocks->live);
    isti_lock_destroy(&blocks->lock);
}
