#include "base/process.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* One more in a child than in its parent. */
static _Atomic uint32_t generation = 1;
static atomic_bool exiting;
_Atomic bool isti_process_has_changed;

static void count_fork(void) {
    generation++;
    isti_process_has_changed = true;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

void isti_fork_guard_claim(isti_fork_guard *guard) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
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
}

void isti_exit_guard_arm(void) {
    atexit(note_exit);
}

bool isti_exit_has_begun(void) {
    return exiting;
}
