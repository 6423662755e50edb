/* Iterators over views, for range-based loops and standard algorithms, on the host and in CUDA kernels. An
 * iterator is valid for as long as its view's memory is. */
#ifndef ISTHMUS_CPP_ITERATORS_HPP
#define ISTHMUS_CPP_ITERATORS_HPP

#include <isthmus/prelude.h>

#include <cstring>
#include <iterator>

#ifdef __CUDACC__
#define ISTI_ANYWHERE __host__ __device__
#else
#define ISTI_ANYWHERE
#endif

namespace isthmus {

template <class Iterator> class sequence {
  public:
    ISTI_ANYWHERE sequence(Iterator first, Iterator last) : begin_(first), end_(last) {
    }

    ISTI_ANYWHERE Iterator begin() const {
        return begin_;
    }

    ISTI_ANYWHERE Iterator end() const {
        return end_;
    }

    ISTI_ANYWHERE size_t size() const {
        return static_cast<size_t>(end_ - begin_);
    }

    ISTI_ANYWHERE bool empty() const {
        return begin_ == end_;
    }

    ISTI_ANYWHERE decltype(auto) operator[](size_t index) const {
        return begin_[static_cast<ptrdiff_t>(ISTI_INDEX(index, size()))];
    }

  private:
    Iterator begin_, end_;
};

namespace detail {

/* Gives source(index), by value. */
template <class Source> class index_iterator {
  public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = decltype(std::declval<const Source &>()(ptrdiff_t{}));
    using difference_type = ptrdiff_t;
    using pointer = void;
    using reference = value_type;

    index_iterator() = default;

    ISTI_ANYWHERE index_iterator(Source source, ptrdiff_t index) : source_(source), index_(index) {
    }

    /* clang-format off */
    ISTI_ANYWHERE value_type operator*() const { return source_(index_); }
    ISTI_ANYWHERE value_type operator[](ptrdiff_t n) const { return source_(index_ + n); }
    ISTI_ANYWHERE index_iterator &operator+=(ptrdiff_t n) { return index_ += n, *this; }
    ISTI_ANYWHERE index_iterator &operator-=(ptrdiff_t n) { return *this += -n; }
    ISTI_ANYWHERE index_iterator &operator++() { return *this += 1; }
    ISTI_ANYWHERE index_iterator &operator--() { return *this -= 1; }
    ISTI_ANYWHERE index_iterator operator++(int) { return {source_, index_++}; }
    ISTI_ANYWHERE index_iterator operator--(int) { return {source_, index_--}; }
    ISTI_ANYWHERE index_iterator operator+(ptrdiff_t n) const { return {source_, index_ + n}; }
    ISTI_ANYWHERE index_iterator operator-(ptrdiff_t n) const { return {source_, index_ - n}; }
    ISTI_ANYWHERE friend index_iterator operator+(ptrdiff_t n, const index_iterator &i) { return i + n; }
    ISTI_ANYWHERE ptrdiff_t operator-(const index_iterator &other) const { return index_ - other.index_; }
    ISTI_ANYWHERE bool operator==(const index_iterator &other) const { return index_ == other.index_; }
    ISTI_ANYWHERE bool operator!=(const index_iterator &other) const { return index_ != other.index_; }
    ISTI_ANYWHERE bool operator<(const index_iterator &other) const { return index_ < other.index_; }
    ISTI_ANYWHERE bool operator>(const index_iterator &other) const { return index_ > other.index_; }
    ISTI_ANYWHERE bool operator<=(const index_iterator &other) const { return index_ <= other.index_; }
    ISTI_ANYWHERE bool operator>=(const index_iterator &other) const { return index_ >= other.index_; }
    /* clang-format on */

  private:
    Source source_{};
    ptrdiff_t index_ = 0;
};

template <class Source>
ISTI_ANYWHERE sequence<index_iterator<Source>> generate(Source source, ptrdiff_t begin, ptrdiff_t end) {
    return {{source, begin}, {source, end}};
}

template <class Id> struct id_source {
    ISTI_ANYWHERE Id operator()(ptrdiff_t index) const {
        return {static_cast<decltype(Id::index)>(index)};
    }
};

template <class Jagged> struct row_source {
    Jagged jagged;

    ISTI_ANYWHERE auto operator()(ptrdiff_t index) const {
        const auto row = ist_row(jagged, index);
        return sequence<decltype(row.data)>{row.data, row.data + row.count};
    }
};

template <class Columns> struct record_source {
    Columns columns;

    ISTI_ANYWHERE auto operator()(ptrdiff_t index) const {
        return isti_record_in(columns, static_cast<int32_t>(index));
    }
};

} // namespace detail

/* The items of a span, a collection or a column. The iterators are pointers. */
template <class Span>
ISTI_ANYWHERE auto items(const Span &span) -> sequence<decltype(span.data + span.count)> {
    return {span.data, span.data + span.count};
}

/* The rows of a jagged view, each of them a sequence of items. */
template <class Jagged, class = decltype(Jagged::row_count)> ISTI_ANYWHERE auto rows(const Jagged &jagged) {
    return detail::generate(detail::row_source<Jagged>{jagged}, 0, static_cast<ptrdiff_t>(jagged.row_count));
}

/* The rows of a table's columns, each of them a copy of a record. */
template <class Columns> ISTI_ANYWHERE auto records(const Columns &columns) {
    isti_any_span first_column;
    memcpy(&first_column, &columns, sizeof first_column);
    return detail::generate(detail::record_source<Columns>{columns}, 0,
                            static_cast<ptrdiff_t>(first_column.count));
}

/* The ids of a range. */
template <class Range> ISTI_ANYWHERE auto ids(const Range &range) {
    return detail::generate(detail::id_source<decltype(Range::begin)>{}, range.begin.index, range.end.index);
}

} // namespace isthmus

#endif
