/* Failed calls as exceptions. */
#ifndef ISTHMUS_CPP_ERROR_HPP
#define ISTHMUS_CPP_ERROR_HPP

#include <isthmus/status.h>

#include <cstdio>
#include <exception>
#include <new>

namespace isthmus {

/* Catches all that these headers throw. Each is also a std::exception, and for IST_OUT_OF_MEMORY a
 * std::bad_alloc. This class has neither as a base, since a handler does not match a base that occurs twice.
 */
class error {
  public:
    virtual ~error() = default;

    ist_status status() const noexcept {
        return status_;
    }

    virtual const char *what() const noexcept {
        return message_;
    }

  protected:
    error(ist_status status, const char *message) noexcept : status_(status) {
        std::snprintf(message_, sizeof message_, "%.*s", static_cast<int>(sizeof message_ - 1), message);
    }

  private:
    ist_status status_;
    char message_[1024]; /* in place, so that reporting a lack of memory takes none */
};

namespace detail {

template <class Standard> class thrown final : public Standard, public error {
  public:
    thrown(ist_status status, const char *message) noexcept : error(status, message) {
    }

    const char *what() const noexcept override {
        return error::what();
    }
};

} // namespace detail

/* Throws unless `status` is IST_OK, with this thread's ist_last_error() as the message. */
inline void check(ist_status status) {
    if (status == IST_OUT_OF_MEMORY)
        throw detail::thrown<std::bad_alloc>(status, ist_last_error());
    if (status != IST_OK)
        throw detail::thrown<std::exception>(status, ist_last_error());
}

} // namespace isthmus

#endif
