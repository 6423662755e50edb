/* Memory runs out in the middle of each job. A call may succeed with less, or else fails with a clear message
 * and is made again with room. The job then checks its results, and so that its inputs were intact. */
#include "worker.h"

#define BUDGET_TEXT "64MiB"
#define BUDGET (64 * MIB)

/* A request goes to the second limit, which has no room, if it is chosen. */
#define SPEC(space)                                                                                          \
    "stats(route(limit(pool(" space "), max=" BUDGET_TEXT "), limit(terminal(" space "), max=1), "           \
    "if=is_chosen))"

enum {
    JOB_SIZE = 300,
    MOST_ATTEMPTS = 1000
};

static ist_device *device;
static ist_resource *memory, *pinned, *default_pinned;
static uint64_t refusals, runs;

/* The requests from `first_chosen` to `last_chosen` fail, counting from 1. */
static _Atomic uint64_t requests, first_chosen, last_chosen;

/* Takes up all of the budget but the room under test. */
static struct {
    void *block;
    size_t bytes;
} ballast;

static bool is_chosen(void *context, size_t bytes, size_t alignment, ist_stream *stream) {
    (void)context, (void)bytes, (void)alignment, (void)stream;
    uint64_t number = ++requests;
    return number >= first_chosen && number <= last_chosen;
}

static void make_room(void) {
    last_chosen = 0;
    ist_deallocate(memory, ballast.block, ballast.bytes, NULL);
    ballast.block = NULL;
}

static void expect_exhaustion(worker *w, ist_status status, const char *call) {
    check_status(__FILE__, __LINE__, call, status, IST_OUT_OF_MEMORY, "would pass its maximum");
    refusals++;
    make_room();
    w->after_failure = NULL;
}

/* Every run has the same random choices, and meshes that are not yet placed. */
static void run_short_of_memory(unsigned task, void (*take_room)(uint64_t), uint64_t setting) {
    commons *shared = open_commons(device);
    worker w = open_worker(shared, task);
    ist_resource_release(w.resources[IST_MEMORY_PINNED]);
    w.resources[IST_MEMORY_PINNED] = ist_resource_retain(pinned);
    w.count = JOB_SIZE;
    w.after_failure = expect_exhaustion;
    requests = 0;
    take_room(setting);
    run_task(&w, task);
    make_room();
    close_commons(shared);
    for (ist_memory_kind kind = IST_MEMORY_HOST; kind <= IST_MEMORY_MANAGED; kind++)
        CHECK_EQUAL(settled_live_bytes(w.resources[kind]), 0);
    CHECK_EQUAL(settled_live_bytes(default_pinned), 0);
    close_worker(&w);
    runs++;
}

static void refuse_one(uint64_t nth) {
    first_chosen = last_chosen = nth;
}

static void refuse_onward(uint64_t nth) {
    first_chosen = nth;
    last_chosen = UINT64_MAX;
}

static void sweep_requests(void (*refuse)(uint64_t)) {
    for (unsigned task = 0; task < task_count(); task++) {
        uint64_t nth = 0;
        do
            run_short_of_memory(task, refuse, ++nth);
        while (requests >= nth && nth < MOST_ATTEMPTS);
        CHECK(nth < MOST_ATTEMPTS);
    }
}

static void each_request_in_turn_is_refused(void) {
    sweep_requests(refuse_one);
}

static void each_request_in_turn_is_the_first_of_all_that_are_refused(void) {
    sweep_requests(refuse_onward);
}

static void leave_room(uint64_t bytes) {
    ballast.bytes = BUDGET - settled_live_bytes(memory) - bytes;
    ballast.block = allocate(memory, ballast.bytes, NULL);
}

/* Here a smaller request may succeed where a larger one failed. */
static void the_limit_rises_until_each_job_fits(void) {
    for (unsigned task = 0; task < task_count(); task++) {
        uint64_t room = KIB, failures = 0;
        do {
            CHECK(room < BUDGET / 2);
            failures = stats_of(memory).failures;
            run_short_of_memory(task, leave_room, room *= 2);
        } while (stats_of(memory).failures > failures);
    }
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    ist_misuse_set_handler(forbid_misuse, NULL);
    CHECK_OK(ist_spec_define_predicate("is_chosen", is_chosen, NULL));
    CHECK(setenv("ISTHMUS_RESOURCE", SPEC("device"), 1) == 0);
    device = get_device(argv[1]);
    CHECK_OK(ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &memory));
    CHECK_OK(ist_resource_default((ist_space){device, IST_MEMORY_PINNED}, &default_pinned));
    pinned = resource_from(SPEC("pinned(@)"), device);
    RUN(each_request_in_turn_is_refused);
    RUN(each_request_in_turn_is_the_first_of_all_that_are_refused);
    RUN(the_limit_rises_until_each_job_fits);
    printf("%" PRIu64 " runs, in which %" PRIu64 " calls failed\n", runs, refusals);
    ist_resource_release(pinned);
    ist_resource_release(default_pinned);
    ist_resource_release(memory);
    return 0;
}
