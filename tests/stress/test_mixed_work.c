/* Eight threads run random jobs, and what the process holds must stop growing.
 * Usage: test_mixed_work DEVICE [SECONDS [SEED]] */
#include "base/checked.h"
#include "base/clock.h"
#include "census.h"
#include "worker.h"

enum {
    REPEATS = 16,
    REPEATED_JOB = 20,
    LEAST_ROUNDS = 4,
    MOST_ROUND_SECONDS = 60,
    LARGEST_EMULATED_JOB = 1 << 10,
    LARGEST_JOB = 1 << 18
};

enum {
    LIVE,
    DEVICE,
    PINNED,
    MANAGED,
    HEAP,
    DESCRIPTORS,
    THREADS,
    STREAMS,
    EVENTS,
    FIGURES
};

/* Caches grow when threads happen to need more at once than ever before. So the second half of a run may pass
 * the first by a quarter, and by this much more. A leak doubles a figure. A pool takes up to 128 MiB of
 * device memory just to keep streams apart. */
static const struct {
    const char *name;
    uint64_t allowance;
} figures[FIGURES] = {
    [LIVE] = {"live bytes"},          [DEVICE] = {"device", 160 * MIB}, [PINNED] = {"pinned", 64 * MIB},
    [MANAGED] = {"managed", 4 * MIB}, [HEAP] = {"heap", 2 * MIB},       [DESCRIPTORS] = {"descriptors"},
    [THREADS] = {"threads", WORKERS}, [STREAMS] = {"streams", 256},     [EVENTS] = {"events", 1024},
};

static worker workers[WORKERS];
static commons *lasting, *fresh; /* the second is made anew for each round, so that first uses race */
static uint64_t largest_job;
static double end_of_round;
static _Atomic uint64_t jobs_done;

static void *warm_up(void *own) {
    worker *w = own;
    w->count = largest_job;
    for (unsigned task = (unsigned)(w - workers); task < task_count(); task += WORKERS)
        run_task(w, task);
    return NULL;
}

static void *work(void *own) {
    worker *w = own;
    uint64_t done = 0;
    do {
        w->shared = below(w, 2) ? fresh : lasting;
        run_random_task(w, largest_job);
        done++;
    } while (isti_seconds() < end_of_round);
    jobs_done += done;
    return NULL;
}

static void run_threads(void *(*run)(void *)) {
    pthread_t threads[WORKERS];
    for (size_t k = 0; k < WORKERS; k++)
        CHECK_EQUAL(pthread_create(&threads[k], NULL, run, &workers[k]), 0);
    for (size_t k = 0; k < WORKERS; k++)
        CHECK_EQUAL(pthread_join(threads[k], NULL), 0);
}

static void repeat_every_task(void) {
    workers->count = REPEATED_JOB;
    for (unsigned k = 0; k < REPEATS * task_count(); k++)
        run_task(workers, k % task_count());
}

/* This finds in a moment what only a long run would show among threads. */
static void check_no_job_leaves_an_event_each_time(void) {
    repeat_every_task();
    uint64_t events = count_events();
    repeat_every_task();
    CHECK(count_events() < events + REPEATS);
}

static void run_round(double seconds) {
    fresh = open_commons(lasting->device);
    end_of_round = isti_seconds() + seconds;
    run_threads(work);
    close_commons(fresh);
}

static void measure(ist_resource *const *resources, const char *when, uint64_t values[FIGURES]) {
    values[LIVE] = 0;
    for (ist_memory_kind kind = IST_MEMORY_HOST; kind <= IST_MEMORY_MANAGED; kind++)
        values[LIVE] += settled_live_bytes(resources[kind]);
    values[DEVICE] = stats_of(resources[IST_MEMORY_DEVICE]).reserved_bytes;
    values[PINNED] = stats_of(resources[IST_MEMORY_PINNED]).reserved_bytes;
    values[MANAGED] = stats_of(resources[IST_MEMORY_MANAGED]).reserved_bytes;
    values[HEAP] = count_heap_bytes();
    values[DESCRIPTORS] = count_descriptors();
    values[THREADS] = count_threads();
    values[STREAMS] = count_streams();
    values[EVENTS] = count_events();
    printf("%-10s%10" PRIu64, when, (uint64_t)jobs_done);
    for (size_t k = 0; k < FIGURES; k++)
        printf("%12" PRIu64, values[k]);
    printf("\n");
    fflush(stdout);
}

static void print_heading(void) {
    printf("The columns device, pinned and managed are the bytes that the default resources reserve.\n");
    printf("%-10s%10s", "after", "jobs");
    for (size_t k = 0; k < FIGURES; k++)
        printf("%12s", figures[k].name);
    printf("\n");
}

/* Gives the most of each figure in each half of the run. */
static void run_rounds(double seconds, uint64_t most[2][FIGURES]) {
    uint64_t rounds = isti_max(isti_divide_up((uint64_t)seconds, MOST_ROUND_SECONDS), LEAST_ROUNDS);
    uint64_t start[FIGURES], now[FIGURES];
    check_no_job_leaves_an_event_each_time();
    run_threads(warm_up);
    measure(workers->resources, "warm-up", start);
    for (uint64_t round = 0; round < rounds; round++) {
        char when[32];
        snprintf(when, sizeof when, "%g s", seconds * (double)(round + 1) / (double)rounds);
        run_round(seconds / (double)rounds);
        measure(workers->resources, when, now);
        CHECK_EQUAL(now[LIVE], start[LIVE]);
        for (size_t k = 0; k < FIGURES; k++)
            most[2 * round / rounds][k] = isti_max(most[2 * round / rounds][k], now[k]);
    }
}

static void check_all_is_given_back(void) {
    ist_resource *resources[ISTI_LENGTH(workers->resources)];
    for (size_t kind = 0; kind < ISTI_LENGTH(resources); kind++)
        resources[kind] = ist_resource_retain(workers->resources[kind]);
    close_commons(lasting);
    for (size_t k = 0; k < WORKERS; k++)
        close_worker(&workers[k]);
    for (size_t kind = 0; kind < ISTI_LENGTH(resources); kind++)
        CHECK_OK(ist_resource_trim(resources[kind], 0));
    uint64_t left[FIGURES];
    measure(resources, "release", left);
    CHECK_EQUAL(left[LIVE] + left[DEVICE] + left[PINNED] + left[MANAGED], 0);
    for (size_t kind = 0; kind < ISTI_LENGTH(resources); kind++)
        ist_resource_release(resources[kind]);
}

int main(int argc, char **argv) {
    CHECK(argc >= 2 && argc <= 4);
    ist_misuse_set_handler(forbid_misuse, NULL);
    ist_device *device = get_device(argv[1]);
    double seconds = argc > 2 ? strtod(argv[2], NULL) : 2;
    uint64_t seed = argc > 3 ? strtoull(argv[3], NULL, 10) : 0, most[2][FIGURES] = {{0}};
    CHECK(seconds > 0);
    if (is_emulated(device))
        CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.seed = seed}));
    largest_job = is_emulated(device) ? LARGEST_EMULATED_JOB : LARGEST_JOB;
    lasting = open_commons(device);
    for (size_t k = 0; k < WORKERS; k++)
        workers[k] = open_worker(lasting, seed * WORKERS + k);
    print_heading();
    run_rounds(seconds, most);
    check_all_is_given_back();
    for (size_t k = 0; k < FIGURES; k++)
        if (most[1][k] > most[0][k] + most[0][k] / 4 + figures[k].allowance)
            check_failed(__FILE__, __LINE__, figures[k].name);
    return 0;
}
