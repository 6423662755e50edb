/* What a pool asks of its upstream, as emu counts it: with virtual memory, and without. */
#include "memory/rig.h"

#include "base/internal.h"
#include "base/random.h"

#include <math.h>

static ist_device *emu;
static bool has_ranges;

static ist_resource *pool_on_emu(const char *spec, ist_emu_options options) {
    CHECK_EQUAL(counters_of(emu).held_bytes, 0);
    options.has_no_virtual_memory = !has_ranges;
    CHECK_OK(ist_emu_configure(emu, &options));
    return resource_from(spec, emu);
}

static void *use_once(ist_resource *pool, size_t bytes, ist_stream *stream) {
    void *block = allocate(pool, bytes, stream);
    CHECK_OK(ist_fill(1, 1, stream, block));
    ist_deallocate(pool, block, bytes, stream);
    return block;
}

static void a_stream_reuses_its_own_block_at_once(void) {
    ist_resource *pool = pool_on_emu("pool(@)", (ist_emu_options){0});
    uint64_t before = counters_of(emu).allocations;
    for (int round = 0; round < 100; round++)
        use_once(pool, MIB, NULL);
    CHECK_EQUAL(counters_of(emu).allocations - before, 1);
    ist_resource_release(pool);
}

static void small_blocks_share_steps(void) {
    ist_resource *pool = pool_on_emu("pool(@)", (ist_emu_options){0});
    uint64_t before = counters_of(emu).allocations;
    static void *blocks[10000];
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        blocks[i] = allocate(pool, 200, NULL);
    CHECK(counters_of(emu).allocations - before <= 8);
    CHECK_EQUAL(stats_of(pool).live_blocks, ISTI_LENGTH(blocks));
    CHECK_EQUAL(stats_of(pool).live_bytes, 200 * ISTI_LENGTH(blocks));
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        ist_deallocate(pool, blocks[i], 200, NULL);
    ist_resource_release(pool);
}

static void an_empty_pool_serves_its_maximum(void) {
    static const size_t maxima[] = {8 * MIB, 7 * MIB + 256};
    for (size_t i = 0; i < ISTI_LENGTH(maxima); i++) {
        ist_resource *upstream = pool_on_emu("@", (ist_emu_options){0}), *pool = NULL;
        CHECK_OK(ist_pool_create(upstream, &(ist_pool_options){.max_bytes = maxima[i]}, &pool));
        ist_resource_release(upstream);
        void *first = allocate(pool, 3 * MIB, NULL), *second = allocate(pool, 3 * MIB, NULL);
        ist_deallocate(pool, first, 3 * MIB, NULL);
        ist_deallocate(pool, second, 3 * MIB, NULL);
        use_once(pool, maxima[i], NULL);
        CHECK_EQUAL(stats_of(pool).peak_reserved_bytes, maxima[i]);
        ist_resource_release(pool);
    }
}

static void exhaustion_gives_the_numbers(void) {
    ist_resource *pool = pool_on_emu("pool(@, max=8MiB, initial=8MiB)", (ist_emu_options){0});
    CHECK_EQUAL(counters_of(emu).held_bytes, 8 * MIB);
    void *most = allocate(pool, 7 * MIB - 1, NULL), *more = NULL;
    CHECK_FAILS(ist_allocate(pool, 3 * MIB, 0, NULL, &more), IST_OUT_OF_MEMORY,
                "pool(emu:0, initial=8MiB, max=8MiB): no room for 3145728 bytes, with 7340031 live, 8388608 "
                "reserved and a largest free block of 1048576: that would pass its maximum of 8388608");
    ist_deallocate(pool, most, 7 * MIB - 1, NULL);
    ist_resource_release(pool);
    CHECK_FAILS(ist_resource_parse("pool(emu, max=1MiB, initial=2MiB)", &pool), IST_INVALID_ARGUMENT,
                "initial size of 2097152 passes its maximum of 1048576");
    CHECK_FAILS(ist_resource_parse("pool(emu, initial=1TiB)", &pool), IST_OUT_OF_MEMORY, "initial=1TiB");
}

