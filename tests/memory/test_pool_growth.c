/* What a pool asks of its upstream, as emu counts it. */
#include "rig.h"

#include "base/internal.h"

static ist_device *emu;

static ist_resource *pool_on_emu(const char *spec, ist_emu_options options) {
    CHECK_EQUAL(counters_of(emu).held_bytes, 0);
    CHECK_OK(ist_emu_configure(emu, &options));
    return resource_from(spec, emu);
}

static void use_once(ist_resource *pool, size_t bytes, ist_stream *stream) {
    void *block = allocate(pool, bytes, stream);
    CHECK_OK(ist_fill(1, 1, stream, block));
    ist_deallocate(pool, block, bytes, stream);
}

static void a_stream_reuses_its_own_block_at_once(void) {
    ist_resource *pool = pool_on_emu("pool(@)", (ist_emu_options){0});
    uint64_t before = counters_of(emu).allocations;
    for (int round = 0; round < 100; round++)
        use_once(pool, MIB, NULL);
    CHECK_EQUAL(counters_of(emu).allocations - before, 1);
    ist_resource_release(pool);
}

static void small_blocks_share_segments(void) {
    ist_resource *pool = pool_on_emu("pool(@)", (ist_emu_options){0});
    uint64_t before = counters_of(emu).allocations;
    static void *blocks[10000];
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        blocks[i] = allocate(pool, 200, NULL);
    CHECK(counters_of(emu).allocations - before <= 8);
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        ist_deallocate(pool, blocks[i], 200, NULL);
    ist_resource_release(pool);
}

static void an_empty_pool_serves_its_maximum(void) {
    ist_resource *pool = pool_on_emu("pool(@, max=8MiB)", (ist_emu_options){0});
    void *first = allocate(pool, 3 * MIB, NULL), *second = allocate(pool, 3 * MIB, NULL), *third = NULL;
    CHECK_FAILS(ist_allocate(pool, 3 * MIB, 0, NULL, &third), IST_OUT_OF_MEMORY,
                "no room for 3145728 bytes, with 6291456 live, 8388608 reserved and a largest free block of "
                "1048576: that would pass its maximum of 8388608");
    ist_deallocate(pool, first, 3 * MIB, NULL);
    ist_deallocate(pool, second, 3 * MIB, NULL);
    use_once(pool, 8 * MIB, NULL);
    ist_resource_release(pool);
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
        CHECK(counters_of(emu).held_bytes <= 3 * bytes + 64 * MIB);
    }
    ist_resource_release(pool);
}

static void trimming_keeps_no_more_than_asked(void) {
    ist_resource *pool = pool_on_emu("pool(@)", (ist_emu_options){0});
    void *blocks[4];
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        blocks[i] = allocate(pool, 2 * MIB, NULL);
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++)
        ist_deallocate(pool, blocks[i], 2 * MIB, NULL);
    CHECK_OK(ist_resource_trim(pool, 5 * MIB));
    CHECK_EQUAL(counters_of(emu).held_bytes, 4 * MIB);
    CHECK_OK(ist_resource_trim(pool, 0));
    CHECK_EQUAL(counters_of(emu).held_bytes, 0);
    ist_resource_release(pool);
}

static void busy_streams_get_a_block_each_for_one_more_allocation(void) {
    ist_resource *pool = pool_on_emu("pool(@)", (ist_emu_options){0});
    uint64_t before = counters_of(emu).allocations;
    void *blocks[8];
    ist_stream *streams[ISTI_LENGTH(blocks)];
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        streams[i] = new_stream(emu);
        blocks[i] = allocate(pool, 64 * KIB, streams[i]);
        CHECK_OK(ist_fill(1, 1, streams[i], blocks[i]));
        ist_deallocate(pool, blocks[i], 64 * KIB, streams[i]);
        for (size_t earlier = 0; earlier < i; earlier++)
            CHECK(blocks[earlier] != blocks[i]);
    }
    CHECK_EQUAL(counters_of(emu).allocations - before, 2);
    for (size_t i = 0; i < ISTI_LENGTH(streams); i++)
        ist_stream_release(streams[i]);
    ist_resource_release(pool);
}

static void a_pool_keeps_its_upstream_alive(void) {
    ist_resource *upstream = pool_on_emu("@", (ist_emu_options){0}), *pool = NULL;
    CHECK_FAILS(ist_pool_create(upstream, &(ist_pool_options){.reserved = {1}}, &pool), IST_INVALID_ARGUMENT,
                "reserved word 0");
    CHECK_OK(ist_pool_create(upstream, NULL, &pool));
    ist_resource_release(upstream);
    use_once(pool, KIB, NULL);
    ist_resource_release(pool);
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

int main(void) {
    emu = get_device("emu");
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(a_stream_reuses_its_own_block_at_once);
    RUN(small_blocks_share_segments);
    RUN(an_empty_pool_serves_its_maximum);
    RUN(the_largest_request_reaches_the_upstream_without_wrapping);
    RUN(a_step_that_does_not_fit_falls_back_to_the_exact_need);
    RUN(ever_larger_requests_leave_no_long_trail);
    RUN(trimming_keeps_no_more_than_asked);
    RUN(busy_streams_get_a_block_each_for_one_more_allocation);
    RUN(a_pool_keeps_its_upstream_alive);
    RUN(when_any_one_allocation_fails_an_upstream_says_so_and_a_pool_tries_again);
}
