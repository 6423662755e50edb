/* What kernels may use of <stdint.h>, for the compilers that have no C library: NVRTC, hiprtc and OpenCL's.
 * Include <isthmus/prelude.h> instead. */
#ifndef ISTHMUS_PRELUDE_INTEGERS_H
#define ISTHMUS_PRELUDE_INTEGERS_H

/* In some installations hiprtc has read glibc's, whose 64-bit types are others than these. */
#ifndef INT64_C

typedef short int16_t;
typedef int int32_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;

#ifdef __OPENCL_C_VERSION__ /* its char is signed, its long long has 128 bits, and it has intptr_t */
typedef char int8_t;
typedef long int64_t;
typedef unsigned long uint64_t;
#define INT64_C(value) value##L
#define UINT64_C(value) value##UL
#else /* libcu++ and ROCm 5 and 6 declare some of these as well, and as the same types */
typedef signed char int8_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef int64_t intptr_t;
typedef uint64_t uintptr_t;
#define INT64_C(value) value##LL
#define UINT64_C(value) value##ULL
#endif

#define INT8_C(value) value
#define INT16_C(value) value
#define INT32_C(value) value
#define UINT8_C(value) value
#define UINT16_C(value) value
#define UINT32_C(value) value##U

#define INT8_MAX 0x7f
#define INT16_MAX 0x7fff
#define INT32_MAX 0x7fffffff
#define INT64_MAX INT64_C(0x7fffffffffffffff)
#define INTPTR_MAX INT64_MAX
#define PTRDIFF_MAX 0x7fffffffffffffffL

#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define INTPTR_MIN INT64_MIN
#define PTRDIFF_MIN (-PTRDIFF_MAX - 1)

#define UINT8_MAX 0xff
#define UINT16_MAX 0xffff
#define UINT32_MAX 0xffffffffU
#define UINT64_MAX UINT64_C(0xffffffffffffffff)
#define UINTPTR_MAX UINT64_MAX
#define SIZE_MAX 0xffffffffffffffffUL

#endif

#endif
