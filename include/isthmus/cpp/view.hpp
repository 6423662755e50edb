/* Descriptors by type, and views from references. ref.h says what each call does. */
#ifndef ISTHMUS_CPP_VIEW_HPP
#define ISTHMUS_CPP_VIEW_HPP

#include <isthmus/cpp/error.hpp>
#include <isthmus/prelude.h>
#include <isthmus/ref.h>

#include <cstring>
#include <type_traits>

namespace isthmus {

/* IST_TYPE for templates, and for types in other namespaces. */
template <class T> const ist_type *type_of() noexcept {
    return isti_type_of(isti_tag<std::remove_cv_t<T>>{});
}

template <class T> ist_ref span_ref(const T *items, uint64_t count) noexcept {
    return ist_span_ref(type_of<T>(), items, count);
}

/* For anything with data() and size(), such as a block or a standard vector. */
template <class Container> auto span_ref(Container &items) -> decltype(span_ref(items.data(), items.size())) {
    return span_ref(items.data(), items.size());
}

namespace detail {

/* Room for a view, whose members may be const. */
template <class View> union view_room {
    char none;
    View view;
};

/* A __global__ function that was given another device's memory would crash, or do nothing. */
inline ist_stream *cuda_stream(ist_stream *on) {
    const char *name = on ? ist_device_name(ist_stream_device(on)) : "cuda";
    if (std::strncmp(name, "cuda", 4) != 0)
        check(ist_fail(IST_INVALID_ARGUMENT,
                       "a view for a __global__ function needs a stream of cuda, and not of %s", name));
    return on;
}

} // namespace detail

template <class View> View view_on_host(ist_ref ref) {
    detail::view_room<View> room{};
    check(ist_view_on_host(ref, type_of<View>(), &room));
    return room.view;
}

/* A view for your own __global__ function, which takes it by value. Only device code can open it. It is for
 * work on one stream of a cuda device, which may not be null: nothing that nvcc compiles runs on emu.
 *
 *     __global__ void step(isthmus::sealed<tracks_view> tracks) { ... ist_at(tracks.open().energy, t) ... }
 *     step<<<blocks, 256, 0, stream.native_handle<cudaStream_t>()>>>({tracks.ref(), stream});
 *
 * Pass --fmad=false to nvcc for the same bits as on other devices. */
template <class View> class sealed {
  public:
    sealed(ist_ref ref, ist_stream *on) {
        check(ist_view_on_device(ref, detail::cuda_stream(on), type_of<View>(), &room_));
    }

    explicit sealed(const detail::view_room<View> &room) noexcept : room_(room) {
    }

#ifdef __CUDACC__
    __device__ const View &open() const noexcept {
        return room_.view;
    }
#endif

  private:
    detail::view_room<View> room_{};
};

} // namespace isthmus

#endif
