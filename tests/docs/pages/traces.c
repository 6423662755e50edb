#include "harness.h"

static ist_status run_page(void) {
    ist_resource *traced = parsed("trace(cuda, file=run.trace)");
    char buffer[1024] = {0}, *block = allocated(traced, sizeof buffer);
    for (int step = 0; step < 2; step++) {
        IST_TRY(ist_copy(buffer, sizeof buffer, stream, block));
        IST_TRY(ist_copy(block, sizeof buffer, stream, buffer));
    }
    IST_TRY(ist_trace_flush(traced));
    /* page: From C */
    CHECK(status == IST_OK && remove("run.html") == 0);
    return IST_OK;
}
