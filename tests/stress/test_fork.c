/* A child gets right answers from the CPU and a clear error from its parent's device, and never hangs. */
#include "base/checked.h"
#include "worker.h"

#if defined(__SANITIZE_ADDRESS__)
#define MALLOC_SURVIVES_FORK false
#elif defined(__has_feature)
#define MALLOC_SURVIVES_FORK (!__has_feature(address_sanitizer))
#else
#define MALLOC_SURVIVES_FORK true
#endif

enum {
    JOB_SIZE = 200,
    MOST_CALLS = 512,
    BUSY_THREADS = 3,
    BUSY_FORKS = 30,
    HANG_SECONDS = 120
};

static commons *shared;

/* Gives true in a child, which a signal ends if it hangs. The parent goes on once that has succeeded. */
static bool is_child(const char *occasion) {
    fflush(stdout);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        alarm(HANG_SECONDS);
        return true;
    }
    int status = 0;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    check_equal(__FILE__, __LINE__, occasion, status, 0);
    return false;
}

static void end_at_refusal(worker *w, ist_status status, const char *call) {
    (void)w;
    check_status(__FILE__, __LINE__, call, status, IST_UNAVAILABLE, "forked child");
    _exit(0);
}

static void fork_before_a_new_call(worker *w, const char *call) {
    static const char *seen[MOST_CALLS];
    const char **place = seen;
    while (*place && *place != call)
        place++;
    CHECK(place < seen + MOST_CALLS - 1);
    if (*place)
        return;
    *place = call;
    if (is_child(call)) {
        w->before_call = NULL;
        w->after_failure = end_at_refusal;
    }
}

static void a_child_goes_on_from_any_call_until_it_is_refused(void) {
    worker w = open_worker(shared, 0);
    w.count = JOB_SIZE;
    w.before_call = fork_before_a_new_call;
    for (unsigned task = 0; task < task_count(); task++) {
        run_task(&w, task);
        if (w.after_failure)
            _exit(0);
    }
    close_worker(&w);
}

/* With the parent's meshes and array, which have been on its device. */
static void run_on_the_cpu(unsigned first_task, unsigned end_task) {
    commons *own = open_commons(ist_device_cpu()), inheriting = *own;
    inheriting.sheets = shared->sheets;
    inheriting.boxes = shared->boxes;
    inheriting.numbers = shared->numbers;
    worker w = open_worker(&inheriting, first_task);
    w.count = JOB_SIZE;
    for (unsigned task = first_task; task < end_task; task++)
        run_task(&w, task);
    close_worker(&w);
}

static void check_the_meshes_answer_only_on_the_cpu(void) {
    CHECK_FAILS(count_and_check(shared->sheets, JOB_SIZE, (ist_intersect_options){.device = shared->device}),
                IST_UNAVAILABLE, "forked child");
    ist_intersect_options options = {.device = ist_device_cpu()};
    CHECK_OK(count_and_check(shared->sheets, JOB_SIZE, options));
    const double point[] = {0.5, 0.5, 1.5};
    uint8_t where = IST_OUTSIDE;
    CHECK_OK(ist_mesh_locate(shared->boxes, (ist_triples){point, IST_FLOAT64, 1}, &options,
                             &(ist_locate_outputs){.where = {&where}}, NULL));
    CHECK_EQUAL(where, IST_INSIDE);
}

static void a_child_runs_every_job_on_the_cpu_and_releases_what_it_inherited(void) {
    if (!is_child("the CPU's jobs"))
        return;
    check_the_meshes_answer_only_on_the_cpu();
    run_on_the_cpu(0, task_count());
    close_commons(shared);
    _exit(0);
}

/* A GPU's driver need not pass that memory on. */
static void a_child_is_refused_a_host_copy_in_pinned_memory(void) {
    ist_array_options options = {.host_resource = resource_from("pinned(@)", shared->device)};
    ist_array *array = NULL;
    CHECK_OK(ist_array_create(IST_TYPE(uint32_t), JOB_SIZE, &options, NULL, &array));
    if (is_child("pinned memory")) {
        CHECK_FAILS(advance(ist_array_ref(array), JOB_SIZE, ist_stream_default(ist_device_cpu())),
                    IST_UNAVAILABLE, "forked child");
        _exit(0);
    }
    ist_array_release(array);
    ist_resource_release(options.host_resource);
}

/* Beside other threads */

static atomic_bool is_over;
static pthread_rwlock_t renewal = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

/* Half of these threads' time goes to first uses of the shared objects, which hold their locks longest. */
static void *stay_busy(void *own) {
    worker *w = own;
    while (!is_over) {
        CHECK_EQUAL(pthread_rwlock_rdlock(&renewal), 0);
        w->shared = shared;
        double sum = 0;
        CHECK_OK(ist_part_sum(ist_array_part(shared->numbers, NULL), w->stream, &sum));
        CHECK_OK(ist_mesh_prepare(below(w, 2) ? shared->sheets : shared->boxes, w->device, NULL));
        run_random_task(w, JOB_SIZE);
        CHECK_EQUAL(pthread_rwlock_unlock(&renewal), 0);
    }
    return NULL;
}

static void renew_commons(void) {
    commons *old = shared, *fresh = open_commons(shared->device);
    CHECK_EQUAL(pthread_rwlock_wrlock(&renewal), 0);
    shared = fresh;
    CHECK_EQUAL(pthread_rwlock_unlock(&renewal), 0);
    close_commons(old);
}

static void a_child_works_whatever_other_threads_were_doing(void) {
    pthread_t threads[BUSY_THREADS];
    worker workers[BUSY_THREADS];
    for (size_t k = 0; k < BUSY_THREADS; k++) {
        workers[k] = open_worker(shared, k);
        CHECK_EQUAL(pthread_create(&threads[k], NULL, stay_busy, &workers[k]), 0);
    }
    for (unsigned round = 0; round < BUSY_FORKS; round++) {
        renew_commons();
        usleep(round % 10 * 100);
        unsigned task = round * task_count() / BUSY_FORKS;
        if (is_child(task_name(task))) {
            check_the_meshes_answer_only_on_the_cpu();
            run_on_the_cpu(task, task + 1);
            close_commons(shared);
            _exit(0);
        }
    }
    is_over = true;
    for (size_t k = 0; k < BUSY_THREADS; k++) {
        CHECK_EQUAL(pthread_join(threads[k], NULL), 0);
        close_worker(&workers[k]);
    }
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    ist_misuse_set_handler(forbid_misuse, NULL);
    shared = open_commons(get_device(argv[1]));
    RUN(a_child_goes_on_from_any_call_until_it_is_refused);
    RUN_IF(!TESTS_UNDER_QEMU, a_child_runs_every_job_on_the_cpu_and_releases_what_it_inherited);
    RUN(a_child_is_refused_a_host_copy_in_pinned_memory);
    RUN_IF(MALLOC_SURVIVES_FORK && !TESTS_UNDER_QEMU, a_child_works_whatever_other_threads_were_doing);
    close_commons(shared);
    return 0;
}
