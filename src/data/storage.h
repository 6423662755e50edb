/* The block of memory behind a container. It notes each stream that uses it, so it can be freed at any time.
 *
 * Streams here are those that isti_storage_choose_stream gave. */
#ifndef ISTI_DATA_STORAGE_H
#define ISTI_DATA_STORAGE_H

#include <isthmus/resource.h>
#include <isthmus/type.h>

#include "base/internal.h"

#define ISTI_STORAGE_ALIGNMENT 256
#define ISTI_NOTED_STREAMS 8

/* All zeros is storage that may be released. */
typedef struct isti_storage {
    ist_resource *resource; /* retained */
    ist_space space;
    char *data; /* null if `bytes` is 0 */
    size_t bytes;
    uint64_t noted[ISTI_NOTED_STREAMS]; /* ids of streams that need no further mark; accessed atomically */
} isti_storage;

/* Interns the type of a container's items, unless it is no value or the resource cannot hold it. A null
 * resource is the host's. */
ist_status isti_storage_admit(const ist_resource *resource, const ist_type *item, const ist_type **out);

/* The bytes of `count` items, or IST_OUT_OF_MEMORY if no address space has room for them. */
ist_status isti_storage_measure(const ist_type *item, uint64_t count, size_t *bytes);

/* Checks the items that a caller passes, against the interned type that `subject` holds, and finds their
 * space. */
ist_status isti_storage_find_items(const char *subject, const ist_type *held, const ist_type *item,
                                   const void *items, uint64_t count, ist_space *out);

/* The resolved stream for work on a container's space and another one. Null becomes the default stream of the
 * first that is not the CPU's. It refuses a stream that belongs to neither, unless both are the CPU's. */
ist_status isti_storage_choose_stream(ist_space own, ist_space other, ist_stream **stream);

/* The same for work on the container's space alone. */
static inline ist_status isti_storage_choose_own_stream(ist_space own, ist_stream **stream) {
    return isti_storage_choose_stream(own, own, stream);
}

/* The stream if it is the device's, and else the device's default one, which a copy between two devices
 * follows. */
ist_stream *isti_stream_on(ist_device *device, ist_stream *stream);

/* Gives the stream for work that only a device's own can do. If that takes the place of another device's, it
 * first waits for the other. The CPU works on any stream. */
ist_status isti_stream_enter(ist_device *device, ist_stream *stream, ist_stream **own);

/* Ends such work on a block, part of which may be queued even if `status` is a failure. */
ist_status isti_storage_leave(const isti_storage *storage, ist_status status, ist_stream *stream,
                              ist_stream *own);

/* Gives storage with no block. It cannot fail. */
isti_storage isti_storage_in(ist_resource *resource);

/* Gives new storage, which may be used on the stream at once. */
ist_status isti_storage_allocate(ist_resource *resource, size_t bytes, ist_stream *stream, isti_storage *out);

/* The same in a device's default resource. Scratch memory comes from there, since a container's resource may
 * never reuse a block. */
ist_status isti_storage_allocate_on(ist_device *device, size_t bytes, ist_stream *stream, isti_storage *out);

/* Does not block, and leaves all zeros. Given a stream on which the block is about to be replaced, the
 * resource may reuse it there at once; otherwise pass null. */
void isti_storage_release(isti_storage *storage, ist_stream *stream);

/* Precedes moving items to a new block, which no capture may hold: each launch of the graph would bring back
 * the items as they were, and before the first there would be none. */
ist_status isti_storage_check_may_move(const isti_storage *storage, ist_stream *stream);

/* Puts `fresh` in the storage's place if `status`, that of making it ready, is IST_OK, and else releases it.
 * Returns `status`. */
ist_status isti_storage_replace(isti_storage *storage, ist_status status, isti_storage *fresh,
                                ist_stream *stream);

/* Follows all work that is queued on the block by other means than the functions below. Threads may call it
 * side by side. */
ist_status isti_storage_mark(const isti_storage *storage, ist_stream *stream);

/* The same, but work that cannot be marked is waited for, so the block is safe either way. */
ist_status isti_storage_mark_or_wait(const isti_storage *storage, ist_stream *stream);

/* ist_copy, from and to a place in the block. */
ist_status isti_storage_write(const isti_storage *storage, size_t offset, const void *source, size_t bytes,
                              ist_stream *stream);
ist_status isti_storage_read(const isti_storage *storage, size_t offset, size_t bytes, ist_stream *stream,
                             void *destination);
ist_status isti_storage_copy(const isti_storage *source, size_t source_offset, size_t bytes,
                             ist_stream *stream, const isti_storage *destination, size_t destination_offset);

/* Copies the first `bytes` of another storage, into a new block if the destination's is too small. After a
 * failure the destination has its old block. */
ist_status isti_storage_mirror(const isti_storage *source, size_t bytes, ist_stream *stream,
                               isti_storage *destination);

ist_status isti_storage_zero(const isti_storage *storage, size_t offset, size_t bytes, ist_stream *stream);

/* Writes `count` copies of some bytes in host memory. Unlike a write, it never blocks and may be captured. */
ist_status isti_storage_repeat(const isti_storage *storage, size_t offset, const void *value,
                               size_t value_bytes, uint64_t count, ist_stream *stream);

/* Sets `count` items to a value in host memory, or to the blank one for null. `item` is interned. */
ist_status isti_storage_fill(const isti_storage *storage, size_t offset, const ist_type *item,
                             const void *value, uint64_t count, ist_stream *stream);

#endif
