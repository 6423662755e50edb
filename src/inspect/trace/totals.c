/* Adds up a trace's summary: each heap's figures, and the leaks. */
#include "base/checked.h"
#include "inspect/trace/model.h"
#include "inspect/trace/numbering.h"

#include <stdlib.h>
#include <string.h>

/* Heaps */

static void count_event(ist_trace_file *trace, uint32_t index) {
    const isti_trace_event *event = &trace->events[index];
    ist_trace_heap *heap = &trace->heaps[event->heap];
    isti_heap_history *history = &trace->histories[event->heap];
    history->events[history->event_count++] = index;
    heap->allocations += event->kind == ISTI_EVENT_ALLOCATION;
    heap->deallocations += event->kind == ISTI_EVENT_FREE;
    heap->failures += event->kind == ISTI_EVENT_FAILURE;
    heap->refused_deallocations += event->kind == ISTI_EVENT_REFUSED_FREE;
    heap->unknown_deallocations += event->kind == ISTI_EVENT_UNKNOWN_FREE;
    heap->live_blocks += event->kind == ISTI_EVENT_ALLOCATION && event->link == ISTI_NO_EVENT;
    heap->live_bytes = isti_live_after(event, heap->live_bytes);
    uint64_t sample = event->kind == ISTI_EVENT_RESERVED ? event->bytes : 0;
    heap->peak_reserved_bytes =
        isti_max(heap->peak_reserved_bytes, isti_reserved_bytes(history, sample, heap->live_bytes));
    if (heap->live_bytes > heap->peak_live_bytes) {
        heap->peak_live_bytes = heap->live_bytes;
        heap->peak_seconds = isti_trace_seconds(event->nanoseconds);
        history->peak_event = index;
    }
}

static ist_status add_up_heaps(ist_trace_file *trace) {
    for (size_t i = 0; i < trace->event_count; i++)
        if (trace->events[i].kind != ISTI_EVENT_TRANSFER)
            trace->histories[trace->events[i].heap].event_count++;
    for (size_t heap = 0; heap < trace->summary.heap_count; heap++) {
        isti_heap_history *history = &trace->histories[heap];
        history->events = isti_new(history->event_count, sizeof *history->events, "a heap's events");
        if (!history->events)
            return IST_OUT_OF_MEMORY;
        history->event_count = 0;
        history->peak_event = ISTI_NO_EVENT;
    }
    for (uint32_t i = 0; i < trace->event_count; i++)
        if (trace->events[i].kind != ISTI_EVENT_TRANSFER)
            count_event(trace, i);
    return IST_OK;
}

/* Leaks */

static int compare_leaks(const void *left, const void *right) {
    const ist_trace_leak *a = left, *b = right;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    if (a->heap != b->heap)
        return a->heap < b->heap ? -1 : 1;
    return strcmp(a->label, b->label);
}

static ist_status gather_leaks(ist_trace_file *trace, isti_hash_index *index) {
    ist_trace_summary *summary = &trace->summary;
    ist_trace_leak *leaks = NULL;
    size_t capacity = 0;
    for (size_t i = 0; i < trace->event_count; i++) {
        const isti_trace_event *block = &trace->events[i];
        if (block->kind != ISTI_EVENT_ALLOCATION || block->link != ISTI_NO_EVENT)
            continue;
        uint32_t row = 0;
        IST_TRY(
            isti_number_key(index, (uint64_t)block->heap << 32 | block->label, summary->leak_count, &row));
        leaks = isti_grow(leaks, row + 1, sizeof *leaks, "a trace's leaks", &capacity);
        if (!leaks)
            return IST_OUT_OF_MEMORY;
        summary->leaks = leaks;
        if (row == summary->leak_count)
            leaks[summary->leak_count++] =
                (ist_trace_leak){isti_trace_text(trace, block->label), block->heap};
        leaks[row].blocks++;
        leaks[row].bytes += block->bytes;
    }
    if (leaks)
        qsort(leaks, summary->leak_count, sizeof *leaks, compare_leaks);
    return IST_OK;
}

ist_status isti_trace_add_up(ist_trace_file *trace) {
    IST_TRY(add_up_heaps(trace));
    isti_hash_index leaks = {0};
    ist_status status = gather_leaks(trace, &leaks);
    isti_hash_index_destroy(&leaks);
    return status;
}
