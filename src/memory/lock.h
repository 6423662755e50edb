/* A mutex that a forked child finds unlocked, with what it guards in one piece. */
#ifndef ISTI_MEMORY_LOCK_H
#define ISTI_MEMORY_LOCK_H

#include <pthread.h>
#include <stdbool.h>

typedef struct isti_lock {
    pthread_mutex_t mutex;
    bool survives_fork;
    struct isti_lock *older, *newer;
} isti_lock;

/* fork() takes every lock that survives it, newest first, so the holder of one may take only older ones.
 * A lock that is held across driver calls should not survive: it would stall the fork, and the child may not
 * use that driver anyway. */
void isti_lock_init(isti_lock *lock, bool survives_fork);
void isti_lock_destroy(isti_lock *lock);

static inline void isti_lock_acquire(isti_lock *lock) {
    pthread_mutex_lock(&lock->mutex);
}

static inline void isti_lock_release(isti_lock *lock) {
    pthread_mutex_unlock(&lock->mutex);
}

#endif
