/* Resources that hold no memory of their own, and decide whether a request goes on, and where.
 * Each keeps its upstreams alive. A function's `context` must outlive the resource that calls it. */
#ifndef ISTHMUS_ADAPTORS_H
#define ISTHMUS_ADAPTORS_H

#include <isthmus/resource.h>

/* `identity(SPEC)` passes every call on. It is equivalent to its upstream. */
IST_API ist_status ist_identity_create(ist_resource *upstream, ist_resource **out);

/* `terminal` or `terminal(SPEC)` refuses every request with IST_OUT_OF_MEMORY. SPEC only gives the space.
 * A space of all zeros is the host's. */
IST_API ist_status ist_terminal_create(ist_space space, ist_resource **out);

typedef struct ist_aligned_options {
    uint64_t reserved[4];
} ist_aligned_options;

/* `aligned(SPEC, to=SIZE)` raises each request's alignment to a power of two, and leaves its size alone.
 * It is equivalent to its upstream. */
IST_API ist_status ist_aligned_create(ist_resource *upstream, size_t alignment,
                                      const ist_aligned_options *options, ist_resource **out);

typedef struct ist_limit_options {
    uint64_t reserved[4];
} ist_limit_options;

/* `limit(SPEC, max=SIZE)` refuses a request, without asking the upstream, if the requested sizes of its live
 * blocks would pass `max_bytes`. A block counts from the start of its allocation to the end of its free. */
IST_API ist_status ist_limit_create(ist_resource *upstream, size_t max_bytes,
                                    const ist_limit_options *options, ist_resource **out);

/* Hears that `bytes` could not be had, and says whether to try again. `failures` counts this request's, from
 * 1. It runs on the thread that asked, so on several at once. It may allocate from, free into and trim any
 * resource, those above this one included. A request that it makes does not call it again. */
typedef bool ist_retry_hook(void *context, size_t bytes, uint64_t failures);

typedef struct ist_retry_options {
    ist_retry_hook *hook; /* null trims the upstream and the device's default resources */
    void *context;
    uint64_t times; /* the most retries of one request; 0 means 16 with a hook, and 1 without */
    uint64_t reserved[5];
} ist_retry_options;

/* `retry(SPEC, hook=NAME, times=N)` acts on IST_OUT_OF_MEMORY only. It is equivalent to its upstream. */
IST_API ist_status ist_retry_create(ist_resource *upstream, const ist_retry_options *options,
                                    ist_resource **out);

/* The upstreams of `route` and `fallback` belong to one device. Where their kinds of memory differ, the
 * resource's is device memory if any upstream's is, and otherwise pinned. */

typedef struct ist_route_options {
    uint64_t reserved[4];
} ist_route_options;

/* `route(SMALL, LARGE, above=SIZE)` sends a request of more than `above_bytes` to `large`. */
IST_API ist_status ist_route_create(ist_resource *small, ist_resource *large, size_t above_bytes,
                                    const ist_route_options *options, ist_resource **out);

/* Is asked once for each request, on the thread that makes it, and never about a free. So its answers may
 * change. The arguments are those of a table's `allocate`. */
typedef bool ist_route_predicate(void *context, size_t bytes, size_t alignment, ist_stream *stream);

/* `route(USUAL, CHOSEN, if=NAME)` sends a request to `chosen` if the predicate holds. */
IST_API ist_status ist_route_create_if(ist_resource *usual, ist_resource *chosen,
                                       ist_route_predicate *predicate, void *context,
                                       const ist_route_options *options, ist_resource **out);

typedef struct ist_fallback_options {
    uint64_t reserved[4];
} ist_fallback_options;

/* `fallback(SPEC, SPEC, ...)` asks each upstream in turn, for as long as they give IST_OUT_OF_MEMORY. */
IST_API ist_status ist_fallback_create(ist_resource *const *upstreams, size_t upstream_count,
                                       const ist_fallback_options *options, ist_resource **out);

#endif
