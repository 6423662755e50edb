/* The prelude in HIP C++, for hiprtc. Include <isthmus/prelude.h> instead.
 *
 * A wavefront has 32 or 64 lanes, so nothing here or elsewhere uses one as a whole. */
#ifndef ISTHMUS_PRELUDE_HIP_H
#define ISTHMUS_PRELUDE_HIP_H

#include <isthmus/prelude/integers.h>

typedef decltype((char *)0 - (char *)0) ptrdiff_t;

#define IST_FN static inline __host__ __device__ __attribute__((always_inline, unused))
#define IST_COLD_VOID static __host__ __device__ __noinline__ __attribute__((unused)) void
#define IST_GLOBAL
#define IST_SHARED
#define IST_CONSTANT static __device__ const

#define ISTI_TARGET_ARGUMENTS(type, name) const type &name

#define ISTI_TARGET_ENTRY(attributes, name, type)                                                            \
    extern "C" __global__ void ist_entry_##name(const IST_RECEIVED(type) arguments, uint64_t first_item,     \
                                                uint32_t item_count) {                                       \
        uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;                                              \
        if (index < item_count)                                                                              \
            isti_body_##name(arguments, first_item + index);                                                 \
    }

#define ISTI_TARGET_XYZ(variable) variable.x, variable.y, variable.z
#define ISTI_TARGET_THREAD_XYZ ISTI_TARGET_XYZ(threadIdx)
#define ISTI_TARGET_BARRIER __syncthreads

#define ISTI_TARGET_BLOCK_ENTRY(attributes, name, type, shared_type, static_bytes)                           \
    extern "C" __global__ void ist_entry_##name(const IST_RECEIVED(type) isti_arguments,                     \
                                                uint32_t isti_shared_bytes) {                                \
        __shared__ shared_type isti_static;                                                                  \
        extern __shared__ __attribute__((aligned(IST_SHARED_ALIGNMENT))) char isti_launch_shared[];          \
        isti_body_##name(isti_arguments,                                                                     \
                         isti_block_at({ISTI_TARGET_XYZ(blockIdx)}, {ISTI_TARGET_XYZ(blockDim)},             \
                                       {ISTI_TARGET_XYZ(gridDim)}, isti_launch_shared, isti_shared_bytes,    \
                                       nullptr),                                                             \
                         &isti_static);                                                                      \
    }

/* The built-in square root of a double is an approximation in ROCm 5. The runtime's is correctly rounded. */
#define ISTI_TARGET_DOUBLE(function) ::function
#define ISTI_TARGET_FLOAT(function) ::function##f

#define ISTI_TARGET_LOAD_QUAD(address, quad) (quad) = *(address)
#define ISTI_TARGET_CAST_BITS(type, from, to) __builtin_memcpy(&(to), &(from), sizeof(to))
#define ISTI_TARGET_LEADING_ZEROS(value) (int32_t) __clzll((long long)(value))
#define ISTI_TARGET_MINF ::fminf
#define ISTI_TARGET_MAXF ::fmaxf
#define ISTI_TARGET_FUSES 1

#endif
