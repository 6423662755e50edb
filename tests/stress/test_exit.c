/* A process ends while its threads run jobs and its streams have work. It must end with its own status. */
#include "io/scratch.h"
#include "worker.h"

#include <ftw.h>
#include <semaphore.h>

enum {
    JOB_SIZE = 1000,
    OWN_STATUS = 7,
    HANG_SECONDS = 120,
    TRIALS = 12
};

static const char *device_name;
static worker workers[WORKERS];
static uint64_t last_call;
static _Atomic uint64_t calls;
static bool exits_from_a_worker;
static atomic_bool is_ending;
static sem_t time_to_end;

static void end_at_the_last_call(worker *w, const char *call) {
    (void)w, (void)call;
    if (++calls != last_call)
        return;
    is_ending = true;
    if (exits_from_a_worker)
        exit(OWN_STATUS);
    CHECK(sem_post(&time_to_end) == 0);
}

static void stop_at_refusal(worker *w, ist_status status, const char *call) {
    (void)w;
    check_status(__FILE__, __LINE__, call, status, is_ending ? IST_UNAVAILABLE : IST_OK, " exit");
    for (;;)
        pause();
}

static void *work_for_ever(void *own) {
    for (;;)
        run_random_task(own, JOB_SIZE);
    return NULL;
}

/* It runs after the handlers of the library and the driver, and so lets the threads meet what those left. */
static void linger(void) {
    usleep(20000);
}

static void start_work(unsigned trial) {
    alarm(HANG_SECONDS);
    CHECK_EQUAL(atexit(linger), 0);
    CHECK(sem_init(&time_to_end, 0, 0) == 0);
    last_call = 10 + 8 * trial * trial;
    exits_from_a_worker = trial % 2;
    commons *shared = open_commons(get_device(device_name));
    for (unsigned k = 0; k < WORKERS; k++) {
        workers[k] = open_worker(shared, trial * WORKERS + k);
        workers[k].before_call = end_at_the_last_call;
        workers[k].after_failure = stop_at_refusal;
    }
    for (unsigned k = 0; k < WORKERS; k++) {
        pthread_t thread;
        CHECK_EQUAL(pthread_create(&thread, NULL, work_for_ever, &workers[k]), 0);
    }
}

static void check_trace(void) {
    ist_trace_file *trace = NULL;
    CHECK_OK(ist_trace_file_load("exit.trace", &trace));
    CHECK(ist_trace_file_summary(trace)->events > 0);
    CHECK(!ist_trace_file_summary(trace)->is_cut_off);
    ist_trace_file_release(trace);
    CHECK(unlink("exit.trace") == 0);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind;
    return place->level > 0 ? remove(path) : 0;
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device_name = argv[1];
    ist_misuse_set_handler(forbid_misuse, NULL);
    enter_scratch_folder();
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        bool is_traced = trial / 2 % 2;
        pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0) {
            CHECK(!is_traced || setenv("ISTHMUS_TRACE", "exit.trace", 1) == 0);
            start_work(trial);
            CHECK(sem_wait(&time_to_end) == 0);
            return OWN_STATUS;
        }
        int status = 0;
        CHECK_EQUAL(waitpid(child, &status, 0), child);
        CHECK_EQUAL(status, W_EXITCODE(OWN_STATUS, 0));
        if (is_traced)
            check_trace();
    }
    CHECK(nftw(".", remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
    leave_scratch_folder();
    return 0;
}
