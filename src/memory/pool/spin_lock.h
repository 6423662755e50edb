/* A lock for work of some tens of nanoseconds. It costs one atomic exchange where a mutex costs two, which is
 * a third of a whole allocation. The price is that a waiter is not woken, and must look again. */
#ifndef ISTI_MEMORY_POOL_SPIN_LOCK_H
#define ISTI_MEMORY_POOL_SPIN_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

/* All zeros is unlocked. */
typedef struct isti_spin_lock {
    _Atomic bool is_held;
} isti_spin_lock;

void isti_spin_lock_wait(isti_spin_lock *lock);

static inline bool isti_spin_lock_try(isti_spin_lock *lock) {
    return !atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire);
}

static inline void isti_spin_lock_acquire(isti_spin_lock *lock) {
    if (!isti_spin_lock_try(lock))
        isti_spin_lock_wait(lock);
}

static inline void isti_spin_lock_release(isti_spin_lock *lock) {
    atomic_store_explicit(&lock->is_held, false, memory_order_release);
}

#endif
