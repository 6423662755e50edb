/* What identity, terminal, aligned, limit, route and fallback do beyond the rules of every resource. */
#include "probe.h"

#include "base/threads.h"

static ist_device *device;
static probe_dials left, right;

/* `left(SPEC)` and `right(SPEC)` are probes. */
static ist_resource *fresh(const char *spec) {
    left = right = (probe_dials){0};
    return resource_from(spec, device);
}

static void terminal_refuses_everything_in_any_space(void) {
    for (ist_memory_kind kind = IST_MEMORY_HOST; kind <= IST_MEMORY_MANAGED; kind++) {
        ist_resource *terminal = NULL;
        void *block = NULL;
        CHECK_OK(ist_terminal_create((ist_space){device, kind}, &terminal));
        CHECK_EQUAL(ist_resource_space(terminal).kind, device == ist_device_cpu() ? IST_MEMORY_HOST : kind);
        CHECK_FAILS(ist_allocate(terminal, 1, 0, NULL, &block), IST_OUT_OF_MEMORY, "refuses 1 bytes");
        CHECK_OK(ist_allocate(terminal, 0, 0, NULL, &block));
        CHECK_MISUSE(ist_deallocate(terminal, &block, 1, NULL), "is not a live block");
        ist_resource_release(terminal);
    }
}

static void aligned_raises_an_alignment_and_never_lowers_one(void) {
    ist_resource *aligned = fresh("aligned(pool(@), to=4KiB)");
    void *first = allocate(aligned, 1, NULL), *second = allocate(aligned, 1, NULL), *third = NULL;
    CHECK_OK(ist_allocate(aligned, 1, 64 * KIB, NULL, &third));
    CHECK_EQUAL(((uintptr_t)first | (uintptr_t)second) % (4 * KIB), 0);
    CHECK_EQUAL((uintptr_t)third % (64 * KIB), 0);
    ist_deallocate(aligned, first, 1, NULL);
    ist_deallocate(ist_resource_upstream(aligned, 0), second, 1, NULL);
    ist_deallocate(aligned, third, 1, NULL);
    ist_resource_release(aligned);
}

static void limit_refuses_the_first_byte_too_many_without_asking_the_upstream(void) {
    ist_resource *limit = fresh("limit(left(@), max=1000)");
    void *most = allocate(limit, 999, NULL), *block = NULL;
    CHECK_FAILS(ist_allocate(limit, 2, 0, NULL, &block), IST_OUT_OF_MEMORY,
                "2 bytes, with 999 live, would pass its maximum of 1000");
    CHECK_EQUAL(left.requests, 1);
    ist_deallocate(limit, allocate(limit, 1, NULL), 1, NULL);
    ist_deallocate(limit, most, 999, NULL);
    ist_deallocate(limit, allocate(limit, 1000, NULL), 1000, NULL);
    ist_resource_release(limit);
}

static void limit_counts_neither_a_failed_request_nor_a_refused_free(void) {
    ist_resource *limit = fresh("limit(left(@), max=1000)"), *below = ist_resource_upstream(limit, 0);
    void *block = NULL;
    left.first_failure = left.last_failure = 1;
    CHECK_FAILS(ist_allocate(limit, 1000, 0, NULL, &block), IST_OUT_OF_MEMORY, "the probe says no");
    void *own = allocate(limit, 1000, NULL), *foreign = allocate(below, 1000, NULL);
    CHECK_MISUSE(ist_deallocate(limit, foreign, 1000, NULL), "is not a live block");
    left.refuses_frees = true;
    CHECK_MISUSE(ist_deallocate(limit, own, 1000, NULL), "takes nothing back");
    left.refuses_frees = false;
    CHECK_FAILS(ist_allocate(limit, 1, 0, NULL, &block), IST_OUT_OF_MEMORY, "with 1000 live");
    ist_deallocate(limit, own, 1000, NULL);
    ist_deallocate(below, foreign, 1000, NULL);
    ist_resource_release(limit);
}

enum {
    SHARES = 500,
    SHARE = 100
};

static void *shares[2 * SHARES];
static _Atomic size_t share_count;

/* A refusal is right only if all the shares are out. */
static void take_shares(void *limit, uint32_t worker) {
    (void)worker;
    for (void *block = NULL; ist_allocate(limit, SHARE, 0, NULL, &block) == IST_OK;)
        shares[share_count++] = block;
    CHECK(strstr(ist_last_error(), "with 50000 live"));
}

static void limit_is_exact_under_threads(void) {
    ist_resource *limit = fresh("limit(pool(@), max=50099)");
    for (int round = 0; round < 10; round++) {
        isti_run_workers(4, take_shares, limit);
        CHECK_EQUAL(share_count, SHARES);
        while (share_count)
            ist_deallocate(limit, shares[--share_count], SHARE, NULL);
    }
    ist_resource_release(limit);
}

