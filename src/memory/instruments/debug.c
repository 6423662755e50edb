/* Checks both the caller and the upstream. Each block lies between two guards, inside the upstream's. */
#include "base/checked.h"
#include "base/failure.h"
#include "memory/instruments/caller.h"
#include "memory/instruments/debug_guards.h"
#include "memory/instruments/instrument.h"
#include "memory/lock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_GUARD_BYTES = 256,
    LEAK_LIST_BYTES = 640,
    LEAK_ENTRY_BYTES = 160
};

typedef struct debugger {
    ist_resource *self, *upstream;
    isti_guards guards;
    isti_lock lock; /* guards the books */
    isti_debug_books books;
} debugger;

static ist_status with_name(const debugger *d, ist_status status) {
    return status == IST_OK ? IST_OK : ist_fail(status, "%s: %s", d->self->name, ist_last_error());
}

static ist_status add_to_books(debugger *d, isti_debug_block *block) {
    isti_lock_acquire(&d->lock);
    ist_status status = isti_debug_books_add(&d->books, block);
    isti_lock_release(&d->lock);
    return status;
}

static void forget(isti_debug_block *block) {
    isti_timeline_release(block->timeline);
    free(block);
}

/* Allocating */

/* The books come first, so that no guard is written into another live block. */
static ist_status admit(debugger *d, isti_debug_block *block, ist_stream *stream) {
    IST_TRY(add_to_books(d, block));
    ist_status status = isti_guards_fill(&d->guards, block, stream);
    if (status == IST_OK) {
        block->has_guards = true;
        return IST_OK;
    }
    isti_lock_acquire(&d->lock);
    isti_debug_books_remove(&d->books, block);
    isti_lock_release(&d->lock);
    return status;
}

/* A block that overlaps a live one is not given back: the upstream might free that one for it. */
static ist_status reject(debugger *d, const isti_debug_block *block, bool is_given_back, ist_stream *stream,
                         ist_status status) {
    isti_failure failure = {0};
    isti_failure_keep(&failure, with_name(d, status));
    if (status == IST_BAD_DATA)
        isti_misuse_report();
    if (is_given_back)
        ist_deallocate_upstream(d->upstream, block->outer, block->outer_bytes, stream);
    return isti_failure_raise(&failure);
}

static ist_status place(debugger *d, isti_debug_block *block, size_t alignment, ist_stream *stream) {
    size_t front_bytes = isti_align_up(d->guards.bytes, alignment);
    void *outer = NULL;
    block->outer_bytes = front_bytes + block->bytes + d->guards.bytes;
    IST_TRY(ist_allocate(d->upstream, block->outer_bytes, alignment, stream, &outer));
    block->outer = outer;
    if (!outer || (uintptr_t)outer % alignment != 0)
        return reject(d, block, true, stream,
                      ist_fail(IST_BAD_DATA, "the upstream gave %p for %zu bytes aligned to %zu", outer,
                               block->outer_bytes, alignment));
    block->start = block->outer + front_bytes;
    ist_status status = admit(d, block, stream);
    return status == IST_OK ? IST_OK : reject(d, block, status != IST_BAD_DATA, stream, status);
}

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    isti_debug_block *block = isti_new(1, sizeof *block, "the record of a block");
    if (!block)
        return IST_OUT_OF_MEMORY;
    block->bytes = bytes;
    block->label = isti_this_caller()->label;
    ist_status status = place(state, block, alignment, stream);
    if (status == IST_OK)
        *out = block->start;
    else
        forget(block);
    return status;
}

/* Freeing */

/* Null, with the reason, if the free is misuse. The block leaves the books before the upstream has it, since
 * from then on another thread may get its address. */
static isti_debug_block *take_from_books(debugger *d, const void *pointer, size_t bytes) {
    isti_lock_acquire(&d->lock);
    isti_debug_block *block = isti_debug_books_find(&d->books, pointer);
    if (block && block->bytes != bytes) {
        ist_fail(IST_INVALID_ARGUMENT, "%s was freed with %zu bytes",
                 isti_debug_name_block(block->start, block->bytes, &block->label).text, bytes);
        block = NULL;
    }
    if (block) {
        isti_debug_books_remove(&d->books, block);
        isti_debug_books_note_free(&d->books, block);
    }
    isti_lock_release(&d->lock);
    return block;
}

static ist_status deallocate(void *state, void *pointer, size_t bytes, ist_stream *stream) {
    debugger *d = state;
    isti_debug_block *block = take_from_books(d, pointer, bytes);
    if (!block)
        return ist_fail(IST_INVALID_ARGUMENT, "%s: bad free: %s", d->self->name, ist_last_error());
    /* Any other failure is the device's, and surfaces at the next wait. */
    if (with_name(d, isti_guards_check_after(&d->guards, block, stream)) == IST_BAD_DATA)
        isti_misuse_report();
    isti_failure refusal = {0};
    isti_failure_keep(&refusal,
                      ist_deallocate_upstream(d->upstream, block->outer, block->outer_bytes, stream));
    if (refusal.status == IST_OK || add_to_books(d, block) != IST_OK)
        forget(block);
    return isti_failure_raise(&refusal);
}

/* The live blocks */

static ist_status block_bytes(void *state, const void *pointer, size_t *bytes) {
    debugger *d = state;
    isti_lock_acquire(&d->lock);
    const isti_debug_block *block = isti_debug_books_find(&d->books, pointer);
    *bytes = block ? block->bytes : 0;
    isti_lock_release(&d->lock);
    return with_name(d, block ? IST_OK : IST_INVALID_ARGUMENT);
}

