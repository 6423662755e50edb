/* Allocators for Thrust. isthmus.hpp includes this under a CUDA compiler that has Thrust. */
#ifndef ISTHMUS_CPP_THRUST_HPP
#define ISTHMUS_CPP_THRUST_HPP

#include <isthmus/cpp/resource.hpp>
#include <isthmus/graph.h>

#include <thrust/device_ptr.h>
#include <thrust/device_reference.h>

#include <type_traits>

namespace isthmus {

/* For thrust::device_vector, and for thrust::cuda::par(allocator).on(stream). It owns neither the resource
 * nor the stream, since Thrust copies allocators in code that is also compiled for the device.
 *
 * A device_vector fills and copies on the default stream, whichever its allocator has. So on any other stream
 * an allocation blocks until the work queued there, which may still use the memory, has finished. */
template <class T, bool IsTemporary = false> class thrust_allocator {
  public:
    using value_type = T;
    using pointer = thrust::device_ptr<T>;
    using const_pointer = thrust::device_ptr<const T>;
    using reference = thrust::device_reference<T>;
    using const_reference = thrust::device_reference<const T>;
    using size_type = size_t;
    using difference_type = ptrdiff_t;
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;

    template <class U> struct rebind { using other = thrust_allocator<U, IsTemporary>; };

    /* Refuses pageable host memory. */
    explicit thrust_allocator(ist_resource *from, ist_stream *on = nullptr) : resource_(from), stream_(on) {
        if (!from)
            check(
                ist_fail(IST_INVALID_ARGUMENT, "a thrust_allocator needs a resource, and this one is null"));
        if (ist_resource_space(from).kind == IST_MEMORY_HOST)
            check(ist_fail(
                IST_INVALID_ARGUMENT,
                "%s gives pageable memory, which Thrust's kernels cannot touch; use device, managed or "
                "pinned memory",
                ist_resource_spec(from)));
    }

    template <class U>
    __host__ __device__ thrust_allocator(const thrust_allocator<U, IsTemporary> &other) noexcept
        : resource_(other.resource_), stream_(other.stream_) {
    }

    pointer allocate(size_t count) const {
        T *data = detail::allocate_array<T>(resource_, count, stream_);
        ist_status status = needs_wait() ? ist_stream_wait(stream_) : IST_OK;
        if (status != IST_OK)
            deallocate(pointer(data), count);
        check(status);
        return pointer(data);
    }

    void deallocate(pointer data, size_t count) const noexcept {
        ist_deallocate(resource_, data.get(), count * sizeof(T), stream_);
    }

    template <class U> bool operator==(const thrust_allocator<U, IsTemporary> &other) const noexcept {
        return stream_ == other.stream_ && ist_resource_is_equivalent(resource_, other.resource_);
    }

    template <class U> bool operator!=(const thrust_allocator<U, IsTemporary> &other) const noexcept {
        return !(*this == other);
    }

  private:
    template <class, bool> friend class thrust_allocator;

    bool needs_wait() const noexcept {
        return !IsTemporary && stream_ && stream_ != ist_stream_default(ist_stream_device(stream_)) &&
               !ist_stream_is_capturing(stream_);
    }

    ist_resource *resource_;
    ist_stream *stream_;
};

/* Never blocks, so it is only for the temporary storage of algorithms that run on its stream. */
using thrust_temporary_allocator = thrust_allocator<char, true>;

} // namespace isthmus

#endif
