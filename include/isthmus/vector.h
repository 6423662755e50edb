/* A growable vector of one type, in any resource's memory.
 *
 * What holds for every container:
 *
 * - A resource is never null. ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &resource) gives
 *   the usual one for a device's kernels.
 * - A call with a stream queues its work there. Null is the default stream of the container's device. Two
 *   streams are unordered until one waits for an event of the other, and a container is first used on the
 *   stream that last allocated its memory, or on one that is ordered after it.
 * - Your items may lie in any space, and are read and written as by ist_copy: pageable memory is done
 *   with when the call returns, and other memory when the stream gets there.
 * - A container may be released at any time. Its memory is not reused until its queued work has finished.
 * - A call that would move its items to a new block is refused while the stream captures: reserve first.
 * - Threads may launch with a container and read it side by side. A call that changes it needs it alone.
 * - A type that holds a pointer is refused, except in the CPU's memory. */
#ifndef ISTHMUS_VECTOR_H
#define ISTHMUS_VECTOR_H

#include <isthmus/ref.h>
#include <isthmus/resource.h>

typedef struct ist_vector ist_vector;

/* An empty vector, which keeps its resource alive. */
IST_API ist_status ist_vector_create(const ist_type *item, ist_resource *resource, ist_vector **out);

/* A vector of `count` items, in the memory that ist_resource_default gives for a device:
 * ist_vector_upload(device, IST_TYPED(float, x), count, stream, &vector). */
IST_API ist_status ist_vector_upload(ist_device *device, const ist_type *item, const void *items,
                                     uint64_t count, ist_stream *stream, ist_vector **out);

/* Does not block. Null is ignored. */
IST_API void ist_vector_release(ist_vector *vector);

IST_API uint64_t ist_vector_count(const ist_vector *vector);
IST_API uint64_t ist_vector_capacity(const ist_vector *vector);
IST_API const ist_type *ist_vector_type(const ist_vector *vector);
IST_API ist_resource *ist_vector_resource(const ist_vector *vector);

/* The items' address, until the capacity changes. */
IST_API void *ist_vector_data(const ist_vector *vector);

/* Serves as a span or a pointer. */
IST_API ist_ref ist_vector_ref(const ist_vector *vector);

/* The same for `count` items from `first` on, which must be there when the reference is used. */
IST_API ist_ref ist_vector_slice_ref(const ist_vector *vector, uint64_t first, uint64_t count);

/* Makes room for `capacity` items in all. It never shrinks. */
IST_API ist_status ist_vector_reserve(ist_vector *vector, uint64_t capacity, ist_stream *stream);

/* Gives back the room beyond the count. */
IST_API ist_status ist_vector_shrink(ist_vector *vector, ist_stream *stream);

typedef struct ist_resize_options {
    bool leaves_unset; /* new items hold anything, for a caller that will write them all */
    uint64_t reserved[3];
} ist_resize_options;

/* New items are blank: see ist_type_blank. */
IST_API ist_status ist_vector_resize(ist_vector *vector, uint64_t count, const ist_resize_options *options,
                                     ist_stream *stream);

/* Adds items, which may be some of the vector's own. The capacity grows by half at least. */
IST_API ist_status ist_vector_append(ist_vector *vector, const ist_type *item, const void *items,
                                     uint64_t count, ist_stream *stream);

/* Overwrites `count` items from `first` on. */
IST_API ist_status ist_vector_write(ist_vector *vector, uint64_t first, const ist_type *item,
                                    const void *items, uint64_t count, ist_stream *stream);

/* Copies them out: ist_vector_read(vector, 0, count, stream, IST_TYPED(float, y)). */
IST_API ist_status ist_vector_read(const ist_vector *vector, uint64_t first, uint64_t count,
                                   ist_stream *stream, const ist_type *item, void *items);

/* Sets every item to `value`, which is in host memory and has been read when the call returns. */
IST_API ist_status ist_vector_fill(ist_vector *vector, const ist_type *item, const void *value,
                                   ist_stream *stream);

/* Gives `destination` the count and the items of `source`. They may lie in any two spaces. A null stream is
 * that of the destination's device, or of the source's if the destination is in the CPU's memory. */
IST_API ist_status ist_vector_copy(const ist_vector *source, ist_stream *stream, ist_vector *destination);

#endif