static void route_sends_only_what_is_above_the_size_to_the_second(void) {
    ist_resource *route = fresh("route(left(@), right(@), above=1KiB)");
    void *small = allocate(route, KIB, NULL);
    CHECK(left.live_blocks == 1 && right.live_blocks == 0);
    void *large = allocate(route, KIB + 1, NULL);
    CHECK(left.live_blocks == 1 && right.live_blocks == 1);
    CHECK_MISUSE(ist_deallocate(route, large, KIB, NULL), "allocated with 1025 bytes but freed with 1024");
    ist_deallocate(route, large, KIB + 1, NULL);
    CHECK(left.live_blocks == 1 && right.live_blocks == 0);
    ist_deallocate(route, small, KIB, NULL);
    ist_resource_release(route);
}

static bool every_other(void *questions, size_t bytes, size_t alignment, ist_stream *stream) {
    CHECK(bytes == 100 && alignment >= 64 && stream == ist_stream_default(device));
    return ++*(int *)questions % 2 == 0;
}

static void a_block_goes_back_to_where_an_impure_predicate_sent_it(void) {
    ist_resource *usual = fresh("left(@)"), *chosen = fresh("right(@)"), *route = NULL;
    int questions = 0;
    CHECK_OK(ist_route_create_if(usual, chosen, every_other, &questions, NULL, &route));
    void *first = allocate(route, 100, NULL);
    CHECK(left.live_blocks == 1 && right.live_blocks == 0);
    void *second = allocate(route, 100, NULL);
    ist_deallocate(route, second, 100, NULL);
    CHECK(left.live_blocks == 1 && right.live_blocks == 0);
    ist_deallocate(route, first, 100, NULL);
    CHECK(left.live_blocks == 0 && questions == 2);
    ist_resource_release(route);
    ist_resource_release(usual);
    ist_resource_release(chosen);
}

static void fallback_prefers_the_first_upstream_that_has_room(void) {
    ist_resource *fallback = fresh("fallback(terminal(@), limit(left(@), max=100), right(@))");
    void *first = allocate(fallback, 100, NULL), *second = allocate(fallback, 100, NULL);
    CHECK(left.live_blocks == 1 && right.live_blocks == 1);
    ist_deallocate(fallback, first, 100, NULL);
    ist_deallocate(fallback, allocate(fallback, 100, NULL), 100, NULL);
    CHECK(left.requests == 2 && right.requests == 1);
    ist_deallocate(fallback, second, 100, NULL);
    CHECK(left.live_blocks == 0 && right.live_blocks == 0);
    ist_resource_release(fallback);
}

static void fallback_stops_at_any_other_failure(void) {
    ist_resource *fallback = fresh("fallback(left(@), right(@))");
    void *block = NULL;
    left = (probe_dials){.first_failure = 1, .last_failure = 1, .failure = IST_DEVICE_ERROR};
    CHECK_FAILS(ist_allocate(fallback, 100, 0, NULL, &block), IST_DEVICE_ERROR, "the probe says no");
    CHECK_EQUAL(right.requests, 0);
    ist_resource_release(fallback);
}

static void fallback_gives_every_cause_however_long(void) {
    char spec[4096] = "fallback(", *end = spec + strlen(spec), cause[32];
    for (int i = 1; i <= IST_RESOURCE_MAX_UPSTREAMS; i++)
        end += sprintf(end, "retry(fallback(terminal(@), terminal(@), limit(@, max=%d))),", i);
    end[-1] = ')';
    ist_resource *fallback = fresh(spec);
    void *block = NULL;
    CHECK_FAILS(ist_allocate(fallback, 100, 0, NULL, &block), IST_OUT_OF_MEMORY, "room for 100 bytes: [1] ");
    for (int i = 1; i <= IST_RESOURCE_MAX_UPSTREAMS; i++) {
        sprintf(cause, "maximum of %d", i);
        CHECK(strstr(ist_last_error(), cause));
    }
    ist_resource_release(fallback);
}

static void check_kind_of_block(const char *spec, size_t bytes, ist_memory_kind kind) {
    ist_resource *fallback = fresh(spec);
    CHECK_EQUAL(ist_resource_space(fallback).kind, IST_MEMORY_DEVICE);
    void *block = allocate(fallback, bytes, NULL);
    CHECK_EQUAL(ist_space_of(block).kind, kind);
    CHECK_OK(ist_fill(7, bytes, NULL, block));
    CHECK(holds_only(block, bytes, 7, NULL));
    ist_deallocate(fallback, block, bytes, NULL);
    ist_resource_release(fallback);
}

