/* Counts and times the calls to an upstream, with no lock. An exact peak needs one count of live bytes that
 * all threads share; the other counts are spread over stripes, and added up when they are read. */
#include "base/checked.h"
#include "base/failure.h"
#include "device/stream.h"
#include "memory/instruments/caller.h"
#include "memory/instruments/instrument.h"

#include <stdlib.h>

enum {
    STRIPES = 32,
    APART_BYTES = 128 /* a processor may fetch cache lines in pairs */
};

typedef struct stripe {
    _Atomic uint64_t allocations, deallocations, failures, allocated_bytes;
    _Atomic uint64_t allocate_nanoseconds, deallocate_nanoseconds;
    _Atomic int64_t slowest_nanoseconds;
    char apart[APART_BYTES];
} stripe;

typedef struct counter {
    ist_resource *upstream;
    _Atomic int64_t peak_live_bytes;
    char apart_from_what_is_read[APART_BYTES];
    _Atomic int64_t live_bytes; /* below zero after the free of a block that came from the upstream itself */
    char apart_from_the_stripes[APART_BYTES];
    stripe stripes[STRIPES];
} counter;

static stripe *my_stripe(counter *c) {
    return &c->stripes[isti_this_caller()->number % STRIPES];
}

static void raise_to(_Atomic int64_t *peak, int64_t value) {
    int64_t known = *peak;
    while (known < value && !atomic_compare_exchange_weak(peak, &known, value))
        continue;
}

static uint64_t time_since(uint64_t start, stripe *mine) {
    uint64_t elapsed = isti_nanoseconds() - start;
    raise_to(&mine->slowest_nanoseconds, (int64_t)elapsed);
    return elapsed;
}

static ist_status allocate(void *state, size_t bytes, size_t alignment, ist_stream *stream, void **out) {
    counter *c = state;
    stripe *mine = my_stripe(c);
    uint64_t start = isti_nanoseconds();
    ist_status status = ist_allocate(c->upstream, bytes, alignment, stream, out);
    mine->allocate_nanoseconds += time_since(start, mine);
    if (status != IST_OK) {
        mine->failures++;
        return status;
    }
    mine->allocations++;
    mine->allocated_bytes += bytes;
    raise_to(&c->peak_live_bytes, atomic_fetch_add(&c->live_bytes, (int64_t)bytes) + (int64_t)bytes);
    return IST_OK;
}

/* The bytes go first, or the peak could count them twice: here, and for the thread that gets them next. */
static ist_status deallocate(void *state, void *block, size_t bytes, ist_stream *stream) {
    counter *c = state;
    stripe *mine = my_stripe(c);
    int64_t counted = bytes <= ISTI_MAX_BLOCK_BYTES ? (int64_t)bytes : 0;
    c->live_bytes -= counted;
    uint64_t start = isti_nanoseconds();
    ist_status status = ist_deallocate_upstream(c->upstream, block, bytes, stream);
    if (status != IST_OK) {
        c->live_bytes += counted;
        return status;
    }
    mine->deallocate_nanoseconds += time_since(start, mine);
    mine->deallocations++;
    return IST_OK;
}

static uint64_t at_least_zero(int64_t value) {
    return value > 0 ? (uint64_t)value : 0;
}

static ist_status measure(void *state, ist_resource_stats *stats) {
    counter *c = state;
    ist_resource_stats below;
    IST_TRY(isti_measure_upstream(c->upstream, &below));
    stats->reserved_bytes = below.reserved_bytes;
    stats->peak_reserved_bytes = below.peak_reserved_bytes;
    stats->largest_free_bytes = below.largest_free_bytes;
    uint64_t slowest = 0;
    for (const stripe *each = c->stripes; each < c->stripes + STRIPES; each++) {
        stats->deallocations += each->deallocations;
        stats->allocations += each->allocations;
        stats->failures += each->failures;
        stats->allocated_bytes += each->allocated_bytes;
        stats->allocate_seconds += 1e-9 * (double)each->allocate_nanoseconds;
        stats->deallocate_seconds += 1e-9 * (double)each->deallocate_nanoseconds;
        slowest = isti_max(slowest, (uint64_t)each->slowest_nanoseconds);
    }
    stats->slowest_call_seconds = 1e-9 * (double)slowest;
    stats->live_blocks = at_least_zero((int64_t)(stats->allocations - stats->deallocations));
    stats->live_bytes = at_least_zero(c->live_bytes);
    stats->peak_live_bytes = isti_max(at_least_zero(c->peak_live_bytes), stats->live_bytes);
    return IST_OK;
}

static const ist_resource_table table = {
    .allocate = allocate,
    .deallocate = deallocate,
    .measure = measure,
    .destroy = free,
    .is_transparent = true,
};

static ist_status build(const isti_arguments *given, ist_resource **out) {
    return ist_stats_create(given->upstreams[0], NULL, out);
}

const isti_form isti_stats_form = {"stats", .least_upstreams = 1, .most_upstreams = 1, .build = build};

ist_status ist_stats_create(ist_resource *upstream, const ist_stats_options *options, ist_resource **out) {
    ISTI_REQUIRE(upstream);
    ISTI_REQUIRE(out);
    if (options)
        IST_TRY(ISTI_CHECK_RESERVED(options, ist_stats_options));
    counter *c = isti_new(1, sizeof *c, "a resource");
    if (!c)
        return IST_OUT_OF_MEMORY;
    c->upstream = upstream;
    return isti_wrapper_create(&isti_stats_form, NULL, &table, c, upstream, out);
}

/* Clearing before raising keeps the peak of an allocation that runs meanwhile. */
static ist_status reset_peaks(void *state, void *context) {
    (void)context;
    counter *c = state;
    c->peak_live_bytes = 0;
    raise_to(&c->peak_live_bytes, c->live_bytes);
    for (size_t i = 0; i < STRIPES; i++)
        c->stripes[i].slowest_nanoseconds = 0;
    return IST_OK;
}

ist_status ist_stats_reset_peaks(ist_resource *resource) {
    ISTI_REQUIRE(resource);
    return isti_instruments_visit(resource, &isti_stats_form, reset_peaks, NULL);
}
