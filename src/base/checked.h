/* Arithmetic on sizes that cannot wrap unnoticed, and host allocation built on it. */
#ifndef ISTI_BASE_CHECKED_H
#define ISTI_BASE_CHECKED_H

#include "base/internal.h"

/* Each returns false if the result does not fit. */
static inline bool isti_add(size_t a, size_t b, size_t *sum) {
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool isti_multiply(size_t a, size_t b, size_t *product) {
    return !__builtin_mul_overflow(a, b, product);
}

/* `multiple` is a power of two. */
static inline bool isti_round_up(size_t value, size_t multiple, size_t *rounded) {
    if (!isti_add(value, multiple - 1, rounded))
        return false;
    *rounded &= ~(multiple - 1);
    return true;
}

/* The same for a value that is known to be far from wrapping. */
static inline size_t isti_align_up(size_t value, size_t multiple) {
    return (value + multiple - 1) & ~(multiple - 1);
}

/* The bytes from `address` up to the next multiple of `alignment`. */
static inline size_t isti_padding(uintptr_t address, size_t alignment) {
    return -address & (alignment - 1);
}

static inline uint64_t isti_divide_up(uint64_t value, uint64_t divisor) {
    return value / divisor + (value % divisor != 0);
}

static inline uint64_t isti_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t isti_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* Zeroed host memory for `count` items, which may be none, to be released with free(). On failure it returns
 * null and sets a message that names `what`; the caller returns IST_OUT_OF_MEMORY. */
ISTI_API void *isti_new(size_t count, size_t item_bytes, const char *what);

/* The same, but not zeroed: for room of which little may be used. A C library may clear all of a block that
 * it reuses, and the sanitizers always do. */
ISTI_API void *isti_new_unset(size_t count, size_t item_bytes, const char *what);

/* Gives an array with room for `count` items, which is not 0, in place of one with room for `*capacity`. If
 * it must grow it doubles at least, and the new items are zeroed. It fails as isti_new does, and changes
 * nothing.
 */
ISTI_API void *isti_grow(void *items, size_t count, size_t item_bytes, const char *what, size_t *capacity);

#endif
