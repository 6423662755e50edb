#include "base/process.h"

#include "base/checked.h"
#include "base/clock.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define EXIT_PATIENCE_SECONDS 2.0

/* Each thread counts its stays in one of these, so that two seldom share a cache line. */
struct isti_stay {
    _Alignas(64) atomic_uint count;
};

static isti_stay stays[32];

/* One more in a child than in its parent. */
static _Atomic uint32_t generation = 1;
static atomic_bool exiting;
_Atomic bool isti_process_has_changed;

static void count_fork(void) {
    generation++;
    for (size_t i = 0; i < ISTI_LENGTH(stays); i++)
        stays[i].count = 0;
    isti_process_has_changed = true;
}

static void register_handler(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

static void watch_forks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handler);
}

void isti_fork_guard_claim(isti_fork_guard *guard) {
    watch_forks();
    uint32_t unclaimed = 0;
    atomic_compare_exchange_strong(&guard->generation, &unclaimed, generation);
}

bool isti_fork_guard_is_inherited(const isti_fork_guard *guard) {
    uint32_t owner = guard->generation;
    return owner != 0 && owner != generation;
}

static void note_exit(void) {
    exiting = true;
    isti_process_has_changed = true;
    static double deadline;
    if (deadline == 0)
        deadline = isti_seconds() + EXIT_PATIENCE_SECONDS;
    for (size_t i = 0; i < ISTI_LENGTH(stays); i++)
        while (stays[i].count > 0 && isti_seconds() < deadline)
            usleep(100);
}

void isti_exit_guard_arm(void) {
    atexit(note_exit);
}

bool isti_exit_has_begun(void) {
    return exiting;
}

/* Each side writes before it reads, so either the exit sees the count or this sees the flag. */
isti_stay *isti_stay_begin(void) {
    static atomic_uint threads_seen;
    static _Thread_local isti_stay *own;
    if (!own)
        own = &stays[threads_seen++ % ISTI_LENGTH(stays)];
    own->count++;
    if (!exiting)
        return own;
    own->count--;
    return NULL;
}

void isti_stay_end(isti_stay *stay) {
    if (stay)
        stay->count--;
}

/* A stamp is twice a generation, and one more while a thread of that process renews the mutex. */

void isti_mutex_init(isti_mutex *mutex) {
    watch_forks();
    pthread_mutex_init(&mutex->mutex, NULL);
    atomic_init(&mutex->stamp, 2 * generation);
}

/* If it is inherited, one thread renews it and has it locked before any other can. */
static bool lock_if_inherited(isti_mutex *mutex) {
    const uint32_t own = 2 * generation;
    for (uint32_t seen; (seen = mutex->stamp) != own; sched_yield())
        if (seen != own + 1 && atomic_compare_exchange_strong(&mutex->stamp, &seen, own + 1)) {
            pthread_mutex_init(&mutex->mutex, NULL);
            pthread_mutex_lock(&mutex->mutex);
            mutex->stamp = own;
            return true;
        }
    return false;
}

bool isti_mutex_lock(isti_mutex *mutex) {
    if (lock_if_inherited(mutex))
        return true;
    pthread_mutex_lock(&mutex->mutex);
    return false;
}

bool isti_mutex_lock_until(isti_mutex *mutex, const struct timespec *deadline) {
    return lock_if_inherited(mutex) || pthread_mutex_timedlock(&mutex->mutex, deadline) == 0;
}
