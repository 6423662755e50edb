/* The prelude in CUDA C++, for nvcc, NVRTC and clang with no toolkit. Include <isthmus/prelude.h> instead. */
#ifndef ISTHMUS_PRELUDE_CUDA_H
#define ISTHMUS_PRELUDE_CUDA_H

#include <stddef.h>
#include <stdint.h>

#ifdef __NVCC__
#define IST_FN static __host__ __device__ __forceinline__ __attribute__((unused))
#define IST_COLD_VOID static __host__ __device__ __noinline__ __attribute__((unused)) void
#define ISTI_TARGET_PLACE(variable, special_register, axis) variable.axis
#define ISTI_TARGET_IN_SHARED __shared__
#else
#define IST_FN static inline __attribute__((host, device, always_inline, unused))
#define IST_COLD_VOID static __attribute__((host, device, noinline, unused)) void
#define ISTI_TARGET_PLACE(variable, special_register, axis)                                                  \
    (uint32_t) __nvvm_read_ptx_sreg_##special_register##_##axis()
#define ISTI_TARGET_IN_SHARED __attribute__((shared))
#endif

#define ISTI_TARGET_THREAD_INDEX                                                                             \
    (ISTI_TARGET_PLACE(blockIdx, ctaid, x) * ISTI_TARGET_PLACE(blockDim, ntid, x) +                          \
     ISTI_TARGET_PLACE(threadIdx, tid, x))
#define ISTI_TARGET_XYZ(...)                                                                                 \
    ISTI_TARGET_PLACE(__VA_ARGS__, x), ISTI_TARGET_PLACE(__VA_ARGS__, y), ISTI_TARGET_PLACE(__VA_ARGS__, z)
#define ISTI_TARGET_THREAD_XYZ ISTI_TARGET_XYZ(threadIdx, tid)
#define ISTI_TARGET_BARRIER __syncthreads

#define IST_GLOBAL
#define IST_SHARED

/* A reference leaves the struct in parameter space. A copy would go to local memory as soon as the body
 * indexed an array in it. */
#define ISTI_TARGET_ARGUMENTS(type, name) const type &name

/* So would the struct itself, if a function that is not inlined were given an address in it. */
#if defined(__NVCC__) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700 &&                                   \
    __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1107
#define ISTI_IN_PLACE __grid_constant__
#else
#define ISTI_IN_PLACE
#endif

/* One block this large has 64 registers for each thread. Without the count of blocks, the assembler may make
 * room for two, and spill down to 32. */
#define ISTI_TARGET_LEAN __attribute__((launch_bounds(1024, 1)))

/* Registers are limited through the blocks of 128 threads that must fit at once. Compute capability 7.5 has
 * room for only eight. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 750
#define ISTI_TARGET_REGISTERS(most) __attribute__((launch_bounds(128, (most) < 64 ? 8 : 512 / (most))))
#else
#define ISTI_TARGET_REGISTERS(most) __attribute__((launch_bounds(128, 512 / (most))))
#endif

/* Compilation at run time defines this, to learn each kernel's name and arguments. */
#ifndef ISTI_LIST_KERNEL
#define ISTI_LIST_KERNEL(name, type, takes_grid)
#endif

/* One item to a thread. The library splits a count that passes 32 bits into several launches. */
#define ISTI_TARGET_ENTRY(attributes, name, type)                                                            \
    ISTI_LIST_KERNEL(name, type, false)                                                                      \
    extern "C" __attribute__((global)) attributes void ist_entry_##name(                                     \
        const ISTI_IN_PLACE IST_RECEIVED(type) arguments, uint64_t first_item, uint32_t item_count) {        \
        uint32_t index = ISTI_TARGET_THREAD_INDEX;                                                           \
        if (index < item_count)                                                                              \
            isti_body_##name(arguments, first_item + index);                                                 \
    }

#define ISTI_TARGET_BLOCK_ENTRY(attributes, name, type, shared_type, static_bytes)                           \
    ISTI_LIST_KERNEL(name, type, true)                                                                       \
    extern "C" __attribute__((global)) attributes void ist_entry_##name(                                     \
        const ISTI_IN_PLACE IST_RECEIVED(type) isti_arguments, uint32_t isti_shared_bytes) {                 \
        ISTI_TARGET_IN_SHARED shared_type isti_static;                                                       \
        extern ISTI_TARGET_IN_SHARED                                                                         \
            __attribute__((aligned(IST_SHARED_ALIGNMENT))) char isti_launch_shared[];                        \
        isti_body_##name(isti_arguments,                                                                     \
                         isti_block_at({ISTI_TARGET_XYZ(blockIdx, ctaid)},                                   \
                                       {ISTI_TARGET_XYZ(blockDim, ntid)},                                    \
                                       {ISTI_TARGET_XYZ(gridDim, nctaid)}, isti_launch_shared,               \
                                       isti_shared_bytes, nullptr),                                          \
                         &isti_static);                                                                      \
    }

/* A CUDA compiler reads a file once for the host and once for the GPU. */
#ifndef __CUDA_ARCH__
#include <isthmus/prelude/host.h>
#else

#define IST_CONSTANT static __attribute__((device)) const

#ifdef __NVCC__
#define ISTI_TARGET_LOAD_VECTOR(address) __ldg((const uint4 *)(address))
#define ISTI_TARGET_PERMUTE_BYTES __byte_perm
#define ISTI_TARGET_LEADING_ZEROS(value) __clzll((long long)(value))
#define ISTI_TARGET_DOUBLE(function) ::function
#define ISTI_TARGET_FLOAT(function) ::function##f
#else
typedef uint32_t isti_target_vector __attribute__((ext_vector_type(4)));
#define ISTI_TARGET_LOAD_VECTOR(address) __nvvm_ldg_ui4((const isti_target_vector *)(address))
#define ISTI_TARGET_PERMUTE_BYTES(low, high, selector)                                                       \
    (uint32_t) __nvvm_prmt((int)(low), (int)(high), (int)(selector))
#define ISTI_TARGET_LEADING_ZEROS __builtin_clzll
#define ISTI_TARGET_DOUBLE(function) __builtin_##function
#define ISTI_TARGET_FLOAT(function) __builtin_##function##f
#endif

#define ISTI_TARGET_LOAD_QUAD(address, quad)                                                                 \
    const auto words = ISTI_TARGET_LOAD_VECTOR(address);                                                     \
    (quad) = {words.x, words.y, words.z, words.w}
#define ISTI_TARGET_CAST_BITS(type, from, to) __builtin_memcpy(&(to), &(from), sizeof(to))
#define ISTI_TARGET_MINF ISTI_TARGET_FLOAT(fmin)
#define ISTI_TARGET_MAXF ISTI_TARGET_FLOAT(fmax)
#define ISTI_TARGET_FUSES 1

#endif

#endif
