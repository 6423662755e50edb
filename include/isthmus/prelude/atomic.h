/* Atomic operations on device data. */
#ifndef ISTHMUS_PRELUDE_ATOMIC_H
#define ISTHMUS_PRELUDE_ATOMIC_H

#include <isthmus/prelude/target.h>

/* Adds atomically and returns the old value. It orders no other access. */
IST_FN uint32_t ist_atomic_add_u32(IST_GLOBAL uint32_t *address, uint32_t value) {
    return IST_TARGET_ATOMIC_ADD_32(address, value);
}

IST_FN uint64_t ist_atomic_add_u64(IST_GLOBAL uint64_t *address, uint64_t value) {
    return IST_TARGET_ATOMIC_ADD_64(address, value);
}

#endif
