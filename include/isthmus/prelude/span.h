/* Views of items that lie side by side. T is a number, a record, an id or a range.
 *
 *     IST_SPAN(T)       a struct of `data` and `count`
 *     IST_POINTER(T)    a bare pointer, for a kernel that knows the count
 *
 * Each has a read-only twin. The macros below evaluate an integer once, and may evaluate a span again. */
#ifndef ISTHMUS_PRELUDE_SPAN_H
#define ISTHMUS_PRELUDE_SPAN_H

#include <isthmus/prelude/bounds.h>
#include <isthmus/prelude/describe.h>
#include <isthmus/prelude/load.h>

#define IST_SPAN(T) ISTI_JOIN(ist_span_of_, T)
#define IST_CONST_SPAN(T) ISTI_JOIN(ist_const_span_of_, T)
#define IST_POINTER(T) ISTI_JOIN(ist_pointer_to_, T)
#define IST_CONST_POINTER(T) ISTI_JOIN(ist_const_pointer_to_, T)

/* A span in a block's shared memory, which block.h gives. It cannot be an argument. */
#define IST_SHARED_SPAN(T) ISTI_JOIN(ist_shared_span_of_, T)

/* The item at an integer index, as an lvalue. */
#define ist_item(span, index) ((span).data[ISTI_INDEX(ISTI_INTEGER(index), (span).count)])

/* Its value, through the read-only cache. The span is read-only, and nothing writes its items meanwhile. */
#define ist_load_item(span, index) ISTI_LOAD(ist_item(span, index))

/* A span of `length` items from `first` on. */
#ifdef __OPENCL_C_VERSION__ /* ISTI_PART takes no shared memory there */
#define ist_subspan(span, first, length)                                                                     \
    ISTI_MAKE(ISTI_TYPE_OF(span), (span).data + ISTI_INTEGER(first), ISTI_INTEGER(length))
#else
#define ist_subspan(span, first, length)                                                                     \
    ISTI_PART(ISTI_TYPE_OF(span), span, ISTI_RUN(ISTI_INTEGER(first), ISTI_INTEGER(length)))
#endif

/* The read-only twin of a span of T. */
#define ist_const_span(T, span)                                                                              \
    ISTI_MAKE(IST_CONST_SPAN(T), (ISTI_COMPILES((span).data - (T const *)8), (span).data), (span).count)

/* Nothing below is for users. */

/* A run of a view's items, as a `Span`. */
#define ISTI_PART(Span, view, run) ISTI_ITEMS(Span, (view).data, ISTI_WITHIN(run, ISTI_RUN(0, (view).count)))

#ifdef __cplusplus
extern "C++" {
/* The second parameter refuses a view that holds more than a span does. */
template <class Span, class = char[size_t{sizeof(Span) == sizeof(void *) + sizeof(uint64_t)}]>
IST_FN Span isti_items_in(decltype(Span::data) data, isti_run run) {
    return {data + run.first, run.length};
}
}
#define ISTI_ITEMS(Span, data, run) isti_items_in<Span>(data, run)
#else
typedef struct isti_any_const_span {
    IST_GLOBAL const char *data;
    uint64_t count;
} isti_any_const_span;

IST_FN isti_any_const_span isti_items_in(IST_GLOBAL const void *data, size_t item_bytes, isti_run run) {
    return (isti_any_const_span){(IST_GLOBAL const char *)data + run.first * item_bytes, run.length};
}
#define ISTI_ITEMS(Span, data, run)                                                                          \
    ISTI_RECAST(Span, isti_any_const_span, isti_items_in(data, sizeof *(data), run))
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define ISTI_DECLARE_SPAN(span, pointer, qualifier, T, is_read_only)                                         \
    typedef IST_GLOBAL qualifier T *pointer;                                                                 \
    typedef struct span {                                                                                    \
        pointer data;                                                                                        \
        uint64_t count;                                                                                      \
    } span;                                                                                                  \
    ISTI_DESCRIBE_VIEW(pointer, "pointer", IST_TYPE_POINTER, T, is_read_only)                                \
    ISTI_DESCRIBE_VIEW(span, "span", IST_TYPE_SPAN, T, is_read_only)

#define ISTI_DECLARE_SHARED_SPAN(span, T)                                                                    \
    typedef struct span {                                                                                    \
        IST_SHARED T *data;                                                                                  \
        uint64_t count;                                                                                      \
    } span;
/* NOLINTEND(bugprone-macro-parentheses) */

#define ISTI_DECLARE_SPANS(T)                                                                                \
    ISTI_DECLARE_SPAN(IST_SPAN(T), IST_POINTER(T), , T, false)                                               \
    ISTI_DECLARE_SPAN(IST_CONST_SPAN(T), IST_CONST_POINTER(T), const, T, true)                               \
    ISTI_DECLARE_SHARED_SPAN(IST_SHARED_SPAN(T), T)

#endif
