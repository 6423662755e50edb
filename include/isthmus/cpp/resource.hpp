/* An owner of a memory resource. resource.h says what each call does. */
#ifndef ISTHMUS_CPP_RESOURCE_HPP
#define ISTHMUS_CPP_RESOURCE_HPP

#include <isthmus/cpp/owner.hpp>
#include <isthmus/resource.h>

#include <string>

namespace isthmus {

/* Copies share the resource. */
class resource : public detail::owner<resource, ist_resource, ist_resource_release> {
  public:
    resource() = default;
    resource(resource &&) noexcept = default;
    resource &operator=(resource &&) noexcept = default;

    resource(const resource &other) noexcept : resource(retain(other.get())) {
    }

    resource &operator=(const resource &other) noexcept {
        if (this != &other)
            reset(ist_resource_retain(other.get()));
        return *this;
    }

    explicit resource(const char *spec) : resource(create(ist_resource_parse, spec)) {
    }

    explicit resource(const std::string &spec) : resource(spec.c_str()) {
    }

    /* Becomes one more owner, whereas adopt() takes the caller's place. */
    static resource retain(ist_resource *handle) noexcept {
        return adopt(ist_resource_retain(handle));
    }

    static resource default_for(ist_space space) {
        return create(ist_resource_default, space);
    }

    const char *spec() const noexcept {
        return ist_resource_spec(get());
    }

    ist_space space() const noexcept {
        return ist_resource_space(get());
    }

    void trim(size_t keep_bytes = 0) const {
        check(ist_resource_trim(get(), keep_bytes));
    }

    ist_resource_stats measure() const {
        ist_resource_stats stats{};
        check(ist_resource_measure(get(), &stats));
        return stats;
    }
};

namespace detail {

template <class T> T *allocate_array(ist_resource *from, size_t count, ist_stream *on) {
    if (count > SIZE_MAX / sizeof(T))
        check(ist_fail(IST_OUT_OF_MEMORY, "no address space has room for %zu elements of %zu bytes", count,
                       sizeof(T)));
    void *data = nullptr;
    check(ist_allocate(from, count * sizeof(T), alignof(T), on, &data));
    return static_cast<T *>(data);
}

} // namespace detail

} // namespace isthmus

#endif
