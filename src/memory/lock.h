/* A mutex that a forked child finds unlocked, with what it guards in one piece. */
#ifndef ISTI_MEMORY_LOCK_H
#define ISTI_MEMORY_LOCK_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* How many of these locks this thread holds, plus the users' tables that it is inside. Deferred frees may go
 * to any resource, so they are carried out only while it is 0. */
extern _Thread_local unsigned isti_nesting;

struct isti_lock;

/* Takes or lets go of further locks, which fork() must hold along with this one. */
typedef void isti_inner_locks(struct isti_lock *lock, bool holds);

typedef struct isti_lock {
    pthread_mutex_t mutex;
    unsigned *_Atomic holder; /* that thread's isti_nesting */
    bool survives_fork;
    isti_inner_locks *hold_inner;
    struct isti_lock *older, *newer;
} isti_lock;

/* fork() takes every lock that survives it, newest first, so the holder of one may take only older ones.
 * A lock that is held across driver calls should not survive: it would stall the fork, and the child may not
 * use that driver anyway. */
void isti_lock_init(isti_lock *lock, bool survives_fork);
void isti_lock_init_with_inner(isti_lock *lock, bool survives_fork, isti_inner_locks *hold_inner);
void isti_lock_destroy(isti_lock *lock);

static inline void isti_lock_acquire(isti_lock *lock) {
    pthread_mutex_lock(&lock->mutex);
    atomic_store_explicit(&lock->holder, &isti_nesting, memory_order_relaxed);
    isti_nesting++;
}

static inline void isti_lock_release(isti_lock *lock) {
    isti_nesting--;
    atomic_store_explicit(&lock->holder, NULL, memory_order_relaxed);
    pthread_mutex_unlock(&lock->mutex);
}

/* An upstream's hook may call back into the resource above it, on the thread that is growing that resource.
 */
static inline bool isti_lock_is_mine(const isti_lock *lock) {
    return atomic_load_explicit(&lock->holder, memory_order_relaxed) == &isti_nesting;
}

#endif
