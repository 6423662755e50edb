#include "base/threads.h"

#include "base/checked.h"
#include "base/clock.h"
#include "base/float_mode.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Lives on its caller's stack, and is listed while it has workers that have not started. */
typedef struct job {
    struct job *next;
    isti_worker_function *work;
    void *context;
    uint32_t workers, started, finished;
} job;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t job_listed, job_finished;
    job *jobs;
    uint32_t threads;
} crew = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, 0};

static pthread_once_t set_up_once = PTHREAD_ONCE_INIT;
static uint32_t usable_processors;

/* A container often sees every processor of its host but may use only a few. */
static uint64_t processors_in_quota(void) {
    char line[64] = "";
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return UINT64_MAX;
    bool was_read = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    char *rest = line;
    uint64_t quota = strtoull(line, &rest, 10);
    uint64_t period = strtoull(rest, NULL, 10);
    return was_read && quota && period ? isti_divide_up(quota, period) : UINT64_MAX;
}

/* The child has none of the threads, and nobody there waits for the parent's jobs. */
static void forget_crew_in_child(void) {
    pthread_mutex_init(&crew.lock, NULL);
    pthread_cond_init(&crew.job_listed, NULL);
    pthread_cond_init(&crew.job_finished, NULL);
    crew.jobs = NULL;
    crew.threads = 0;
}

static void set_up(void) {
    cpu_set_t allowed;
    bool has_mask = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    long present = has_mask ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t usable = isti_min(present > 0 ? (uint64_t)present : 1, processors_in_quota());
    usable_processors = (uint32_t)isti_min(usable, ISTI_MAX_THREADS);
    pthread_atfork(NULL, NULL, forget_crew_in_child);
}

uint32_t isti_thread_count(uint32_t requested) {
    pthread_once(&set_up_once, set_up);
    return requested ? (uint32_t)isti_min(requested, ISTI_MAX_THREADS) : usable_processors;
}

static void run_in_default_mode(isti_worker_function *work, void *context, uint32_t worker) {
    isti_float_mode previous = isti_float_mode_reset();
    work(context, worker);
    isti_float_mode_restore(previous);
}

/* Enters and leaves with the lock held. */
static void run_next_worker(job *listed) {
    uint32_t worker = listed->started++;
    if (listed->started == listed->workers) {
        job **link = &crew.jobs;
        while (*link != listed)
            link = &(*link)->next;
        *link = listed->next;
    }
    pthread_mutex_unlock(&crew.lock);
    run_in_default_mode(listed->work, listed->context, worker);
    pthread_mutex_lock(&crew.lock);
    if (++listed->finished == listed->workers)
        pthread_cond_broadcast(&crew.job_finished);
}

static void *serve(void *unused) {
    (void)unused;
    pthread_mutex_lock(&crew.lock);
    for (;;) {
        if (crew.jobs)
            run_next_worker(crew.jobs);
        else
            pthread_cond_wait(&crew.job_listed, &crew.lock);
    }
    return NULL;
}

/* Signals sent to the process stay with the caller's threads; those that a fault raises must still reach
 * their handlers. */
bool isti_start_thread(void *(*run)(void *)) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < ISTI_LENGTH(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_t thread;
    bool has_started = pthread_create(&thread, NULL, run, NULL) == 0;
    if (has_started)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return has_started;
}

/* A thread that cannot start only costs speed. */
static void grow_crew(uint32_t threads) {
    while (crew.threads < threads && isti_start_thread(serve))
        crew.threads++;
}

/* Enters and leaves with the lock held. */
static void await_workers(const job *mine, isti_progress *progress) {
    while (mine->finished < mine->workers) {
        if (!isti_progress_is_watched(progress)) {
            pthread_cond_wait(&crew.job_finished, &crew.lock);
            continue;
        }
        struct timespec deadline = isti_progress_deadline();
        pthread_cond_timedwait(&crew.job_finished, &crew.lock, &deadline);
        pthread_mutex_unlock(&crew.lock);
        isti_progress_add(progress, 0);
        pthread_mutex_lock(&crew.lock);
    }
}

