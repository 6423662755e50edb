#include "harness.h"

static ist_status run_page(void) {
    ist_resource *pool = parsed("pool(cuda, max=8MiB)");
    void *block = allocated(pool, (7 << 20) - 1);
    print_failure(ist_allocate(pool, 3 << 20, 0, stream, &block));
    return IST_OK;
}
