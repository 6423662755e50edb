#include "check.h"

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

int main(void) {
    RUN(every_item_is_covered_once);
    RUN(calls_nest);
    RUN(work_rounds_to_nearest_and_the_callers_mode_returns);
    if (!TESTS_UNDER_TSAN) /* which cannot follow threads that start after a fork */
        RUN(a_forked_child_has_workers);
    return 0;
}
