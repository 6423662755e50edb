#include "harness.h"

static const size_t bytes = 4096;

static ist_status queue_kernels(void *block, ist_stream *on) {
    return ist_fill(1, bytes, on, block);
}

/* page: * */

static ist_status run_page(void) {
    /* page: Memory resources */
    CHECK_OK(status);

    void *block = allocated(resource, bytes);
    ist_stream *side = NULL;
    IST_TRY(ist_stream_create(device, &side));
    IST_TRY(ist_stream_wait(stream));
    /* page: A block on two streams */
    IST_TRY(ist_stream_wait(side));
    IST_TRY(ist_stream_wait(stream));
    CHECK_EQUAL(live_bytes(resource), 0);

    /* page: Misuse */
    ist_deallocate(resource, block, bytes, stream);
    CHECK(strstr(ist_last_error(), "pool"));
    return IST_OK;
}
