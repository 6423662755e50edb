#include "harness.h"

static ist_status run_page(void) {
    /* page: Devices */
    CHECK(device == ist_stream_device(stream));
    return IST_OK;
}
