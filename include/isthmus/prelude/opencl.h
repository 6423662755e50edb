/* The prelude in OpenCL C 1.2. Include <isthmus/prelude.h> instead. */
#ifndef ISTHMUS_PRELUDE_OPENCL_H
#define ISTHMUS_PRELUDE_OPENCL_H

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

#include <isthmus/prelude/integers.h>

#define IST_FN static inline __attribute__((always_inline, unused))
#define IST_COLD_VOID static __attribute__((noinline, unused)) void
#define IST_GLOBAL __global
#define IST_SHARED __local
#define IST_CONSTANT static __constant

#define ISTI_TARGET_ARGUMENTS(type, name) const type name

/* Intel's driver for CPUs, which alone has this extension, runs items as the lanes of vectors. In its release
 * 2025.3 that gives wrong sums in the voxel projection, so it is turned off. */
#ifdef cl_intel_vec_len_hint
#pragma OPENCL EXTENSION cl_intel_vec_len_hint : enable
#define ISTI_TARGET_KERNEL_HEAD __kernel __attribute__((intel_vec_len_hint(1))) void
#else
#define ISTI_TARGET_KERNEL_HEAD __kernel void
#endif

/* A kernel's parameter may not be a struct that holds pointers, so the struct travels as words. */
#define ISTI_TARGET_WORDS(name, type)                                                                        \
    typedef struct {                                                                                         \
        ulong words[(sizeof(IST_RECEIVED(type)) + 7) / 8];                                                   \
    } isti_words_##name;                                                                                     \
    typedef union {                                                                                          \
        isti_words_##name words;                                                                             \
        IST_RECEIVED(type) arguments;                                                                        \
    } isti_union_##name;

#define ISTI_TARGET_ENTRY(attributes, name, type)                                                            \
    ISTI_TARGET_WORDS(name, type)                                                                            \
    ISTI_TARGET_KERNEL_HEAD ist_entry_##name(isti_words_##name words, ulong first_item, uint item_count) {   \
        isti_union_##name received = {words};                                                                \
        if (get_global_id(0) < item_count)                                                                   \
            isti_body_##name(received.arguments, first_item + get_global_id(0));                             \
    }

#define ISTI_TARGET_XYZ(function) (uint) function(0), (uint)function(1), (uint)function(2)
#define ISTI_TARGET_THREAD_XYZ ISTI_TARGET_XYZ(get_local_id)
#define ISTI_TARGET_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

/* Only the entry's outermost scope may declare local memory. uint4 aligns the launch's. */
#define ISTI_TARGET_BLOCK_ENTRY(attributes, name, type, shared_type, static_bytes)                           \
    ISTI_TARGET_WORDS(name, type)                                                                            \
    ISTI_TARGET_KERNEL_HEAD ist_entry_##name(isti_words_##name isti_words, uint isti_shared_bytes,           \
                                             __local uint4 *isti_shared) {                                   \
        __local shared_type isti_static;                                                                     \
        isti_union_##name isti_received = {isti_words};                                                      \
        isti_body_##name(isti_received.arguments,                                                            \
                         isti_block_at((ist_xyz){ISTI_TARGET_XYZ(get_group_id)},                             \
                                       (ist_xyz){ISTI_TARGET_XYZ(get_local_size)},                           \
                                       (ist_xyz){ISTI_TARGET_XYZ(get_num_groups)},                           \
                                       (__local char *)isti_shared, isti_shared_bytes, 0),                   \
                         &isti_static);                                                                      \
    }

#define ISTI_TARGET_LOAD_QUAD(address, quad) (quad) = *(address)
#define ISTI_TARGET_CAST_BITS(type, from, to) (to) = as_##type(from)
#define ISTI_TARGET_LEADING_ZEROS clz
#define ISTI_TARGET_DOUBLE(function) function
#define ISTI_TARGET_FLOAT(function) function
#define ISTI_TARGET_MINF fmin
#define ISTI_TARGET_MAXF fmax
#define ISTI_TARGET_FUSES 0

#endif