/* No card has room for a block of this alignment, so the refusal is the driver's own. */
static void fallback_goes_on_from_a_full_gpu_to_managed_or_pinned_memory(void) {
    check_kind_of_block("fallback(aligned(@, to=1TiB), managed(@))", KIB, IST_MEMORY_MANAGED);
    check_kind_of_block("fallback(aligned(@, to=1TiB), pinned(@))", KIB, IST_MEMORY_PINNED);
    if (!is_emulated(device))
        return;
    CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.capacity_bytes = MIB}));
    check_kind_of_block("fallback(pool(@), managed(@), pinned(@))", 2 * MIB, IST_MEMORY_PINNED);
    CHECK_OK(ist_emu_configure(device, NULL));
}

static void constructors_refuse_bad_arguments(void) {
    ist_resource *own = fresh("@"), *other = fresh("emu:1"), *made = NULL;
    ist_resource *mixed[] = {own, other}, *holed[] = {own, NULL}, *many[9] = {own};
    const ist_status bad = IST_INVALID_ARGUMENT;
    CHECK_FAILS(ist_identity_create(NULL, &made), bad, "'upstream' is null");
    CHECK_FAILS(ist_terminal_create((ist_space){NULL, IST_MEMORY_PINNED}, &made), bad, "device is null");
    CHECK_FAILS(ist_aligned_create(own, 0, NULL, &made), bad, "0 is not a power of two");
    CHECK_FAILS(ist_aligned_create(own, 48, NULL, &made), bad, "48 is not a power of two");
    CHECK_FAILS(ist_aligned_create(own, (size_t)1 << 57, NULL, &made), bad, "up to 2^56");
    CHECK_FAILS(ist_aligned_create(own, 1, &(ist_aligned_options){{1}}, &made), bad, "reserved word 0");
    CHECK_FAILS(ist_limit_create(own, 0, NULL, &made), bad, "the maximum is 0");
    CHECK_FAILS(ist_limit_create(own, 1, &(ist_limit_options){{1}}, &made), bad, "reserved word 0");
    CHECK_FAILS(ist_retry_create(own, &(ist_retry_options){.reserved = {1}}, &made), bad, "reserved word 0");
    CHECK_FAILS(ist_route_create(own, own, 0, NULL, &made), bad, "above 0 bytes");
    CHECK_FAILS(ist_route_create(own, other, 1, NULL, &made), bad, "cannot share a resource");
    CHECK_FAILS(ist_route_create(own, own, 1, &(ist_route_options){{1}}, &made), bad, "reserved word 0");
    CHECK_FAILS(ist_route_create_if(own, own, NULL, NULL, NULL, &made), bad, "'predicate' is null");
    CHECK_FAILS(ist_fallback_create(mixed, 0, NULL, &made), bad, "at least one upstream");
    CHECK_FAILS(ist_fallback_create(mixed, 2, NULL, &made), bad, "cannot share a resource");
    CHECK_FAILS(ist_fallback_create(holed, 2, NULL, &made), bad, "upstream 1 of the new resource is null");
    CHECK_FAILS(ist_fallback_create(many, 9, NULL, &made), IST_OVER_LIMIT, "at most 8 upstreams");
    CHECK_FAILS(ist_fallback_create(many, 1, &(ist_fallback_options){{1}}, &made), bad, "reserved word 0");
    ist_resource_release(own);
    ist_resource_release(other);
}

int main(int count, char **arguments) {
    CHECK_EQUAL(count, 2);
    device = get_device(arguments[1]);
    ist_misuse_set_handler(forbid_misuse, NULL);
    CHECK_OK(ist_spec_define_factory("left", probe_create, &left));
    CHECK_OK(ist_spec_define_factory("right", probe_create, &right));
    RUN(terminal_refuses_everything_in_any_space);
    RUN(aligned_raises_an_alignment_and_never_lowers_one);
    RUN(limit_refuses_the_first_byte_too_many_without_asking_the_upstream);
    RUN(limit_counts_neither_a_failed_request_nor_a_refused_free);
    RUN(limit_is_exact_under_threads);
    RUN(route_sends_only_what_is_above_the_size_to_the_second);
    RUN(a_block_goes_back_to_where_an_impure_predicate_sent_it);
    RUN(fallback_prefers_the_first_upstream_that_has_room);
    RUN(fallback_stops_at_any_other_failure);
    RUN(fallback_gives_every_cause_however_long);
    if (device != ist_device_cpu())
        RUN(fallback_goes_on_from_a_full_gpu_to_managed_or_pinned_memory);
    RUN(constructors_refuse_bad_arguments);
}
