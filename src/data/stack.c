/* An ist_stack is never defined: a pointer to one points to a fixed vector. */
#include <isthmus/stack.h>

#include "base/failure.h"
#include "data/fixed_vector.h"

static ist_fixed_vector *vector_of(const ist_stack *stack) {
    return (ist_fixed_vector *)stack;
}

ist_status ist_stack_create(const ist_type *item, uint64_t capacity, ist_resource *resource,
                            ist_stream *stream, ist_stack **out) {
    ISTI_REQUIRE(item);
    ISTI_REQUIRE(resource);
    ISTI_REQUIRE(out);
    ist_fixed_vector *vector = NULL;
    IST_TRY(isti_fixed_vector_create(IST_TYPE_STACK, item, capacity, resource, stream, &vector));
    *out = (ist_stack *)vector;
    return IST_OK;
}

void ist_stack_release(ist_stack *stack) {
    ist_fixed_vector_release(vector_of(stack));
}

uint64_t ist_stack_capacity(const ist_stack *stack) {
    return ist_fixed_vector_capacity(vector_of(stack));
}

const ist_type *ist_stack_type(const ist_stack *stack) {
    return ist_fixed_vector_type(vector_of(stack));
}

ist_resource *ist_stack_resource(const ist_stack *stack) {
    return ist_fixed_vector_resource(vector_of(stack));
}

void *ist_stack_data(const ist_stack *stack) {
    return ist_fixed_vector_data(vector_of(stack));
}

ist_ref ist_stack_ref(const ist_stack *stack) {
    return ist_fixed_vector_ref(vector_of(stack));
}

ist_ref ist_stack_slice_ref(const ist_stack *stack, uint64_t first, uint64_t count) {
    return ist_fixed_vector_slice_ref(vector_of(stack), first, count);
}

ist_status ist_stack_clear(ist_stack *stack, ist_stream *stream) {
    ISTI_REQUIRE(stack);
    return ist_fixed_vector_clear(vector_of(stack), stream);
}

ist_status ist_stack_reserve(ist_stack *stack, uint64_t capacity, ist_stream *stream) {
    ISTI_REQUIRE(stack);
    return ist_fixed_vector_reserve(vector_of(stack), capacity, stream);
}

ist_status ist_stack_assign(ist_stack *stack, const ist_type *item, const void *items, uint64_t count,
                            ist_stream *stream) {
    ISTI_REQUIRE(stack);
    return ist_fixed_vector_assign(vector_of(stack), item, items, count, stream);
}

ist_status ist_stack_read_tally(const ist_stack *stack, ist_stream *stream, ist_tally *tally) {
    ISTI_REQUIRE(stack);
    ISTI_REQUIRE(tally);
    return ist_fixed_vector_read_tally(vector_of(stack), stream, tally);
}

ist_status ist_stack_count(const ist_stack *stack, ist_stream *stream, uint64_t *count) {
    ISTI_REQUIRE(stack);
    ISTI_REQUIRE(count);
    return ist_fixed_vector_count(vector_of(stack), stream, count);
}

ist_status ist_stack_read(const ist_stack *stack, uint64_t first, uint64_t count, ist_stream *stream,
                          const ist_type *item, void *items) {
    ISTI_REQUIRE(stack);
    return ist_fixed_vector_read(vector_of(stack), first, count, stream, item, items);
}

ist_status ist_stack_write(ist_stack *stack, uint64_t first, const ist_type *item, const void *items,
                           uint64_t count, ist_stream *stream) {
    ISTI_REQUIRE(stack);
    return ist_fixed_vector_write(vector_of(stack), first, item, items, count, stream);
}

ist_status ist_stack_fill(ist_stack *stack, const ist_type *item, const void *value, ist_stream *stream) {
    ISTI_REQUIRE(stack);
    ISTI_REQUIRE(value);
    return ist_fixed_vector_fill(vector_of(stack), item, value, stream);
}

ist_status ist_stack_copy(const ist_stack *source, ist_stream *stream, ist_stack *destination) {
    ISTI_REQUIRE(source);
    ISTI_REQUIRE(destination);
    return ist_fixed_vector_copy(vector_of(source), stream, vector_of(destination));
}