static void the_largest_request_reaches_the_upstream_without_wrapping(void) {
    ist_resource *pool = pool_on_emu("pool(@)", (ist_emu_options){0});
    size_t largest = (size_t)1 << 56;
    void *block = NULL;
    use_once(pool, KIB, NULL);
    CHECK_FAILS(ist_allocate(pool, largest, largest, NULL, &block), IST_OUT_OF_MEMORY,
                "emu:0: cannot allocate");
    ist_resource_release(pool);
}

static void a_step_that_does_not_fit_falls_back_to_the_exact_need(void) {
    ist_resource *pool = pool_on_emu("pool(@)", (ist_emu_options){.capacity_bytes = 3 * MIB});
    use_once(pool, 3 * MIB, NULL);
    CHECK_EQUAL(counters_of(emu).held_bytes, 3 * MIB);
    ist_resource_release(pool);
}

static void ever_larger_requests_leave_no_long_trail(void) {
    ist_resource *pool = pool_on_emu("pool(@)", (ist_emu_options){0});
    for (size_t bytes = 2 * MIB; bytes <= 28 * MIB; bytes += 2 * MIB) {
        use_once(pool, bytes, NULL);
        CHECK_OK(ist_stream_wait(ist_stream_default(emu)));
        CHECK(counters_of(emu).held_bytes <= (has_ranges ? bytes : 3 * bytes + 64 * MIB));
    }
    ist_resource_release(pool);
}

static void trimming_keeps_no_more_than_asked(void) {
    ist_resource *pool = pool_on_emu("pool(pool(@))", (ist_emu_options){0});
    void *blocks[4];
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        blocks[i] = allocate(pool, 2 * MIB, NULL);
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        ist_deallocate(pool, blocks[i], 2 * MIB, NULL);
    CHECK_OK(ist_resource_trim(pool, 5 * MIB));
    CHECK_EQUAL(stats_of(pool).reserved_bytes, 4 * MIB);
    CHECK_OK(ist_resource_trim(pool, 0));
    CHECK_EQUAL(counters_of(emu).held_bytes, 0);
    CHECK_EQUAL(stats_of(pool).peak_reserved_bytes, 8 * MIB);
    ist_resource_release(pool);
}

static void free_memory_between_live_blocks_serves_a_larger_request(void) {
    ist_resource *pool = pool_on_emu("pool(@)", (ist_emu_options){.capacity_bytes = 16 * MIB});
    void *blocks[8];
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        blocks[i] = allocate(pool, 2 * MIB, NULL);
        CHECK_OK(ist_fill((uint8_t)i, 2 * MIB, NULL, blocks[i]));
    }
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i += 2)
        ist_deallocate(pool, blocks[i], 2 * MIB, NULL);
    CHECK_EQUAL(stats_of(pool).largest_free_bytes, 2 * MIB);
    use_once(pool, 8 * MIB, NULL);
    for (size_t i = 1; i < ISTI_LENGTH(blocks); i += 2) {
        CHECK(holds_only(blocks[i], 2 * MIB, (uint8_t)i, NULL));
        ist_deallocate(pool, blocks[i], 2 * MIB, NULL);
    }
    ist_resource_release(pool);
}

static void blocks_merge_across_streams_before_the_pool_grows(void) {
    ist_resource *pool = pool_on_emu("pool(@, initial=12MiB)", (ist_emu_options){0});
    ist_stream *streams[4];
    void *blocks[3];
    for (size_t i = 0; i < ISTI_LENGTH(streams); i++)
        streams[i] = new_stream(emu);
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        blocks[i] = allocate(pool, 4 * MIB, streams[i]);
        CHECK_OK(ist_fill(1, 1, streams[i], blocks[i]));
    }
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        ist_deallocate(pool, blocks[i], 4 * MIB, streams[i]);
    CHECK_EQUAL(stats_of(pool).largest_free_bytes, 12 * MIB);
    use_once(pool, 12 * MIB, streams[3]);
    CHECK_EQUAL(counters_of(emu).held_bytes, 12 * MIB);
    for (size_t i = 0; i < ISTI_LENGTH(streams); i++)
        ist_stream_release(streams[i]);
    ist_resource_release(pool);
}

