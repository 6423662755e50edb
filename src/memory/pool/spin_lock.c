#include "memory/pool/spin_lock.h"

#include <sched.h>
#include <time.h>

enum {
    SPINS = 256,
    YIELDS = 16,
    NAP_NANOSECONDS = 50000
};

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* The holder may have lost its processor, even to this thread. Sleeping lets it on, whatever its priority. */
void isti_spin_lock_wait(isti_spin_lock *lock) {
    for (unsigned tries = 0; atomic_load_explicit(&lock->is_held, memory_order_relaxed) ||
                             atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire);
         tries++) {
        if (tries < SPINS)
            relax();
        else if (tries < SPINS + YIELDS)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    }
}
