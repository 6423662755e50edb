#include "harness.h"

IST_ARGUMENTS(step_arguments, (IST_SPAN(int32_t), counter));

#ifdef KERNELS
IST_KERNEL(advance, step_arguments, arguments, i) {
    ist_item(arguments.counter, i) += 1;
}
#else
static ist_status run_page(void) {
    size_t count = 1, bytes = sizeof(int32_t);
    int32_t *results = uploaded(&(int32_t){0}, bytes), *pinned = allocated(parsed("pinned(cuda)"), bytes);
    step_arguments arguments = {ist_span_ref(IST_TYPED(int32_t, results), count)};
    ist_kernel *kernel = page_kernel("advance");
    ist_stream *producer = stream, *consumer = NULL;
    ist_event *computed = NULL;
    IST_TRY(ist_stream_create(device, &consumer));
    IST_TRY(ist_event_create(device, NULL, &computed));
    /* page: Streams, events and graphs */
    CHECK_EQUAL(*pinned, 1);

    int steps = 3;
    ist_graph *graph = NULL;
    /* page: Graphs */
    CHECK_EQUAL(*pinned, 4);

    void *cuda_stream = ist_stream_handle(consumer);
    /* page: Streams of other libraries */
    CHECK(ist_stream_handle(stream) == cuda_stream);
    return IST_OK;
}
#endif