void isti_run_watched_workers(uint32_t workers, isti_worker_function *work, void *context,
                              isti_progress *progress) {
    if (workers <= 1) {
        if (workers == 1)
            run_in_default_mode(work, context, 0);
        return;
    }
    uint32_t helpers = isti_thread_count(workers) - 1;
    pthread_mutex_lock(&crew.lock);
    grow_crew(helpers);
    job mine = {crew.jobs, work, context, workers, 0, 0};
    crew.jobs = &mine;
    pthread_cond_broadcast(&crew.job_listed);
    while (mine.started < workers)
        run_next_worker(&mine);
    await_workers(&mine, progress);
    pthread_mutex_unlock(&crew.lock);
} /* NOLINT(clang-analyzer-core.StackAddressEscape): starting the last worker took `mine` off the list */

void isti_run_workers(uint32_t workers, isti_worker_function *work, void *context) {
    isti_run_watched_workers(workers, work, context, NULL);
}

typedef struct range_job {
    isti_range_function *work;
    void *context;
    uint64_t count, grain, ranges;
    isti_progress *progress;
    _Atomic uint64_t next_range;
} range_job;

static void take_ranges(void *context, uint32_t worker) {
    (void)worker;
    range_job *shared = context;
    while (isti_progress_add(shared->progress, 0)) {
        uint64_t range = atomic_fetch_add_explicit(&shared->next_range, 1, memory_order_relaxed);
        if (range >= shared->ranges)
            return;
        uint64_t begin = range * shared->grain;
        shared->work(shared->context, begin, begin + isti_min(shared->grain, shared->count - begin));
    }
}

ist_status isti_cancellable_for(uint64_t count, uint64_t grain, uint32_t threads, isti_range_function *work,
                                void *context, isti_progress *progress) {
    range_job shared = {work, context, count, grain, isti_divide_up(count, grain), progress, 0};
    uint32_t workers = (uint32_t)isti_min(isti_thread_count(threads), shared.ranges);
    isti_run_watched_workers(workers, take_ranges, &shared, progress);
    return isti_progress_check(progress);
}

void isti_parallel_for(uint64_t count, uint64_t grain, uint32_t threads, isti_range_function *work,
                       void *context) {
    (void)isti_cancellable_for(count, grain, threads, work, context, NULL);
}

typedef struct paced_job {
    isti_range_function *work;
    void *context;
    uint64_t count, grain;
    isti_progress *progress;
    _Atomic uint64_t next_item;
} paced_job;

/* A few quick items prove little about the next ones, so growth is bounded. */
static uint64_t next_range_items(uint64_t items, double seconds) {
    const double aimed_seconds = 0.005, most_growth = 8;
    double growth = seconds * most_growth > aimed_seconds ? aimed_seconds / seconds : most_growth;
    return isti_max((uint64_t)((double)items * growth), 1);
}

static void take_paced_ranges(void *context, uint32_t worker) {
    (void)worker;
    paced_job *shared = context;
    for (uint64_t items = 1; !shared->progress->is_cancelled;) {
        uint64_t begin = atomic_fetch_add_explicit(&shared->next_item, items, memory_order_relaxed);
        if (begin >= shared->count)
            return;
        items = isti_min(items, shared->count - begin);
        double start = isti_seconds();
        shared->work(shared->context, begin, begin + items);
        double seconds = isti_seconds() - start;
        isti_progress_add(shared->progress, items);
        items = isti_min(next_range_items(items, seconds), shared->grain);
    }
}

ist_status isti_watched_for(uint64_t count, uint64_t grain, uint32_t threads, isti_range_function *work,
                            void *context, isti_progress *progress) {
    if (!isti_progress_is_watched(progress)) {
        isti_parallel_for(count, grain, threads, work, context);
        return IST_OK;
    }
    paced_job shared = {work, context, count, grain, progress, 0};
    uint32_t workers = (uint32_t)isti_min(isti_thread_count(threads), isti_divide_up(count, grain));
    isti_run_watched_workers(workers, take_paced_ranges, &shared, progress);
    return isti_progress_check(progress);
}
