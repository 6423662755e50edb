/* The Nth call for memory fails, for every N. */
#include "rules.h"

static const size_t sizes[] = {100, 5000, 70000, 300, 150000};

/* The cause ends the message, so in a deep composition it may be cut off. */
static void check_failure(const subject *s, ist_status status, ist_status injected, const char *cause) {
    if (status == IST_OUT_OF_MEMORY && s->traits & MAY_REFUSE)
        CHECK_FAILS(status, IST_OUT_OF_MEMORY, " bytes");
    else
        CHECK_FAILS(status, injected, s->is_random ? "" : cause);
}

/* A resource may get over a failure. If it does not, the blocks that it has given stay whole. */
static void work(const subject *s, ist_status injected, const char *cause) {
    block blocks[ISTI_LENGTH(sizes)];
    for (size_t i = 0; i < ISTI_LENGTH(sizes); i++) {
        void *start = NULL;
        ist_status status = ist_allocate(s->resource, sizes[i], i == 3 ? 4096 : 0, NULL, &start);
        if (status != IST_OK)
            check_failure(s, status, injected, cause);
        blocks[i] = (block){status == IST_OK ? start : NULL, sizes[i]};
        fill(blocks[i], i, NULL);
        if (i == 2) {
            give(s, blocks[1], NULL);
            blocks[1].start = NULL;
        }
    }
    for (size_t i = 0; i < ISTI_LENGTH(sizes); i++) {
        CHECK(has_kept(blocks[i], i, NULL));
        give(s, blocks[i], NULL);
    }
}

static void check_works_again_and_release(const subject *s) {
    block b = take(s, 100000, NULL);
    fill(b, 1, NULL);
    CHECK(has_kept(b, 1, NULL));
    give(s, b, NULL);
    ist_resource_release(s->resource);
}

/* False once the work makes too few calls to reach the failure. */
static bool fail_upstream_calls(const subject *model, uint64_t first, uint64_t last, ist_status injected) {
    static const char cause[] = "the probe says no";
    probe_dials dials = {.first_failure = first, .last_failure = last, .failure = injected};
    subject s = *model;
    ist_status status = subject_build_on_probes(model, &dials, &s.resource);
    if (status == IST_OK)
        work(&s, injected, cause);
    else
        check_failure(&s, status, injected, cause);
    bool was_reached = dials.requests >= first;
    dials.last_failure = 0;
    if (status == IST_OK)
        check_works_again_and_release(&s);
    CHECK_EQUAL(dials.live_blocks, 0);
    return was_reached;
}

/* This reaches what a resource asks of the device without an upstream, such as the pieces of a range. */
static bool fail_device_call(const subject *model, uint64_t nth) {
    subject s = *model;
    CHECK_OK(ist_emu_configure(s.device, &(ist_emu_options){.fail_allocation = nth}));
    uint64_t before = counters_of(s.device).allocations;
    ist_status status = subject_build(model, &s.resource);
    if (status == IST_OK)
        work(&s, IST_OUT_OF_MEMORY, " bytes");
    else
        check_failure(&s, status, IST_OUT_OF_MEMORY, " bytes");
    bool may_have_been_reached = counters_of(s.device).allocations - before + 1 >= nth;
    CHECK_OK(ist_emu_configure(s.device, NULL));
    if (status == IST_OK)
        check_works_again_and_release(&s);
    return may_have_been_reached;
}

void check_failures(const subject *s) {
    for (uint64_t nth = 1; fail_upstream_calls(s, nth, nth, IST_OUT_OF_MEMORY); nth++) {
        fail_upstream_calls(s, nth, UINT64_MAX, IST_OUT_OF_MEMORY);
        fail_upstream_calls(s, nth, nth, IST_DEVICE_ERROR);
    }
    for (uint64_t nth = 1; is_emulated(s->device) && fail_device_call(s, nth);)
        nth++;
}
