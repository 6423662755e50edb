/* Guards for state that a forked child must not use, or that dies when the process exits.
 * No query of a guard takes a lock or makes a system call. */
#ifndef ISTI_BASE_PROCESS_H
#define ISTI_BASE_PROCESS_H

#include "base/internal.h"

#include <pthread.h>
#include <stdatomic.h>

/* Remembers which process first used some state. All zeros means that none has. */
typedef struct isti_fork_guard {
    _Atomic uint32_t generation;
} isti_fork_guard;

/* Makes the state this process's, unless it has an owner. Claim it before taking any lock that protects it:
 * then a child that inherits a held lock also inherits the claim. */
void isti_fork_guard_claim(isti_fork_guard *guard);

/* Whether an ancestor of this process claimed the state. */
bool isti_fork_guard_is_inherited(const isti_fork_guard *guard);

/* Makes isti_exit_has_begun() true before any exit handler that is registered so far runs. Call it after
 * starting a driver, so that the flag is up before the driver's own handlers take it apart. */
void isti_exit_guard_arm(void);

bool isti_exit_has_begun(void);

/* A thread's stay inside a driver. The exit waits for the stays that have begun, since a driver that is taken
 * apart under a call crashes. It gives up after two seconds, so that a kernel which never ends cannot hold
 * it. */
typedef struct isti_stay isti_stay;

/* Null once the exit has begun: the driver must not be called then. */
isti_stay *isti_stay_begin(void);

/* Null is ignored. */
void isti_stay_end(isti_stay *stay);

/* False until a fork or the exit. While it is, no guard needs to be asked. */
extern _Atomic bool isti_process_has_changed;

/* A mutex that fork() does not wait for, and that a child finds unlocked even if another thread held it. What
 * it guards must be usable after each single store: make a thing whole, and then publish it. */
typedef struct isti_mutex {
    pthread_mutex_t mutex;
    _Atomic uint32_t stamp; /* of the latest process to use it */
} isti_mutex;

/* Stands between those two steps, so that the compiler keeps their order. */
static inline void isti_before_publishing(void) {
    atomic_signal_fence(memory_order_release);
}

ISTI_API void isti_mutex_init(isti_mutex *mutex);

/* Tells whether this is the first use since a fork. */
ISTI_API bool isti_mutex_lock(isti_mutex *mutex);

/* Tells whether it got the mutex. The deadline is of CLOCK_REALTIME. */
ISTI_API bool isti_mutex_lock_until(isti_mutex *mutex, const struct timespec *deadline);

static inline void isti_mutex_unlock(isti_mutex *mutex) {
    pthread_mutex_unlock(&mutex->mutex);
}

static inline void isti_mutex_destroy(isti_mutex *mutex) {
    pthread_mutex_destroy(&mutex->mutex);
}

#endif
