#include "harness.h"

static int tiles = 2;

static bool drop_oldest_tile(int *cache) {
    return --*cache > 0;
}

static void *heap_allocate(ist_resource **heap, size_t bytes) {
    return allocated(*heap, bytes);
}

static void heap_free(ist_resource **heap, void *memory, size_t bytes) {
    ist_deallocate(*heap, memory, bytes, NULL);
}

/* page: * */

static ist_status run_page(void) {
    void *block = NULL;
    ist_resource *limit = parsed("limit(cuda, max=1000)"), *heap = parsed("stats(cuda)");
    allocated(limit, 999);
    print_failure(ist_allocate(limit, 2, 0, stream, &block));
    print_failure(
        ist_allocate(parsed("fallback(limit(cuda, max=1), terminal(cuda))"), 100, 0, stream, &block));

    /* page: retry */
    CHECK_EQUAL(ist_allocate(resource, (size_t)9 << 30, 0, stream, &block), IST_OUT_OF_MEMORY);
    CHECK_EQUAL(tiles, 0);

    /* page: callbacks */
    block = allocated(resource, 512);
    CHECK_EQUAL(live_bytes(heap), 512);
    ist_deallocate(resource, block, 512, stream);
    CHECK_EQUAL(live_bytes(heap), 0);
    return IST_OK;
}
