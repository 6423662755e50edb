/* The view of a fixed vector, to which kernels append:
 *
 *     IST_APPENDER(T)    a struct of `data`, `capacity` and a pointer to its `tally`
 *
 * Appends are atomic, and their order differs from run to run. The macros below evaluate each argument once.
 */
#ifndef ISTHMUS_PRELUDE_APPENDER_H
#define ISTHMUS_PRELUDE_APPENDER_H

#include <isthmus/prelude/span.h>
#include <isthmus/prelude/tally.h>

#define IST_APPENDER(T) ISTI_JOIN(ist_appender_of_, T)

/* Appends a value, and gives false if it did not fit. */
#define ist_append(appender, ...)                                                                            \
    (ISTI_COMPILES(*(appender).data = (__VA_ARGS__)),                                                        \
     ISTI_APPEND(ISTI_TYPE_OF(*(appender).data), ISTI_ANY_APPENDER(appender), (__VA_ARGS__)))

/* Appends `length` adjacent items, and gives them as a span, all of which the caller must write. If they do
 * not all fit, the span is empty. */
#define ist_append_run(appender, length)                                                                     \
    ISTI_SPAN_OF(appender, isti_append_run(ISTI_ANY_APPENDER(appender), sizeof *(appender).data,             \
                                           ISTI_INTEGER(length)))

/* The items so far, as a span. Nothing may append meanwhile. */
#define ist_appended(appender) ISTI_SPAN_OF(appender, isti_appended(ISTI_ANY_APPENDER(appender)))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
/* The pointer beside the capacity only carries a type. */
#define ISTI_DECLARE_APPENDER(T)                                                                             \
    typedef struct IST_APPENDER(T) {                                                                         \
        IST_POINTER(T) data;                                                                                 \
        union {                                                                                              \
            uint64_t capacity;                                                                               \
            IST_SPAN(T) *isti_span;                                                                          \
        };                                                                                                   \
        IST_GLOBAL ist_tally *tally;                                                                         \
    } IST_APPENDER(T);                                                                                       \
    ISTI_DESCRIBE_VIEW(IST_APPENDER(T), "appender", IST_TYPE_APPENDER, T, false)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The layouts of every span, and of every appender and stack. */
typedef struct isti_any_span {
    IST_GLOBAL char *data;
    uint64_t count;
} isti_any_span;

typedef struct isti_any_appender {
    IST_GLOBAL char *data;
    uint64_t capacity;
    IST_GLOBAL ist_tally *tally;
} isti_any_appender;

#define ISTI_ANY_APPENDER(view) ISTI_RECAST(isti_any_appender, ISTI_TYPE_OF(view), view)
#define ISTI_SPAN_OF(view, span) ISTI_RECAST(ISTI_TYPE_OF(*(view).isti_span), isti_any_span, span)

#ifdef __cplusplus
extern "C++" {
/* An item of one word is stored as streaming data, which costs the cache less. The counter lives in that
 * cache, and sets the pace. */
template <class T> IST_FN void isti_store_appended(T *item, const T &value) {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(T) == alignof(T) && (sizeof(T) == 4 || sizeof(T) == 8)) {
        typename isti_word<sizeof(T)>::type word;
        __builtin_memcpy(&word, &value, sizeof word);
        uint64_t address;
        asm("cvta.to.global.u64 %0, %1;" : "=l"(address) : "l"(item));
        if constexpr (sizeof(T) == 4)
            asm volatile("st.global.cs.b32 [%0], %1;" : : "l"(address), "r"(word) : "memory");
        else
            asm volatile("st.global.cs.b64 [%0], %1;" : : "l"(address), "l"(word) : "memory");
    } else
#endif
        *item = value;
}

template <class T> IST_FN bool isti_append(isti_any_appender appender, T value) {
    isti_grant grant = isti_claim_one(appender.tally, appender.capacity);
    if (grant.count)
        isti_store_appended(reinterpret_cast<T *>(appender.data) + grant.first, value);
    return grant.count != 0;
}
}
#define ISTI_APPEND(T, appender, value) isti_append<T>(appender, value)
#else
IST_FN bool isti_append(isti_any_appender appender, const void *value, size_t item_bytes) {
    isti_grant grant = isti_claim_one(appender.tally, appender.capacity);
    if (!grant.count)
        return false;
    IST_GLOBAL char *item = appender.data + grant.first * item_bytes;
#ifdef __OPENCL_C_VERSION__
    for (size_t k = 0; k < item_bytes; k++)
        item[k] = ((const char *)value)[k];
#else
    __builtin_memcpy(item, value, item_bytes);
#endif
    return true;
}
#define ISTI_APPEND(T, appender, value) isti_append(appender, ISTI_HOLD(T, value), sizeof(T))
#endif

IST_FN isti_any_span isti_append_run(isti_any_appender appender, size_t item_bytes, uint64_t length) {
    isti_grant grant = isti_claim(appender.tally, appender.capacity, length);
    return ISTI_MAKE(isti_any_span, appender.data + (grant.count ? grant.first * item_bytes : 0),
                     grant.count);
}

IST_FN isti_any_span isti_appended(isti_any_appender appender) {
    return ISTI_MAKE(isti_any_span, appender.data, ist_tally_count(*appender.tally));
}

#endif
