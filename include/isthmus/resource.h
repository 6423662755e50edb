/* Memory resources: allocators that compose. This header uses them; upstream.h, pool.h and their like make
 * them, and resource_table.h makes new kinds.
 *
 * Every resource is thread-safe and stream-ordered: a block freed on a stream is not touched through another
 * until that stream's earlier work has finished. The host is in no stream, so pinned and managed blocks are
 * handed out again only once that work has finished. Host memory ignores streams. */
#ifndef ISTHMUS_RESOURCE_H
#define ISTHMUS_RESOURCE_H

#include <isthmus/stream.h>

#define IST_RESOURCE_MAX_DEPTH 16    /* how deep resources nest, the innermost included */
#define IST_RESOURCE_MAX_UPSTREAMS 8 /* of one resource */
#define IST_SPEC_MAX_BYTES 16384     /* the bytes in a spec */

typedef struct ist_resource ist_resource;

/* Builds a resource from a spec, such as `stats(pool(cuda:0, max=8GiB))`. docs/memory.md lists the forms. */
IST_API ist_status ist_resource_parse(const char *spec, ist_resource **out);

/* The spec that builds a resource like this one. It lasts as long as the resource. */
IST_API const char *ist_resource_spec(const ist_resource *resource);

/* The resource that the library itself uses for a space: a pool, or for host memory the upstream. For device
 * memory ISTHMUS_RESOURCE may give another spec, in which `device` stands for the device being served.
 * Release it like any other. */
IST_API ist_status ist_resource_default(ist_space space, ist_resource **out);

/* Adds an owner, and returns `resource`. */
IST_API ist_resource *ist_resource_retain(ist_resource *resource);

/* Blocks do not keep their resource alive: free them first, or the last release is misuse. That release
 * waits for the streams that still use a freed block. Null is ignored. */
IST_API void ist_resource_release(ist_resource *resource);

IST_API ist_space ist_resource_space(const ist_resource *resource);

/* One of the resources that this one wraps, in the order of its spec, or null past the last. It lasts as long
 * as `resource`, unless you retain it. */
IST_API ist_resource *ist_resource_upstream(const ist_resource *resource, size_t index);

/* Whether each of the two can free the other's blocks. */
IST_API bool ist_resource_is_equivalent(const ist_resource *a, const ist_resource *b);

/* The block may be used on `stream` at once. `alignment` is a power of two, or 0 for the space's default:
 * 64 bytes on the host and 256 elsewhere. Zero bytes succeed with a null pointer.
 * A block that is allocated or freed on a capturing stream keeps its address for as long as the graph lives.
 */
IST_API ist_status ist_allocate(ist_resource *r, size_t bytes, size_t alignment, ist_stream *stream,
                                void **out);

/* Frees a block once the work queued on `stream` has finished with it. `bytes` is the size that was
 * requested. A stream other than the allocation's must have been ordered after it, by a wait or an event.
 * It never fails and never allocates upstream. A null pointer is ignored. */
IST_API void ist_deallocate(ist_resource *r, void *ptr, size_t bytes, ist_stream *stream);

/* Notes that work on `stream` uses a live block, so that a free on another stream is safe: the block is not
 * reused until that work has finished too. No stream is held back. It covers the work queued until the free,
 * but on a borrowed stream that may die, only the work queued before this call. */
IST_API ist_status ist_resource_mark_in_use(ist_resource *resource, const void *block, ist_stream *stream);

/* The size with which a live block was requested, for a caller that has lost it. IST_UNAVAILABLE means that
 * the resource keeps no sizes. */
IST_API ist_status ist_resource_block_bytes(ist_resource *resource, const void *block, size_t *bytes);

/* Returns unused memory until this resource, and each one below it, caches at most `keep_bytes` that it could
 * return. Waits for streams that still use a freed block. Live blocks are untouched. */
IST_API ist_status ist_resource_trim(ist_resource *resource, size_t keep_bytes);

/* A resource that holds no memory of its own gives the figures of those below it. */
typedef struct ist_resource_stats {
    uint64_t live_blocks;
    uint64_t live_bytes;     /* as requested */
    uint64_t reserved_bytes; /* held from the upstream, live or not */
    uint64_t peak_reserved_bytes;
    uint64_t largest_free_bytes; /* the largest request that needs no more from the upstream */

    /* Only `stats` counts these. */
    uint64_t peak_live_bytes;
    uint64_t allocations, deallocations, failures;
    uint64_t allocated_bytes;                    /* in all */
    double allocate_seconds, deallocate_seconds; /* in all calls together */
    double slowest_call_seconds;
    uint64_t reserved[11];
} ist_resource_stats;

IST_API ist_status ist_resource_measure(ist_resource *resource, ist_resource_stats *out);

/* Hears of misuse that a call cannot report, such as freeing a block twice. The misused call does nothing. */
typedef void ist_misuse_handler(void *context, const char *message);

/* Sets the process's handler. With none, the message only becomes the thread's ist_last_error(). */
IST_API void ist_misuse_set_handler(ist_misuse_handler *handler, void *context);

#endif
