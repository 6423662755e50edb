#include "harness.h"

static ist_status run_page(void) {
    size_t bytes = 1 << 16;
    char *samples = malloc(bytes), *on_device = allocated(resource, bytes), last = 0;
    CHECK(samples);
    memset(samples, 7, bytes);
    /* page: Pinned memory */
    IST_TRY(ist_copy(on_device + bytes - 1, 1, stream, &last));
    CHECK_EQUAL(last, 7);
    return IST_OK;
}
