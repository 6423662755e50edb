/* Chooses the language. Each of the three files gives the markers that prelude.h lists, the fixed-width
 * integers and the primitives named ISTI_TARGET_*. */
#ifndef ISTHMUS_PRELUDE_TARGET_H
#define ISTHMUS_PRELUDE_TARGET_H

#if defined(__OPENCL_C_VERSION__)
#include <isthmus/prelude/opencl.h>
#elif defined(__CUDACC__) || defined(__CUDA__)
#include <isthmus/prelude/cuda.h>
#else
#include <isthmus/prelude/host.h>
#endif

#endif
