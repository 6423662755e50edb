/* What the owners of the C handles have in common. */
#ifndef ISTHMUS_CPP_OWNER_HPP
#define ISTHMUS_CPP_OWNER_HPP

#include <isthmus/cpp/error.hpp>
#include <isthmus/descriptor.h>

#include <utility>

namespace isthmus::detail {

/* An owner is empty when it is made with no arguments, and after a move. */
template <class Owner, class Handle, void (*Release)(Handle *)> class owner {
  public:
    owner() = default;

    owner(owner &&other) noexcept : handle_(other.detach()) {
    }

    owner &operator=(owner &&other) noexcept {
        reset(other.detach());
        return *this;
    }

    ~owner() {
        Release(handle_);
    }

    /* Takes over a handle that a C call made. */
    static Owner adopt(Handle *handle) noexcept {
        Owner made;
        made.reset(handle);
        return made;
    }

    Handle *get() const noexcept {
        return handle_;
    }

    /* An owner can be passed to any C call, unless it is a temporary, whose handle would soon dangle. */
    operator Handle *() const &noexcept {
        return handle_;
    }
    operator Handle *() const && = delete;

    /* Leaves the release to the caller. */
    [[nodiscard]] Handle *detach() noexcept {
        return std::exchange(handle_, nullptr);
    }

    void reset(Handle *handle = nullptr) noexcept {
        Release(std::exchange(handle_, handle));
    }

  protected:
    /* Calls a C constructor, whose last argument is its output. */
    template <class Constructor, class... Arguments>
    static Owner create(Constructor constructor, Arguments... arguments) {
        Handle *handle = nullptr;
        check(constructor(arguments..., &handle));
        return adopt(handle);
    }

  private:
    Handle *handle_ = nullptr;
};

template <class Owner, class Handle, void (*Release)(Handle *), ist_ref (*Refer)(const Handle *)>
class container : public owner<Owner, Handle, Release> {
  public:
    /* A temporary gives none, because it would soon dangle. */
    ist_ref ref() const &noexcept {
        return Refer(this->get());
    }
    ist_ref ref() const && = delete;
};

} // namespace isthmus::detail

#endif
