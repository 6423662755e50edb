#include "watch.h"

static ist_device *device;

static void only_the_nth_allocation_fails(void) {
    ist_resource *resource = resource_from("fail(pool(@), nth=3)", device);
    for (int i = 1; i <= 5; i++) {
        void *block = NULL;
        if (i == 3)
            CHECK_FAILS(ist_allocate(resource, 10, 0, NULL, &block), IST_OUT_OF_MEMORY,
                        "allocation 3, of 10 bytes, was set to fail");
        else
            ist_deallocate(resource, allocate(resource, 10, NULL), 10, NULL);
    }
    ist_resource_release(resource);
}

static void onward_every_later_allocation_fails_but_frees_go_on(void) {
    ist_resource *upstream = resource_from("pool(@)", device), *resource = NULL;
    CHECK_OK(ist_fail_create(upstream, 2, &(ist_fail_options){.onward = true}, &resource));
    CHECK_CONTAINS(ist_resource_spec(resource), "), nth=2, onward)");
    void *first = allocate(resource, 10, NULL), *later = NULL;
    for (int i = 0; i < 3; i++)
        CHECK_FAILS(ist_allocate(resource, 10, 0, NULL, &later), IST_OUT_OF_MEMORY, "set to fail");
    ist_deallocate(resource, first, 10, NULL);
    CHECK_EQUAL(stats_of(upstream).live_blocks, 0);
    ist_resource_release(resource);
    ist_resource_release(upstream);
}

static void bad_arguments_are_refused(void) {
    ist_resource *host = resource_from("host", device), *made = NULL;
    CHECK_FAILS(ist_resource_parse("fail(host)", &made), IST_INVALID_ARGUMENT, "needs the option nth");
    CHECK_FAILS(ist_fail_create(host, 0, NULL, &made), IST_INVALID_ARGUMENT, "count from 1");
    CHECK_FAILS(ist_fail_create(host, 1, &(ist_fail_options){.reserved = {1}}, &made), IST_INVALID_ARGUMENT,
                "reserved");
    CHECK_FAILS(ist_stats_create(host, &(ist_stats_options){{1}}, &made), IST_INVALID_ARGUMENT, "reserved");
    CHECK_FAILS(ist_stats_create(NULL, NULL, &made), IST_INVALID_ARGUMENT, "'upstream' is null");
    CHECK_FAILS(ist_stats_reset_peaks(host), IST_INVALID_ARGUMENT, "host has no stats resource in it");
    ist_resource_release(host);
}

static void stats_counts_its_own_calls_and_asks_below_for_the_rest(void) {
    ist_resource *resource = resource_from("stats(fail(pool(@), nth=3))", device);
    ist_resource *pool = ist_resource_upstream(ist_resource_upstream(resource, 0), 0);
    void *others = allocate(pool, 5000, NULL), *none = NULL;
    void *first = allocate(resource, 1000, NULL), *second = allocate(resource, 30, NULL);
    CHECK_FAILS(ist_allocate(resource, 7, 0, NULL, &none), IST_OUT_OF_MEMORY, "set to fail");
    ist_deallocate(resource, first, 1000, NULL);
    CHECK_REPORTS(ist_deallocate(resource, second, SIZE_MAX, NULL), "30 bytes");
    CHECK_REPORTS(ist_deallocate(resource, second, 31, NULL), "30 bytes");

    ist_resource_stats stats = stats_of(resource), below = stats_of(pool);
    CHECK(stats.live_blocks == 1 && stats.live_bytes == 30 && stats.peak_live_bytes == 1030);
    CHECK(stats.allocations == 2 && stats.deallocations == 1 && stats.failures == 1);
    CHECK_EQUAL(stats.allocated_bytes, 1030);
    CHECK(stats.reserved_bytes == below.reserved_bytes && stats.reserved_bytes > 6000);
    CHECK_EQUAL(stats.peak_reserved_bytes, below.peak_reserved_bytes);
    CHECK_EQUAL(stats.largest_free_bytes, below.largest_free_bytes);
    CHECK(stats.slowest_call_seconds > 0);
    CHECK(stats.slowest_call_seconds <= stats.allocate_seconds + stats.deallocate_seconds);
    ist_deallocate(resource, second, 30, NULL);
    ist_deallocate(pool, others, 5000, NULL);
    ist_resource_release(resource);
}

static void a_reset_from_above_starts_the_peaks_at_what_is_live(void) {
    ist_resource *resource = resource_from("fail(stats(pool(@)), nth=99)", device);
    void *kept = allocate(resource, 10, NULL);
    ist_deallocate(resource, allocate(resource, 1000, NULL), 1000, NULL);
    CHECK_OK(ist_stats_reset_peaks(resource));
    ist_deallocate(ist_resource_upstream(resource, 0), kept, 10, NULL);
    CHECK_EQUAL(stats_of(resource).peak_live_bytes, 10);
    CHECK_OK(ist_stats_reset_peaks(resource));
    ist_resource_stats stats = stats_of(resource);
    CHECK(stats.peak_live_bytes == 0 && stats.slowest_call_seconds == 0 && stats.allocations == 2);
    ist_resource_release(resource);
}

static void freeing_the_upstreams_block_does_not_wrap_the_counts(void) {
    ist_resource *resource = resource_from("stats(pool(@))", device),
                 *pool = ist_resource_upstream(resource, 0);
    CHECK(ist_resource_is_equivalent(resource, pool));
    ist_deallocate(resource, allocate(pool, 10, NULL), 10, NULL);
    ist_resource_stats stats = stats_of(resource);
    CHECK(stats.live_blocks == 0 && stats.live_bytes == 0 && stats.peak_live_bytes == 0);
    ist_resource_release(resource);
}

static void check_peak(ist_resource *resource) {
    CHECK(stats_of(resource).peak_live_bytes <= CHURN_THREADS * CHURN_BYTES);
}

static void threads_lose_no_count(void) {
    ist_resource *resource = resource_from("stats(pool(@))", device);
    churn_on_threads(resource, check_peak);
    ist_resource_stats stats = stats_of(resource);
    CHECK_EQUAL(stats.allocations, CHURN_THREADS * CHURN_ROUNDS);
    CHECK_EQUAL(stats.deallocations, stats.allocations);
    CHECK(stats.live_bytes == 0 && stats.peak_live_bytes >= CHURN_BYTES);
    ist_resource_release(resource);
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device = get_device(arguments[1]);
    ist_misuse_set_handler(forbid_misuse, NULL);
    RUN(only_the_nth_allocation_fails);
    RUN(onward_every_later_allocation_fails_but_frees_go_on);
    RUN(bad_arguments_are_refused);
    RUN(stats_counts_its_own_calls_and_asks_below_for_the_rest);
    RUN(a_reset_from_above_starts_the_peaks_at_what_is_live);
    RUN(freeing_the_upstreams_block_does_not_wrap_the_counts);
    RUN(threads_lose_no_count);
}
