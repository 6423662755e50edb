/* Atomic operations on device data. Each is named ist_atomic_OPERATION_KIND, as in ist_atomic_add_u32, where
 * the kinds i32, u32, i64, u64, f32 and f64 stand for int32_t to uint64_t, float and double.
 *
 *     load(address), store(address, value)            every kind
 *     add, min, max, exchange(address, value)         every kind
 *     compare_exchange(address, expected, value)      integers; stores only if it finds `expected`
 *     and, or, xor(address, value)                    u32 and u64
 *
 * All but store return what the address held before. They order no other access, and are atomic among the
 * kernels of one device. Integer sums wrap, signed ones too. On opencl use them on device memory only:
 * a GPU there need not have any on pinned or managed memory.
 *
 * A floating sum depends on the order of its terms, which differs from run to run. On NVIDIA's GPUs add_f32
 * on global data also takes a subnormal term or result as zero; add_f64 keeps them.
 *
 * Floating min and max are exact, put -0 below +0, and ignore a `value` that is NaN. A NaN at the address
 * counts as lying beyond the infinity of its sign. */
#ifndef ISTHMUS_PRELUDE_ATOMIC_H
#define ISTHMUS_PRELUDE_ATOMIC_H

#include <isthmus/prelude/arithmetic.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and qualifiers */

/* Per target. Each macro is the body of a function with the parameters `address`, `value` and, to compare,
 * `expected`. `kind` is one of the six, and ISTI_ATOMIC_FETCH takes the operation as C and as CUDA spell it.
 */
#if defined(__OPENCL_C_VERSION__)

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define ISTI_ATOMIC_NAME_i32(operation) atomic##operation
#define ISTI_ATOMIC_NAME_u32(operation) atomic##operation
#define ISTI_ATOMIC_NAME_i64(operation) atom##operation
#define ISTI_ATOMIC_NAME_u64(operation) atom##operation
#define ISTI_ATOMIC_FETCH(kind, operation, Operation)                                                        \
    return ISTI_ATOMIC_NAME_##kind(operation)(address, value)
#define ISTI_ATOMIC_EXCHANGE(kind) ISTI_ATOMIC_FETCH(kind, _xchg, )
#define ISTI_ATOMIC_COMPARE_EXCHANGE(kind) return ISTI_ATOMIC_NAME_##kind(_cmpxchg)(address, expected, value)

#elif defined(__CUDA_ARCH__) && !defined(__CUDA__) /* nvcc and NVRTC */

#define ISTI_ATOMIC_WORD_i32 int
#define ISTI_ATOMIC_WORD_u32 unsigned
#define ISTI_ATOMIC_WORD_i64 long long
#define ISTI_ATOMIC_WORD_u64 unsigned long long
#define ISTI_ATOMIC_WORD_f32 float
#define ISTI_ATOMIC_WORD_f64 double
#define ISTI_ATOMIC_FETCH(kind, operation, Operation)                                                        \
    return atomic##Operation((ISTI_ATOMIC_WORD_##kind *)address, value)
