#include "harness.h"

/* page: * */

IST_RECORD(particle, (float, energy));
IST_ARGUMENTS(scale_arguments, (IST_SPAN(float), values), (float, factor));
IST_ARGUMENTS(birth_arguments, (IST_STACK(particle), secondaries), (IST_JAGGED(int32_t), neighbours));

#ifdef KERNELS
IST_KERNEL(scale, scale_arguments, a, i) {
    ist_item(a.values, i) *= a.factor;
}

IST_FN particle split(particle parent) {
    parent.energy /= 2;
    return parent;
}

IST_KERNEL(bear, birth_arguments, a, i) {
    particle parent = {6};
    /* page: Stacks */
}

IST_KERNEL(sort, birth_arguments, a, i) {
    int32_t cell = (int32_t)(i % 2), particle = (int32_t)i;
    /* page: Resizable rows */
}
#else
static ist_status append(ist_vector *energies, uint64_t count) {
    ist_kernel *find_hits = page_kernel("find_hits");
    ist_fixed_vector *hits = NULL;
    IST_TRY(ist_fixed_vector_create(IST_TYPE(uint64_t), 1, resource, stream, &hits));
    find_arguments arguments = {ist_vector_ref(energies), ist_fixed_vector_ref(hits)};
    IST_TRY(ist_launch(find_hits, count, IST_TYPED(find_arguments, &arguments), NULL, stream));
    /* page: Overflow */
    CHECK_EQUAL(tally.needed, 2);

    ist_stream *work = stream, *download = NULL;
    ist_event *found = NULL, *fetched = NULL;
    ist_tally *pinned_tally = allocated(parsed("pinned(cuda)"), sizeof(ist_tally));
    IST_TRY(ist_stream_create(device, &download));
    IST_TRY(ist_event_create(device, NULL, &found));
    IST_TRY(ist_event_create(device, NULL, &fetched));
    IST_TRY(ist_fixed_vector_clear(hits, work));
    /* page: Copies ordered by events */
    CHECK_EQUAL(hit_count, 2);
    return IST_OK;
}

static ist_status take_and_sort(void) {
    ist_stack *stack = NULL;
    ist_jagged *cells = NULL;
    ist_jagged_options options = {.is_resizable = true};
    IST_TRY(ist_stack_create(IST_TYPE(particle), 4, resource, stream, &stack));
    IST_TRY(ist_jagged_create(IST_TYPE(int32_t), ist_rows_even(4, 2), resource, &options, stream, &cells));
    birth_arguments arguments = {ist_stack_ref(stack), ist_jagged_ref(cells)};
    IST_TRY(ist_launch(page_kernel("bear"), 3, IST_TYPED(birth_arguments, &arguments), NULL, stream));
    IST_TRY(ist_launch(page_kernel("sort"), 5, IST_TYPED(birth_arguments, &arguments), NULL, stream));
    CHECK(sum_of(ist_part_of(ist_stack_slice_ref(stack, 0, 4), "energy")) == 12);
    int64_t sizes[2];
    IST_TRY(ist_jagged_read_sizes(cells, 0, 2, stream, sizes));
    CHECK(sizes[0] == 3 && sizes[1] == 2);
    return IST_OK;
}

static ist_status run_page(void) {
    float values[] = {0.25f, 1, 2}, distance = 5;
    uint64_t count = 3;
    ist_kernel *scale = page_kernel("scale");
    /* page: Vectors */
    CHECK(values[0] == 0.5f && values[2] == 4);

    ist_jagged *jagged = NULL;
    /* page: Jagged vectors */
    int64_t offsets[4];
    IST_TRY(ist_jagged_read_offsets(jagged, 0, 4, stream, offsets));
    CHECK(offsets[1] == 2 && offsets[2] == 2 && offsets[3] == 5);

    /* page: Small vectors */
    CHECK(found.count == 1 && found.data[0] == distance);

    IST_TRY(ist_vector_upload(device, IST_TYPED(float, values), count, stream, &x));
    IST_TRY(append(x, count));
    return take_and_sort();
}
#endif
