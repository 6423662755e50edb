/* A typed block that frees itself. */
#ifndef ISTHMUS_CPP_BLOCK_HPP
#define ISTHMUS_CPP_BLOCK_HPP

#include <isthmus/cpp/resource.hpp>

#include <type_traits>

namespace isthmus {

/* Uninitialized elements in any space. The block keeps its resource alive, but not its stream, on which it is
 * freed without blocking: work queued there may still use it. A null stream is the default one. */
template <class T> class block {
    static_assert(std::is_trivially_copyable_v<T>, "a block neither constructs nor destroys its elements");

  public:
    block() = default;

    block(resource from, size_t count, ist_stream *on = nullptr)
        : resource_(std::move(from)), stream_(on), data_(detail::allocate_array<T>(resource_, count, on)),
          size_(count) {
    }

    block(block &&other) noexcept {
        swap(other);
    }

    block &operator=(block &&other) noexcept {
        block(std::move(other)).swap(*this);
        return *this;
    }

    ~block() {
        ist_deallocate(resource_, data_, size_bytes(), stream_);
    }

    /* Null if there are no elements. */
    T *data() const noexcept {
        return data_;
    }

    size_t size() const noexcept {
        return size_;
    }

    size_t size_bytes() const noexcept {
        return size_ * sizeof(T);
    }

    /* Chooses the stream of the free. It must have been ordered after all other work on the block. */
    void free_on(ist_stream *on) noexcept {
        stream_ = on;
    }

    /* Makes the free wait for work on another stream too, as ist_resource_mark_in_use does. */
    void mark_in_use(ist_stream *on) const {
        if (data_)
            check(ist_resource_mark_in_use(resource_, data_, on));
    }

    void reset() noexcept {
        block().swap(*this);
    }

    void swap(block &other) noexcept {
        std::swap(resource_, other.resource_);
        std::swap(stream_, other.stream_);
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
    }

  private:
    resource resource_;
    ist_stream *stream_ = nullptr;
    T *data_ = nullptr;
    size_t size_ = 0;
};

} // namespace isthmus

#endif