#define ISTI_ATOMIC_EXCHANGE(kind) ISTI_ATOMIC_FETCH(kind, , Exch)
#define ISTI_ATOMIC_COMPARE_EXCHANGE(kind)                                                                   \
    return atomicCAS((ISTI_ATOMIC_WORD_##kind *)address, expected, value)

#else /* the host, and clang for a GPU */

#ifdef __HIPCC_RTC__
/* PCI Express carries only sums and exchanges. On pinned or managed memory, AMD's other atomics would do
 * nothing. */
#define ISTI_ATOMIC_BY_EXCHANGES(wanted)                                                                     \
    auto held = __atomic_load_n(address, __ATOMIC_RELAXED);                                                  \
    while ((wanted) != held &&                                                                               \
           !__atomic_compare_exchange_n(address, &held, wanted, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) { \
    }                                                                                                        \
    return held
#define ISTI_ATOMIC_FETCH_add return __atomic_fetch_add(address, value, __ATOMIC_RELAXED)
#define ISTI_ATOMIC_FETCH_and ISTI_ATOMIC_BY_EXCHANGES(held &value)
#define ISTI_ATOMIC_FETCH_or ISTI_ATOMIC_BY_EXCHANGES(held | value)
#define ISTI_ATOMIC_FETCH_xor ISTI_ATOMIC_BY_EXCHANGES(held ^ value)
#define ISTI_ATOMIC_FETCH_min ISTI_ATOMIC_BY_EXCHANGES(value < held ? value : held)
#define ISTI_ATOMIC_FETCH_max ISTI_ATOMIC_BY_EXCHANGES(value > held ? value : held)
#define ISTI_ATOMIC_FETCH(kind, operation, Operation) ISTI_ATOMIC_FETCH##operation
#else
#define ISTI_ATOMIC_FETCH(kind, operation, Operation)                                                        \
    return __atomic_fetch##operation(address, value, __ATOMIC_RELAXED)
#endif
#define ISTI_ATOMIC_EXCHANGE(kind) return __atomic_exchange_n(address, value, __ATOMIC_RELAXED)
#define ISTI_ATOMIC_COMPARE_EXCHANGE(kind)                                                                   \
    __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);       \
    return expected

#endif

#ifdef ISTI_ON_GPU
#define ISTI_ATOMIC_LOAD(space, type) return *(space const volatile type *)address
#define ISTI_ATOMIC_STORE(space, type) *(space volatile type *)address = value
#define ISTI_ATOMIC_EXTREME(prefix, kind, type, operation, Operation, beats)                                 \
    ISTI_ATOMIC_FETCH(kind, operation, Operation)
#else
#define ISTI_ATOMIC_LOAD(space, type)                                                                        \
    type held;                                                                                               \
    __atomic_load(address, &held, __ATOMIC_RELAXED);                                                         \
    return held
#define ISTI_ATOMIC_STORE(space, type) __atomic_store(address, &value, __ATOMIC_RELAXED)
#define ISTI_ATOMIC_EXTREME(prefix, kind, type, operation, Operation, beats)                                 \
    type held = prefix##_load_##kind(address);                                                               \
    while (value beats held &&                                                                               \
           !__atomic_compare_exchange_n(address, &held, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {  \
    }                                                                                                        \
    return held
#endif

/* NVIDIA's GPUs add doubles from sm_60 on. The loop compares bits, so that it also ends on a NaN. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 600
#define ISTI_ATOMIC_ADD_REAL(prefix, space, type, bits) ISTI_ATOMIC_FETCH(f##bits, _add, Add)
#else
#define ISTI_ATOMIC_ADD_REAL(prefix, space, type, bits)                                                      \
    uint##bits##_t expected, held = ist_##type##_bits(prefix##_load_f##bits(address));                       \
    do {                                                                                                     \
        expected = held;                                                                                     \
        held = prefix##_compare_exchange_u##bits((space uint##bits##_t *)address, expected,                  \
                                                 ist_##type##_bits(ist_##type##_from_bits(held) + value));   \
    } while (held != expected);                                                                              \
    return ist_##type##_from_bits(held)
#endif

/* End of the part that is per target. */

#define ISTI_DEFINE_ATOMIC_ACCESS(prefix, space, kind, type)                                                 \
    IST_FN type prefix##_load_##kind(space const type *address) {                                            \
        ISTI_ATOMIC_LOAD(space, type);                                                                       \
    }                                                                                                        \
    IST_FN void prefix##_store_##kind(space type *address, type value) {                                     \
        ISTI_ATOMIC_STORE(space, type);                                                                      \
    }

#define ISTI_DEFINE_INTEGER_ATOMICS(prefix, space, kind, type)                                               \
    ISTI_DEFINE_ATOMIC_ACCESS(prefix, space, kind, type)                                                     \
    IST_FN type prefix##_min_##kind(space type *address, type value) {                                       \
        ISTI_ATOMIC_EXTREME(prefix, kind, type, _min, Min, <);                                               \
    }                                                                                                        \
    IST_FN type prefix##_max_##kind(space type *address, type value) {                                       \
        ISTI_ATOMIC_EXTREME(prefix, kind, type, _max, Max, >);                                               \
    }

