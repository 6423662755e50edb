/* Owners of placed arrays and images, and leases that end with their scope. array.h and part.h say what each
 * call does. */
#ifndef ISTHMUS_CPP_ARRAY_HPP
#define ISTHMUS_CPP_ARRAY_HPP

#include <isthmus/cpp/owner.hpp>
#include <isthmus/cpp/view.hpp>
#include <isthmus/image.h>

#include <exception>

namespace isthmus {

namespace detail {

inline ist_array *array_of(ist_array *array) noexcept {
    return array;
}

inline ist_array *array_of(const ist_image *image) noexcept {
    return ist_image_array(image);
}

template <class Owner, class Handle, void (*Release)(Handle *)>
class placed : public owner<Owner, Handle, Release> {
  public:
    uint64_t size() const noexcept {
        return this->get() ? ist_array_count(array_of(this->get())) : 0;
    }

    void prefer(const char *name, ist_stream *on = nullptr) {
        check(ist_array_prefer(array_of(this->get()), name, on));
    }

    ist_location location() const {
        ist_location found;
        check(ist_array_location(array_of(this->get()), &found));
        return found;
    }

    /* A temporary gives neither, because they would soon dangle. */
    ist_ref ref() const &noexcept {
        return ist_array_ref(array_of(this->get()));
    }
    ist_ref ref() const && = delete;

    ist_part part(const char *path = nullptr) const &noexcept {
        return ist_part_of(ref(), path);
    }
    ist_part part(const char *path = nullptr) const && = delete;
};

template <class View> class lease {
  public:
    lease(const lease &) = delete;
    lease &operator=(const lease &) = delete;

    /* An exception abandons the lease. */
    ~lease() {
        if (std::uncaught_exceptions() > exceptions_)
            ist_lease_abandon(handle_);
        else
            ist_lease_release(handle_);
    }

    /* Ends it early. Unlike the destructor, this reports a write that could not go back to an export. */
    void release() {
        check(ist_lease_release(std::exchange(handle_, nullptr)));
    }

  protected:
    lease(ist_ref ref, ist_device *side, ist_stream *on) {
        check(ist_view_acquire(ref, side, on, type_of<View>(), &room_, &handle_));
    }

    const view_room<View> &room() const noexcept {
        return room_;
    }

  private:
    view_room<View> room_{};
    ist_lease *handle_ = nullptr;
    int exceptions_ = std::uncaught_exceptions();
};

} // namespace detail

template <class T> class array : public detail::placed<array<T>, ist_array, ist_array_release> {
  public:
    array() = default;

    explicit array(uint64_t count, const ist_array_options &options = {}, ist_stream *on = nullptr)
        : array(array::create(ist_array_create, type_of<T>(), count, &options, on)) {
    }

    /* An event table. */
    static array table(uint64_t count, const ist_array_options &options = {}, ist_stream *on = nullptr) {
        return array::create(ist_array_create_table, type_of<T>(), count, &options, on);
    }

    void resize(uint64_t count, ist_stream *on = nullptr) {
        check(ist_array_resize(this->get(), count, nullptr, on));
    }

    void append(const T *items, uint64_t count, ist_stream *on = nullptr) {
        check(ist_array_append(this->get(), type_of<T>(), items, count, on));
    }
};

template <class Voxel> class image : public detail::placed<image<Voxel>, ist_image, ist_image_release> {
  public:
    image() = default;

    explicit image(const ist_voxel_grid &grid, const ist_array_options &options = {},
                   ist_stream *on = nullptr)
        : image(image::create(ist_image_create, type_of<Voxel>(), &grid, &options, on)) {
    }
};

/* A view for host code. */
template <class View> class host_lease : public detail::lease<View> {
  public:
    explicit host_lease(ist_ref ref, ist_stream *on = nullptr)
        : detail::lease<View>(ref, ist_device_cpu(), on) {
    }

    const View &view() const &noexcept {
        return this->room().view;
    }
    const View &view() const && = delete;
};

/* A view for your own __global__ function on a stream of cuda, which may not be null. */
template <class View> class device_lease : public detail::lease<View> {
  public:
    device_lease(ist_ref ref, ist_stream *on)
        : detail::lease<View>(ref, on ? ist_stream_device(on) : nullptr, detail::cuda_stream(on)) {
    }

    operator sealed<View>() const noexcept {
        return sealed<View>(this->room());
    }
};

} // namespace isthmus

#endif
