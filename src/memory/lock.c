#include "memory/lock.h"

_Thread_local unsigned isti_nesting;

static pthread_once_t watch_once = PTHREAD_ONCE_INIT;
static pthread_mutex_t list_mutex = PTHREAD_MUTEX_INITIALIZER;
static isti_lock *newest;

static void acquire_all(void) {
    pthread_mutex_lock(&list_mutex);
    for (isti_lock *lock = newest; lock; lock = lock->older) {
        isti_lock_acquire(lock);
        if (lock->hold_inner)
            lock->hold_inner(lock, true);
    }
}

static void release_all(void) {
    for (isti_lock *lock = newest; lock; lock = lock->older) {
        if (lock->hold_inner)
            lock->hold_inner(lock, false);
        isti_lock_release(lock);
    }
    pthread_mutex_unlock(&list_mutex);
}

static void watch_forks(void) {
    pthread_atfork(acquire_all, release_all, release_all);
}

void isti_lock_init(isti_lock *lock, bool survives_fork) {
    isti_lock_init_with_inner(lock, survives_fork, NULL);
}

void isti_lock_init_with_inner(isti_lock *lock, bool survives_fork, isti_inner_locks *hold_inner) {
    *lock = (isti_lock){.survives_fork = survives_fork, .hold_inner = hold_inner};
    pthread_mutex_init(&lock->mutex, NULL);
    if (!survives_fork)
        return;
    pthread_once(&watch_once, watch_forks);
    pthread_mutex_lock(&list_mutex);
    lock->older = newest;
    if (newest)
        newest->newer = lock;
    newest = lock;
    pthread_mutex_unlock(&list_mutex);
}

void isti_lock_destroy(isti_lock *lock) {
    if (lock->survives_fork) {
        pthread_mutex_lock(&list_mutex);
        if (lock->older)
            lock->older->newer = lock->newer;
        *(lock->newer ? &lock->newer->older : &newest) = lock->older;
        pthread_mutex_unlock(&list_mutex);
    }
    pthread_mutex_destroy(&lock->mutex);
}