#define ISTI_DEFINE_UNSIGNED_ATOMICS(prefix, space, kind, type)                                              \
    ISTI_DEFINE_INTEGER_ATOMICS(prefix, space, kind, type)                                                   \
    IST_FN type prefix##_add_##kind(space type *address, type value) {                                       \
        ISTI_ATOMIC_FETCH(kind, _add, Add);                                                                  \
    }                                                                                                        \
    IST_FN type prefix##_and_##kind(space type *address, type value) {                                       \
        ISTI_ATOMIC_FETCH(kind, _and, And);                                                                  \
    }                                                                                                        \
    IST_FN type prefix##_or_##kind(space type *address, type value) {                                        \
        ISTI_ATOMIC_FETCH(kind, _or, Or);                                                                    \
    }                                                                                                        \
    IST_FN type prefix##_xor_##kind(space type *address, type value) {                                       \
        ISTI_ATOMIC_FETCH(kind, _xor, Xor);                                                                  \
    }                                                                                                        \
    IST_FN type prefix##_exchange_##kind(space type *address, type value) {                                  \
        ISTI_ATOMIC_EXCHANGE(kind);                                                                          \
    }                                                                                                        \
    IST_FN type prefix##_compare_exchange_##kind(space type *address, type expected, type value) {           \
        ISTI_ATOMIC_COMPARE_EXCHANGE(kind);                                                                  \
    }

/* What does not depend on the sign is done on the unsigned word. */
#define ISTI_DEFINE_SIGNED_ATOMICS(prefix, space, bits, type, word)                                          \
    ISTI_DEFINE_INTEGER_ATOMICS(prefix, space, i##bits, type)                                                \
    IST_FN type prefix##_add_i##bits(space type *address, type value) {                                      \
        return (type)prefix##_add_u##bits((space word *)address, (word)value);                               \
    }                                                                                                        \
    IST_FN type prefix##_exchange_i##bits(space type *address, type value) {                                 \
        return (type)prefix##_exchange_u##bits((space word *)address, (word)value);                          \
    }                                                                                                        \
    IST_FN type prefix##_compare_exchange_i##bits(space type *address, type expected, type value) {          \
        return (type)prefix##_compare_exchange_u##bits((space word *)address, (word)expected, (word)value);  \
    }

/* Against a number without a sign bit, any other has the order of its bits as a signed integer. Against one
 * with a sign bit, it has the opposite of their order as an unsigned integer. So one instruction serves. */
#define ISTI_DEFINE_REAL_EXTREME(prefix, space, bits, type, word, operation, opposite)                       \
    IST_FN type prefix##operation##_f##bits(space type *address, type value) {                               \
        word pattern = ist_##type##_bits(value);                                                             \
        if (value != value)                                                                                  \
            return prefix##_load_f##bits(address);                                                           \
        if (pattern >> (bits - 1))                                                                           \
            return ist_##type##_from_bits(prefix##opposite##_u##bits((space word *)address, pattern));       \
        return ist_##type##_from_bits(                                                                       \
            (word)prefix##operation##_i##bits((space int##bits##_t *)address, (int##bits##_t)pattern));      \
    }

#define ISTI_DEFINE_REAL_ATOMICS(prefix, space, bits, type, word)                                            \
    ISTI_DEFINE_ATOMIC_ACCESS(prefix, space, f##bits, type)                                                  \
    ISTI_DEFINE_REAL_EXTREME(prefix, space, bits, type, word, _min, _max)                                    \
    ISTI_DEFINE_REAL_EXTREME(prefix, space, bits, type, word, _max, _min)                                    \
    IST_FN type prefix##_add_f##bits(space type *address, type value) {                                      \
        ISTI_ATOMIC_ADD_REAL(prefix, space, type, bits);                                                     \
    }                                                                                                        \
    IST_FN type prefix##_exchange_f##bits(space type *address, type value) {                                 \
        return ist_##type##_from_bits(                                                                       \
            prefix##_exchange_u##bits((space word *)address, ist_##type##_bits(value)));                     \
    }

/* Defines prefix_OPERATION_KIND for pointers that carry the marker `space`. */
#define ISTI_DEFINE_ATOMICS(prefix, space)                                                                   \
    ISTI_DEFINE_UNSIGNED_ATOMICS(prefix, space, u32, uint32_t)                                               \
    ISTI_DEFINE_UNSIGNED_ATOMICS(prefix, space, u64, uint64_t)                                               \
    ISTI_DEFINE_SIGNED_ATOMICS(prefix, space, 32, int32_t, uint32_t)                                         \
    ISTI_DEFINE_SIGNED_ATOMICS(prefix, space, 64, int64_t, uint64_t)                                         \
    ISTI_DEFINE_REAL_ATOMICS(prefix, space, 32, float, uint32_t)                                             \
    ISTI_DEFINE_REAL_ATOMICS(prefix, space, 64, double, uint64_t)

/* NOLINTEND(bugprone-macro-parentheses) */

ISTI_DEFINE_ATOMICS(ist_atomic, IST_GLOBAL)

#endif
