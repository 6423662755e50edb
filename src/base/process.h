/* Guards for state that a forked child must not use, or that dies when the process exits.
 * No query takes a lock or makes a system call. */
#ifndef ISTI_BASE_PROCESS_H
#define ISTI_BASE_PROCESS_H

#include "base/internal.h"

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

/* False until a fork or the exit. While it is, no guard needs to be asked. */
extern _Atomic bool isti_process_has_changed;

#endif