static ist_status measure(void *state, ist_resource_stats *stats) {
    debugger *d = state;
    IST_TRY(isti_measure_upstream(d->upstream, stats));
    size_t overhead = isti_align_up(d->guards.bytes, d->self->alignment) + d->guards.bytes;
    stats->largest_free_bytes -= isti_min(stats->largest_free_bytes, overhead);
    isti_lock_acquire(&d->lock);
    stats->live_blocks = d->books.live_blocks;
    stats->live_bytes = d->books.live_bytes;
    isti_lock_release(&d->lock);
    return IST_OK;
}

static ist_status total_by_label(debugger *d, isti_label_total **totals, size_t *count) {
    isti_lock_acquire(&d->lock);
    ist_status status = isti_debug_books_total(&d->books, totals, count);
    isti_lock_release(&d->lock);
    return status;
}

static ist_status check_release(void *state) {
    debugger *d = state;
    isti_label_total *totals = NULL;
    size_t count = 0, listed = 0;
    if (d->books.live_blocks == 0 || total_by_label(d, &totals, &count) != IST_OK)
        return isti_check_none_live(d->self, d->books.live_blocks);
    char list[LEAK_LIST_BYTES + 2 * LEAK_ENTRY_BYTES] = "", *end = list;
    for (; listed < count && end < list + LEAK_LIST_BYTES - LEAK_ENTRY_BYTES; listed++) {
        const isti_label_total *total = &totals[listed];
        const char *label = total->label.text;
        end += sprintf(end, "%s%" PRIu64 " bytes in %" PRIu64 " %s%s%s", listed ? ", " : "", total->bytes,
                       total->blocks, *label ? "labelled '" : "with no label", label, *label ? "'" : "");
    }
    if (listed < count)
        sprintf(end, ", and the rest under %zu more labels", count - listed);
    free(totals);
    return ist_fail(IST_INVALID_ARGUMENT, "%s: released while %zu of its blocks are live: %s", d->self->name,
                    d->books.live_blocks, list);
}

static void destroy(void *state) {
    debugger *d = state;
    isti_guards_destroy(&d->guards);
    isti_lock_destroy(&d->lock);
    free(d);
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = deallocate,
    .block_bytes = block_bytes,
    .measure = measure,
    .check_release = check_release,
    .destroy = destroy,
};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    return ist_debug_create(given->upstreams[0], given->options, out);
}

const isti_form isti_debug_form = {
    "debug",
    .least_upstreams = 1,
    .most_upstreams = 1,
    .build = build,
    .options = {{"guard", ISTI_OPTION_SIZE, offsetof(ist_debug_options, guard_bytes)}},
};

ist_status ist_debug_create(ist_resource *upstream, const ist_debug_options *options, ist_resource **out) {
    ISTI_REQUIRE(upstream);
    ISTI_REQUIRE(out);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_debug_options));
    size_t guard_bytes = options && options->guard_bytes ? options->guard_bytes : DEFAULT_GUARD_BYTES;
    if (guard_bytes > IST_DEBUG_MAX_GUARD_BYTES)
        return ist_fail(IST_OVER_LIMIT, "debug: a guard has at most %zu bytes, not %zu",
                        IST_DEBUG_MAX_GUARD_BYTES, guard_bytes);
    debugger *d = isti_new(1, sizeof *d, "a resource");
    if (!d)
        return IST_OUT_OF_MEMORY;
    ist_status status = isti_guards_init(&d->guards, upstream->space, guard_bytes);
    if (status != IST_OK) {
        free(d);
        return status;
    }
    d->upstream = upstream;
    isti_lock_init(&d->lock, upstream->space.kind == IST_MEMORY_HOST);
    IST_TRY(isti_wrapper_create(&isti_debug_form, options, &table, d, upstream, &d->self));
    *out = d->self;
    return IST_OK;
}

/* The lock keeps each block live while it is read. */
static ist_status check_guards(void *state, void *context) {
    (void)context;
    debugger *d = state;
    IST_TRY(isti_resource_check(d->self));
    isti_failure first = {0};
    size_t damaged = 0;
    isti_lock_acquire(&d->lock);
    for (const isti_debug_block *block = d->books.oldest; block; block = block->newer) {
        ist_status status = block->has_guards ? isti_guards_check(&d->guards, block) : IST_OK;
        isti_failure_keep(&first, status);
        damaged += status == IST_BAD_DATA;
    }
    isti_lock_release(&d->lock);
    ist_status status = with_name(d, isti_failure_raise(&first));
    return damaged > 1 ? ist_fail(status, "%s; %zu blocks are damaged in all", ist_last_error(), damaged)
                       : status;
}

ist_status ist_debug_check_guards(ist_resource *resource) {
    ISTI_REQUIRE(resource);
    return isti_instruments_visit(resource, &isti_debug_form, check_guards, NULL);
}

typedef struct listener {
    ist_live_visitor *callback;
    void *context;
} listener;

static ist_status list_live(void *state, void *context) {
    debugger *d = state;
    const listener *told = context;
    isti_label_total *totals = NULL;
    size_t count = 0;
    IST_TRY(isti_resource_check(d->self));
    IST_TRY(total_by_label(d, &totals, &count));
    for (size_t i = 0; i < count; i++)
        told->callback(told->context, totals[i].label.text, totals[i].blocks, totals[i].bytes);
    free(totals);
    return IST_OK;
}

ist_status ist_debug_enumerate_live(ist_resource *resource, ist_live_visitor *callback, void *context) {
    ISTI_REQUIRE(resource);
    ISTI_REQUIRE(callback);
    return isti_instruments_visit(resource, &isti_debug_form, list_live, &(listener){callback, context});
}