/* Gives whether the two streams had different blocks in the last round. */
static bool take_turns(ist_resource *pool, size_t bytes, int rounds) {
    ist_stream *first = new_stream(emu), *second = new_stream(emu);
    bool are_apart = false;
    for (int round = 0; round < rounds; round++) {
        void *block = use_once(pool, bytes, first);
        are_apart = use_once(pool, bytes, second) != block;
    }
    ist_stream_release(first);
    ist_stream_release(second);
    return are_apart;
}

static void streams_that_keep_passing_one_block_around_get_one_each(void) {
    ist_resource *pool = pool_on_emu("pool(@)", (ist_emu_options){0});
    CHECK(!take_turns(pool, 4 * MIB, 10));
    CHECK_EQUAL(counters_of(emu).held_bytes, 4 * MIB);
    CHECK(take_turns(pool, 4 * MIB, 50));
    CHECK_EQUAL(counters_of(emu).held_bytes, 8 * MIB);
    ist_resource_release(pool);
}

static void parting_streams_never_passes_the_maximum_or_doubles_a_large_pool(void) {
    ist_resource *pool = pool_on_emu("pool(@, max=6MiB)", (ist_emu_options){0});
    CHECK(!take_turns(pool, 4 * MIB, 100));
    ist_resource_release(pool);
    pool = pool_on_emu("pool(@)", (ist_emu_options){0});
    CHECK(!take_turns(pool, 130 * MIB, 50));
    ist_resource_release(pool);
}

static void a_producer_far_ahead_of_its_consumer_gets_a_bounded_pool(void) {
    ist_resource *pool = pool_on_emu("pool(@)", (ist_emu_options){0});
    ist_stream *producer = new_stream(emu), *consumer = new_stream(emu);
    ist_event *made = new_event(emu, false);
    for (int round = 0; round < 300; round++) {
        void *block = allocate(pool, 8 * MIB, producer);
        CHECK_OK(ist_event_record(made, producer));
        CHECK_OK(ist_stream_wait_event(consumer, made));
        CHECK_OK(ist_fill(1, 1, consumer, block));
        ist_deallocate(pool, block, 8 * MIB, consumer);
    }
    CHECK(counters_of(emu).held_bytes <= 136 * MIB);
    ist_event_release(made);
    ist_stream_release(producer);
    ist_stream_release(consumer);
    ist_resource_release(pool);
}

static void short_lived_streams_pass_their_memory_on(void) {
    ist_resource *pool = pool_on_emu("pool(@)", (ist_emu_options){0});
    for (int round = 0; round < 2000; round++) {
        ist_stream *brief = new_stream(emu);
        use_once(pool, 2 * MIB, brief);
        CHECK_OK(ist_stream_wait(brief));
        ist_stream_release(brief);
    }
    CHECK_EQUAL(stats_of(pool).peak_reserved_bytes, 2 * MIB);
    ist_resource_release(pool);
}

static void large_pinned_blocks_round_to_pages(void) {
    ist_resource *pool = pool_on_emu("pool(pinned(@))", (ist_emu_options){0});
    use_once(pool, 10 * MIB + 1, NULL);
    CHECK_EQUAL(stats_of(pool).reserved_bytes, 10 * MIB + 64 * KIB);
    ist_resource_release(pool);
}

static void a_free_never_asks_the_upstream(void) {
    ist_resource *pool = pool_on_emu("pool(@)", (ist_emu_options){0});
    void *blocks[64];
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        blocks[i] = allocate(pool, 100 * KIB, NULL);
    CHECK_OK(ist_stream_wait(ist_stream_default(emu)));
    ist_emu_counters before = counters_of(emu);
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        ist_stream *other = new_stream(emu);
        ist_deallocate(pool, blocks[i], 100 * KIB, other);
        ist_stream_release(other);
    }
    CHECK_EQUAL(counters_of(emu).allocations, before.allocations);
    CHECK_EQUAL(counters_of(emu).held_bytes, before.held_bytes);
    ist_resource_release(pool);
}

