#include "harness.h"

static ist_status draw_frame(ist_resource *arena, void *table, ist_stream *on) {
    CHECK_EQUAL(live_bytes(arena), 1024);
    return ist_fill(1, 4096, on, allocated(arena, 4096));
}

static ist_status run_page(void) {
    ist_resource *arena = parsed("arena(cuda)"), *staging = parsed("contiguous(host)");
    size_t table_bytes = 1024;
    int frames = 3;
    void *table = NULL;
    /* page: arena */
    CHECK_EQUAL(live_bytes(arena), 0);

    char *on_device = allocated(resource, 1024), landed = 0;
    allocated(staging, 100);
    char *block = allocated(staging, 1);
    *block = 7;
    /* page: contiguous */
    IST_TRY(ist_copy(on_device + (block - (char *)start), 1, stream, &landed));
    CHECK_EQUAL(landed, 7);

    ist_resource *buddy = parsed("buddy(host, max=8KiB)");
    allocated(buddy, 4000);
    print_failure(ist_allocate(buddy, 5000, 0, NULL, &table));
    return IST_OK;
}
