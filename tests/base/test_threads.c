#include "cancelling.h"

#include "base/threads.h"

#include <fenv.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ITEMS = 10007
};

static void mark(void *context, uint64_t begin, uint64_t end) {
    int *marks = context;
    for (uint64_t i = begin; i < end; i++)
        marks[i]++;
}

static void every_item_is_covered_once(void) {
    for (uint32_t threads = 0; threads < 9; threads++) {
        int marks[ITEMS] = {0};
        isti_parallel_for(ITEMS, 1 + 100 * threads, threads, mark, marks);
        for (int i = 0; i < ITEMS; i++)
            CHECK_EQUAL(marks[i], 1);
    }
}

static void cover_again(void *context, uint32_t worker) {
    every_item_is_covered_once();
    atomic_fetch_or((_Atomic uint32_t *)context, 1U << worker);
}

static void calls_nest(void) {
    _Atomic uint32_t seen = 0;
    isti_run_workers(5, cover_again, &seen);
    CHECK_EQUAL(seen, 31);
}

static void add_a_tiny_number(void *context, uint32_t worker) {
    volatile double tiny = 0x1p-60;
    ((double *)context)[worker] = 1 + tiny;
}

static void work_rounds_to_nearest_and_the_callers_mode_returns(void) {
    double sums[4];
    fesetround(FE_UPWARD);
    isti_run_workers(3, add_a_tiny_number, sums);
    add_a_tiny_number(sums, 3);
    fesetround(FE_TONEAREST);
    CHECK(sums[0] == 1 && sums[1] == 1 && sums[2] == 1 && sums[3] > 1);
}

static void a_forked_child_has_workers(void) {
    pid_t child = fork();
    if (child == 0) {
        calls_nest();
        _exit(0);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void take_slowly(void *context, uint64_t begin, uint64_t end) {
    (void)context;
    CHECK_EQUAL(end - begin, 1);
    CHECK(nanosleep(&(struct timespec){0, 3000000}, NULL) == 0);
}

static void slow_items_are_reported_one_by_one(void) {
    canceller c = {pthread_self(), 4};
    isti_progress progress;
    CHECK_OK(isti_progress_begin(cancel_on_cue, &c, ITEMS, &progress));
    CHECK_FAILS(isti_watched_for(ITEMS, 1000, 1, take_slowly, NULL, &progress), IST_CANCELLED, "cancelled");
    CHECK_EQUAL(c.done, 3);
}

/* Worker 0 returns as soon as another thread has begun work that only a cancellation ends. */
static void outlast_the_caller(void *progress, uint32_t worker) {
    static _Atomic bool has_begun;
    if (worker > 0)
        has_begun = true;
    while (worker > 0 ? isti_progress_add(progress, 0) : !has_begun)
        sched_yield();
}

static void a_caller_that_only_waits_can_still_cancel(void) {
    canceller c = {pthread_self(), 2};
    isti_progress progress;
    CHECK_OK(isti_progress_begin(cancel_on_cue, &c, 1, &progress));
    isti_run_watched_workers(2, outlast_the_caller, &progress, &progress);
    CHECK_FAILS(isti_progress_check(&progress), IST_CANCELLED, "cancelled");
}

int main(void) {
    RUN(slow_items_are_reported_one_by_one);
    RUN(a_caller_that_only_waits_can_still_cancel);
    RUN(every_item_is_covered_once);
    RUN(calls_nest);
    RUN(work_rounds_to_nearest_and_the_callers_mode_returns);
    /* Neither can follow threads that start after a fork. */
    RUN_IF(!TESTS_UNDER_TSAN && !TESTS_UNDER_QEMU, a_forked_child_has_workers);
    return 0;
}
