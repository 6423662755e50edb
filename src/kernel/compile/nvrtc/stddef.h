/* NVRTC has no C library, and lacks some built-in functions that nvcc has. It does have size_t and ptrdiff_t.
 */
#ifndef ISTI_NVRTC_STDDEF_H
#define ISTI_NVRTC_STDDEF_H

#ifndef NULL
#define NULL 0
#endif

#ifndef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))
#endif

#define __builtin_offsetof offsetof
#define __builtin_memcpy memcpy
#define __builtin_memset memset

#endif
