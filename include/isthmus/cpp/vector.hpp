/* The owner of a growable vector. vector.h says what each call does. */
#ifndef ISTHMUS_CPP_VECTOR_HPP
#define ISTHMUS_CPP_VECTOR_HPP

#include <isthmus/cpp/owner.hpp>
#include <isthmus/cpp/view.hpp>
#include <isthmus/vector.h>

#include <vector>

namespace isthmus {

template <class T>
class vector : public detail::container<vector<T>, ist_vector, ist_vector_release, ist_vector_ref> {
  public:
    vector() = default;

    explicit vector(ist_resource *resource)
        : vector(vector::create(ist_vector_create, type_of<T>(), resource)) {
    }

    uint64_t size() const noexcept {
        return this->get() ? ist_vector_count(this->get()) : 0;
    }

    void reserve(uint64_t capacity, ist_stream *on = nullptr) {
        check(ist_vector_reserve(this->get(), capacity, on));
    }

    void resize(uint64_t count, ist_stream *on = nullptr) {
        check(ist_vector_resize(this->get(), count, nullptr, on));
    }

    void append(const T *items, uint64_t count, ist_stream *on = nullptr) {
        check(ist_vector_append(this->get(), type_of<T>(), items, count, on));
    }

    void fill(const T &value, ist_stream *on = nullptr) {
        check(ist_vector_fill(this->get(), type_of<T>(), &value, on));
    }

    void copy_from(const vector &source, ist_stream *on = nullptr) {
        check(ist_vector_copy(source.get(), on, this->get()));
    }

    /* Blocks until the stream has copied the items. */
    std::vector<T> download(ist_stream *on = nullptr) const {
        if constexpr (std::is_same_v<T, bool>) { /* which a standard vector packs into bits */
            std::vector<char> bytes = read<char>(on);
            return std::vector<bool>(bytes.begin(), bytes.end());
        } else {
            return read<T>(on);
        }
    }

  private:
    template <class Stored> std::vector<Stored> read(ist_stream *on) const {
        std::vector<Stored> items(size());
        check(ist_vector_read(this->get(), 0, items.size(), on, type_of<T>(), items.data()));
        return items;
    }
};

} // namespace isthmus

#endif
