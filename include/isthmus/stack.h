/* An allocator for kernels, which take runs of items from it and keep their ranges. Only the host gives them
 * back, all at once. prelude/stack.h has the kernels' side.
 *
 * Each function does what its namesake in fixed_vector.h does. A range stays valid through a reserve and in a
 * copy. */
#ifndef ISTHMUS_STACK_H
#define ISTHMUS_STACK_H

#include <isthmus/fixed_vector.h>

/* The most that a range can reach. */
#define IST_STACK_MAX_CAPACITY INT32_MAX

typedef struct ist_stack ist_stack;

IST_API ist_status ist_stack_create(const ist_type *item, uint64_t capacity, ist_resource *resource,
                                    ist_stream *stream, ist_stack **out);
IST_API void ist_stack_release(ist_stack *stack);

IST_API uint64_t ist_stack_capacity(const ist_stack *stack);
IST_API const ist_type *ist_stack_type(const ist_stack *stack);
IST_API ist_resource *ist_stack_resource(const ist_stack *stack);
IST_API void *ist_stack_data(const ist_stack *stack);

/* Serves as an IST_STACK. */
IST_API ist_ref ist_stack_ref(const ist_stack *stack);
IST_API ist_ref ist_stack_slice_ref(const ist_stack *stack, uint64_t first, uint64_t count);

IST_API ist_status ist_stack_clear(ist_stack *stack, ist_stream *stream);
IST_API ist_status ist_stack_reserve(ist_stack *stack, uint64_t capacity, ist_stream *stream);
IST_API ist_status ist_stack_assign(ist_stack *stack, const ist_type *item, const void *items, uint64_t count,
                                    ist_stream *stream);

IST_API ist_status ist_stack_read_tally(const ist_stack *stack, ist_stream *stream, ist_tally *tally);
IST_API ist_status ist_stack_count(const ist_stack *stack, ist_stream *stream, uint64_t *count);
IST_API ist_status ist_stack_read(const ist_stack *stack, uint64_t first, uint64_t count, ist_stream *stream,
                                  const ist_type *item, void *items);
IST_API ist_status ist_stack_write(ist_stack *stack, uint64_t first, const ist_type *item, const void *items,
                                   uint64_t count, ist_stream *stream);
IST_API ist_status ist_stack_fill(ist_stack *stack, const ist_type *item, const void *value,
                                  ist_stream *stream);
IST_API ist_status ist_stack_copy(const ist_stack *source, ist_stream *stream, ist_stack *destination);

#endif
