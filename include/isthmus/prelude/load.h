/* Reading a value of any type through the read-only cache. Use it through ist_load or ist_load_item. */
#ifndef ISTHMUS_PRELUDE_LOAD_H
#define ISTHMUS_PRELUDE_LOAD_H

#include <isthmus/prelude/arithmetic.h>

#ifdef __cplusplus
extern "C++" {

/* The widest word that a type's alignment allows. */
template <size_t alignment> struct isti_word { using type = ist_quad; };

#if defined(__CUDA_ARCH__) && (defined(__NVCC__) || defined(__CUDACC_RTC__))
#define ISTI_LOAD_WORD(suffix, address) __ldg(address)
#elif defined(__CUDA_ARCH__)
#define ISTI_LOAD_WORD(suffix, address) __nvvm_ldg_##suffix(address)
#else
#define ISTI_LOAD_WORD(suffix, address) (*(address))
#endif

#define ISTI_DECLARE_WORD(word, suffix)                                                                      \
    template <> struct isti_word<sizeof(word)> { using type = word; };                                       \
    IST_FN word isti_load_word(const word *address) {                                                        \
        return ISTI_LOAD_WORD(suffix, address);                                                              \
    }

ISTI_DECLARE_WORD(unsigned char, uc)
ISTI_DECLARE_WORD(unsigned short, us)
ISTI_DECLARE_WORD(unsigned int, ui)
ISTI_DECLARE_WORD(unsigned long long, ull)

IST_FN ist_quad isti_load_word(const ist_quad *address) {
    return ist_load_quad(address);
}

template <class T> void isti_load(T *only_read_only_data_may_be_loaded) = delete;

template <class T> IST_FN T isti_load(const T *address) {
#ifdef __CUDA_ARCH__
    using word = typename isti_word<alignof(T)>::type;
    struct {
        word words[sizeof(T) / sizeof(word)];
    } loaded;
#pragma unroll
    for (size_t i = 0; i < sizeof(T) / sizeof(word); i++)
        loaded.words[i] = isti_load_word(reinterpret_cast<const word *>(address) + i);
    T value = *address; /* a type may have no other way to begin; the compiler drops this read */
    __builtin_memcpy(&value, &loaded, sizeof value);
    return value;
#else
    return *address;
#endif
}
}
#define ISTI_LOAD(lvalue) isti_load(&(lvalue))

#elif defined(__OPENCL_C_VERSION__)
#define ISTI_LOAD(lvalue) (lvalue)
#else
/* Only read-only data may be loaded. */
#define ISTI_LOAD(lvalue) _Generic(&(lvalue), const __typeof__(lvalue) * : (lvalue))
#endif

#endif
