/* A vector that kernels append to, up to a capacity that only the host changes. Its count lies beside its
 * items, in an ist_tally. prelude/appender.h has the kernels' side, and vector.h the rules for every
 * container. */
#ifndef ISTHMUS_FIXED_VECTOR_H
#define ISTHMUS_FIXED_VECTOR_H

#include <isthmus/prelude/tally.h>
#include <isthmus/ref.h>
#include <isthmus/resource.h>

typedef struct ist_fixed_vector ist_fixed_vector;

/* An empty vector, which keeps its resource alive. With a capacity of 0 it only counts. */
IST_API ist_status ist_fixed_vector_create(const ist_type *item, uint64_t capacity, ist_resource *resource,
                                           ist_stream *stream, ist_fixed_vector **out);

/* Does not block. Null is ignored. */
IST_API void ist_fixed_vector_release(ist_fixed_vector *vector);

IST_API uint64_t ist_fixed_vector_capacity(const ist_fixed_vector *vector);
IST_API const ist_type *ist_fixed_vector_type(const ist_fixed_vector *vector);
IST_API ist_resource *ist_fixed_vector_resource(const ist_fixed_vector *vector);

/* The items' address, until the capacity changes. */
IST_API void *ist_fixed_vector_data(const ist_fixed_vector *vector);

/* Serves as an appender. */
IST_API ist_ref ist_fixed_vector_ref(const ist_fixed_vector *vector);

/* Serves as a span or a pointer, for `count` items from `first` on. They are checked against the capacity. */
IST_API ist_ref ist_fixed_vector_slice_ref(const ist_fixed_vector *vector, uint64_t first, uint64_t count);

/* Empties the vector, and forgets an overflow. */
IST_API ist_status ist_fixed_vector_clear(ist_fixed_vector *vector, ist_stream *stream);

/* Raises the capacity, unless it is that high already. If it does, it waits for the stream, keeps the items
 * and forgets an overflow. */
IST_API ist_status ist_fixed_vector_reserve(ist_fixed_vector *vector, uint64_t capacity, ist_stream *stream);

/* Replaces the contents with `count` items, which are not the vector's own, and forgets an overflow. More
 * than the capacity is IST_OVER_LIMIT. If the device fails, some may have been replaced. */
IST_API ist_status ist_fixed_vector_assign(ist_fixed_vector *vector, const ist_type *item, const void *items,
                                           uint64_t count, ist_stream *stream);

/* Copies the tally to any space. It blocks only if that is pageable. */
IST_API ist_status ist_fixed_vector_read_tally(const ist_fixed_vector *vector, ist_stream *stream,
                                               ist_tally *tally);

/* Waits for the stream, and gives the count. After an overflow it fails with IST_OVER_LIMIT, and names the
 * capacity that was needed. */
IST_API ist_status ist_fixed_vector_count(const ist_fixed_vector *vector, ist_stream *stream,
                                          uint64_t *count);

/* Copy `count` items from `first` on out and in, and leave the tally alone. They are checked against the
 * capacity: those beyond the count hold anything. */
IST_API ist_status ist_fixed_vector_read(const ist_fixed_vector *vector, uint64_t first, uint64_t count,
                                         ist_stream *stream, const ist_type *item, void *items);
IST_API ist_status ist_fixed_vector_write(ist_fixed_vector *vector, uint64_t first, const ist_type *item,
                                          const void *items, uint64_t count, ist_stream *stream);

/* Sets the whole capacity to `value`, as ist_vector_fill does, and leaves the tally alone. */
IST_API ist_status ist_fixed_vector_fill(ist_fixed_vector *vector, const ist_type *item, const void *value,
                                         ist_stream *stream);

/* Gives `destination` the capacity, the tally and the items of `source`, in one transfer of the whole
 * capacity. Spaces and streams are as for ist_vector_copy. */
IST_API ist_status ist_fixed_vector_copy(const ist_fixed_vector *source, ist_stream *stream,
                                         ist_fixed_vector *destination);

#endif
