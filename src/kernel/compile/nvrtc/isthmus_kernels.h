/* The first thing that NVRTC reads. It makes each kernel leave a listing of its arguments among the cubin's
 * variables, where the host finds it without a GPU. The host includes this file for the listing's layout. */
#ifndef ISTI_NVRTC_KERNELS_H
#define ISTI_NVRTC_KERNELS_H

#include <isthmus/descriptor.h>

#define ISTI_LISTING_PREFIX "isti_listing_"

typedef struct isti_listing {
    const char *name;            /* of a portable kernel */
    const ist_type *arguments;   /* the same */
    const ist_type **parameters; /* of a CUDA C++ kernel, and then a null */
    uint32_t place;              /* of a CUDA C++ kernel, in the request's `kernels` */
    bool takes_grid;
} isti_listing;

#ifdef __CUDACC_RTC__

template <class T> struct isti_tag {};

template <const ist_type *type> struct isti_described { static constexpr const ist_type *descriptor = type; };

/* The prelude's hooks. The second parameter lets one type have two descriptors; it then counts as having
 * none. */
#define ISTI_BIND_DESCRIPTOR(T, layout, descriptor)                                                          \
    extern "C++" isti_described<&descriptor> isti_descriptor_of(isti_tag<layout>,                            \
                                                                isti_described<&descriptor> * = nullptr);

#define ISTI_LIST_KERNEL(name, type, takes_grid)                                                             \
    extern "C" __device__ const isti_listing isti_listing_##name = {#name, IST_TYPE(type), nullptr, 0,       \
                                                                    takes_grid};

/* NVRTC has nvcc's intrinsics, so the prelude may take it for nvcc. The toolkit's headers may not. */
#define __NVCC__ 1
#include <isthmus/prelude.h>
#undef __NVCC__

template <class T>
constexpr ist_type isti_opaque = {"struct", IST_TYPE_OPAQUE, ISTI_NO_SCALAR, sizeof(T), alignof(T)};

/* A type has the prelude's descriptor if there is one, and an enum that of its integer. */
template <class T, class = void, bool is_enum = __is_enum(T)>
struct isti_value : isti_described<&isti_opaque<T>> {};
template <class T>
struct isti_value<T, decltype(void(isti_descriptor_of(isti_tag<T>{}))), false>
    : decltype(isti_descriptor_of(isti_tag<T>{})) {};
template <class T> struct isti_value<T, void, true> : isti_value<__underlying_type(T)> {};
template <> struct isti_value<long> : isti_value<int64_t> {};
template <> struct isti_value<unsigned long> : isti_value<uint64_t> {};

/* A pointer to void, or to a type that is only declared, has no item. */
template <class T, class = void> struct isti_pointee : isti_described<nullptr> {};
template <class T> struct isti_pointee<T, decltype(void(sizeof(T)))> : isti_value<T> {};

template <class T, bool is_read_only>
constexpr ist_type isti_pointer = {"pointer",   IST_TYPE_POINTER, ISTI_NO_SCALAR,
                                   sizeof(T *), alignof(T *),     isti_pointee<T>::descriptor,
                                   nullptr,     nullptr,          0,
                                   is_read_only};

template <class T> struct isti_parameter : isti_value<T> {};
template <class T> struct isti_parameter<T &> : isti_value<T> {
    static_assert(sizeof(T) == 0, "a kernel's parameter cannot be a reference");
};
template <class T> struct isti_parameter<T *> : isti_described<&isti_pointer<T, false>> {};
template <class T> struct isti_parameter<const T *> : isti_described<&isti_pointer<T, true>> {};
template <class T> struct isti_parameter<volatile T *> : isti_parameter<T *> {};
template <class T> struct isti_parameter<const volatile T *> : isti_parameter<const T *> {};
template <class T> struct isti_parameter<T *__restrict__> : isti_parameter<T *> {};

template <class... Parameters>
__device__ const ist_type *isti_parameters[] = {isti_parameter<Parameters>::descriptor..., nullptr};

template <class... Parameters> struct isti_signature {
    static_assert(sizeof...(Parameters) > 0,
                  "a kernel needs a parameter, since a launch has at least one argument");
    static constexpr isti_listing list(uint32_t place) {
        return {nullptr, nullptr, isti_parameters<Parameters...>, place, true};
    }
};

template <class... Parameters> isti_signature<Parameters...> isti_signature_of(void (*)(Parameters...));

/* The remaining arguments name a __global__ function. */
#define ISTI_LIST_CUDA_KERNEL(place, ...)                                                                    \
    extern "C" __device__ const isti_listing isti_listing_##place =                                          \
        decltype(isti_signature_of(__VA_ARGS__))::list(place);

#endif

#endif
