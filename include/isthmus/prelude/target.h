/* Chooses the language. Each of the four files gives the markers that prelude.h lists, the fixed-width
 * integers and the primitives named ISTI_TARGET_*. */
#ifndef ISTHMUS_PRELUDE_TARGET_H
#define ISTHMUS_PRELUDE_TARGET_H

/* ISTI_IN_DRIVER is defined where a driver compiles a program's embedded source. It has no C library, and no
 * use for descriptors. */
#if defined(__OPENCL_C_VERSION__)
#define ISTI_IN_DRIVER
#include <isthmus/prelude/opencl.h>
#elif defined(__HIPCC_RTC__)
#define ISTI_IN_DRIVER
#include <isthmus/prelude/hip.h>
#elif defined(__CUDACC__) || defined(__CUDA__)
#include <isthmus/prelude/cuda.h>
#else
#include <isthmus/prelude/host.h>
#endif

#if defined(ISTI_IN_DRIVER) && !defined(NULL)
#define NULL 0
#endif

#if defined(ISTI_IN_DRIVER) && !defined(offsetof)
#define offsetof(type, member) __builtin_offsetof(type, member)
#endif

/* Defined in all code for a GPU or an OpenCL device. */
#if defined(ISTI_IN_DRIVER) || defined(__CUDA_ARCH__)
#define ISTI_ON_GPU
#endif

#endif