/* The host's range costs nothing until it is touched. */
static void churn_needs_less_than_a_fifth_more_than_is_live(void) {
    for (uint64_t seed = 0; seed < 3; seed++) {
        ist_resource *pool = resource_from("pool(host)", NULL);
        uint64_t state = seed;
        void *blocks[1000] = {0};
        size_t sizes[ISTI_LENGTH(blocks)] = {0}, live_bytes = 0, peak_bytes = 0;
        for (size_t step = 0; step < 100000; step++) {
            size_t i = step < ISTI_LENGTH(blocks) ? step : isti_random(&state) % ISTI_LENGTH(blocks);
            ist_deallocate(pool, blocks[i], sizes[i], NULL);
            live_bytes -= sizes[i];
            sizes[i] = (size_t)exp2(8 + 14 * 0x1p-64 * (double)isti_random(&state));
            blocks[i] = allocate(pool, sizes[i], NULL);
            live_bytes += sizes[i];
            peak_bytes = live_bytes > peak_bytes ? live_bytes : peak_bytes;
        }
        CHECK_EQUAL(stats_of(pool).live_bytes, live_bytes);
        CHECK(stats_of(pool).peak_reserved_bytes < peak_bytes + peak_bytes / 5);
        for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
            ist_deallocate(pool, blocks[i], sizes[i], NULL);
        ist_resource_release(pool);
    }
}

/* Gives the number of requests that were refused. */
static size_t run_script(ist_resource *resource) {
    static const size_t sizes[] = {100, 3 * MIB, 70 * KIB, 200 * KIB, 2 * MIB, 500 * KIB};
    void *blocks[ISTI_LENGTH(sizes)];
    size_t refused = 0;
    for (size_t i = 0; i < ISTI_LENGTH(sizes); i++) {
        ist_status status = ist_allocate(resource, sizes[i], 0, NULL, &blocks[i]);
        if (status == IST_OK) {
            CHECK_OK(ist_fill((uint8_t)i, sizes[i], NULL, blocks[i]));
            continue;
        }
        CHECK_FAILS(status, IST_OUT_OF_MEMORY, "set to fail");
        refused++;
    }
    for (size_t i = 0; i < ISTI_LENGTH(sizes); i++) {
        CHECK(!blocks[i] || holds_only(blocks[i], sizes[i], (uint8_t)i, NULL));
        ist_deallocate(resource, blocks[i], sizes[i], NULL);
    }
    return refused;
}

static void when_any_one_allocation_fails_an_upstream_says_so_and_a_pool_tries_again(void) {
    static const char *const specs[] = {"@", "managed(@)", "pool(@)", "pool(pinned(@))", "pool(pool(@))"};
    for (size_t i = 0; i < ISTI_LENGTH(specs); i++)
        for (uint64_t nth = 1; nth <= 6; nth++) {
            ist_resource *resource = pool_on_emu(specs[i], (ist_emu_options){.fail_allocation = nth});
            CHECK_EQUAL(run_script(resource), strstr(specs[i], "pool") ? 0 : 1);
            ist_resource_release(resource);
        }
    CHECK_EQUAL(counters_of(emu).held_bytes, 0);
}

static void run_all(void) {
    RUN(a_stream_reuses_its_own_block_at_once);
    RUN(small_blocks_share_steps);
    RUN(an_empty_pool_serves_its_maximum);
    RUN(exhaustion_gives_the_numbers);
    RUN(the_largest_request_reaches_the_upstream_without_wrapping);
    RUN(a_step_that_does_not_fit_falls_back_to_the_exact_need);
    RUN(ever_larger_requests_leave_no_long_trail);
    RUN(trimming_keeps_no_more_than_asked);
    RUN(free_memory_between_live_blocks_serves_a_larger_request);
    RUN(blocks_merge_across_streams_before_the_pool_grows);
    RUN(streams_that_keep_passing_one_block_around_get_one_each);
    RUN(parting_streams_never_passes_the_maximum_or_doubles_a_large_pool);
    RUN(a_producer_far_ahead_of_its_consumer_gets_a_bounded_pool);
    RUN(short_lived_streams_pass_their_memory_on);
    RUN(large_pinned_blocks_round_to_pages);
    RUN(a_free_never_asks_the_upstream);
    RUN(when_any_one_allocation_fails_an_upstream_says_so_and_a_pool_tries_again);
}

int main(void) {
    setenv("ISTHMUS_CHECKERS", "0", 1); /* their gaps would change the sizes */
    emu = get_device("emu");
    ist_misuse_set_handler(forbid_misuse, NULL);
    run_all();
    has_ranges = true;
    run_all();
    RUN(churn_needs_less_than_a_fifth_more_than_is_live);
}
