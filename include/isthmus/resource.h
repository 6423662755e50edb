/* Memory resources: allocators that compose.
 *
 * Every resource is thread-safe and stream-ordered: a block freed on a stream is not touched through another
 * until that stream's earlier work has finished. The host is in no stream, so pinned and managed blocks are
 * handed out again only once that work has finished. Host memory ignores streams. */
#ifndef ISTHMUS_RESOURCE_H
#define ISTHMUS_RESOURCE_H

#include <isthmus/stream.h>

/* How deep resources nest, the upstream included. */
#define IST_RESOURCE_MAX_DEPTH 16

typedef struct ist_resource ist_resource;

/* Builds a resource from a spec: an upstream (`host`, `DEVICE`, `pinned(DEVICE)`, `managed(DEVICE)`), or
 * `pool(SPEC)` with an optional maximum, as in `pool(cuda:0, max=8GiB)`. */
IST_API ist_status ist_resource_parse(const char *spec, ist_resource **out);

/* The resource that asks the system or the driver for every block. */
IST_API ist_status ist_upstream_create(ist_space space, ist_resource **out);

typedef struct ist_pool_options {
    size_t max_bytes; /* the most to hold from the upstream; 0 means no limit */
    uint64_t reserved[7];
} ist_pool_options;

/* A cache that keeps freed blocks for reuse. It keeps `upstream` alive. */
IST_API ist_status ist_pool_create(ist_resource *upstream, const ist_pool_options *options,
                                   ist_resource **out);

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

/* Returns unused memory to the upstream until at most `keep_bytes` stay cached.
 * Waits for streams that still use a freed block. Live blocks are untouched. */
IST_API ist_status ist_resource_trim(ist_resource *resource, size_t keep_bytes);

/* The block may be used on `stream` at once. `alignment` is a power of two, or 0 for the space's default:
 * 64 bytes on the host and 256 elsewhere. Zero bytes succeed with a null pointer. */
IST_API ist_status ist_allocate(ist_resource *r, size_t bytes, size_t alignment, ist_stream *stream,
                                void **out);

/* Frees a block once the work queued on `stream` has finished with it. `bytes` is the size that was
 * requested. A stream other than the allocation's must have been ordered after it, by a wait or an event.
 * It never fails and never allocates upstream. A null pointer is ignored. */
IST_API void ist_deallocate(ist_resource *r, void *ptr, size_t bytes, ist_stream *stream);

/* Hears of misuse that a call cannot report, such as freeing a block twice. The misused call does nothing. */
typedef void ist_misuse_handler(void *context, const char *message);

/* Sets the process's handler. With none, the message only becomes the thread's ist_last_error(). */
IST_API void ist_misuse_set_handler(ist_misuse_handler *handler, void *context);

#endif
