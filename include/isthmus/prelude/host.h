/* The prelude in C and C++, for `cpu`, `emu` and host code. Include <isthmus/prelude.h> instead. */
#ifndef ISTHMUS_PRELUDE_HOST_H
#define ISTHMUS_PRELUDE_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the host pass of a CUDA compiler, cuda.h has defined these. */
#ifndef IST_FN
#if defined(__SANITIZE_ADDRESS__) ||                                                                         \
    defined(__SANITIZE_THREAD__) /* each copy would be instrumented, slowly */
#define IST_FN static inline __attribute__((unused))
#else
#define IST_FN static inline __attribute__((always_inline, unused))
#endif
#define IST_COLD_VOID static __attribute__((noinline, unused)) void
#define IST_GLOBAL
#define IST_SHARED
#define ISTI_TARGET_ARGUMENTS(type, name) const type name
#endif

#define IST_CONSTANT static const

/* ist_add_kernels() defines these before it includes the source, so as to list the kernels. */
#ifndef ISTI_TARGET_ENTRY
#define ISTI_TARGET_ENTRY(attributes, name, type)
#define ISTI_TARGET_BLOCK_ENTRY(attributes, name, type, shared_type, static_bytes)
#endif

#define ISTI_TARGET_LOAD_QUAD(address, quad) __builtin_memcpy(&(quad), address, 16)
#define ISTI_TARGET_CAST_BITS(type, from, to) __builtin_memcpy(&(to), &(from), sizeof(to))
#define ISTI_TARGET_LEADING_ZEROS __builtin_clzll
#define ISTI_TARGET_DOUBLE(function) __builtin_##function
#define ISTI_TARGET_FLOAT(function) __builtin_##function##f
#define ISTI_TARGET_MINF(a, b) ((a) < (b) ? (a) : (b))
#define ISTI_TARGET_MAXF(a, b) ((a) > (b) ? (a) : (b))

#if defined(__FMA__) || defined(__aarch64__)
#define ISTI_TARGET_FUSES 1
#else
#define ISTI_TARGET_FUSES 0
#endif

#endif
