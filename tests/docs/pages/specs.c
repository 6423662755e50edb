#include "harness.h"

static bool free_nothing(void *context, size_t bytes, uint64_t failures) {
    return false;
}

static ist_status run_page(void) {
    ist_resource *budget = NULL, *general = NULL, *scratch = NULL, *other = NULL;
    puts(ist_resource_spec(parsed("route(bins(cuda), retry(pool(cuda, max=8192MiB)), above=4096)")));

    IST_TRY(ist_retry_create(parsed("host"), &(ist_retry_options){.hook = free_nothing}, &other));
    print_failure(ist_resource_parse(ist_resource_spec(other), &other));
    IST_TRY(ist_spec_define_hook("evict", free_nothing, NULL));
    IST_TRY(ist_spec_define_hook("collect", free_nothing, NULL));
    print_failure(ist_resource_parse("pool(emu, max=8GB)", &other));
    print_failure(ist_resource_parse("retry(host, hook=evic)", &other));

    /* page: Sharing a resource */
    allocated(general, 1);
    uint64_t of_pool = live_bytes(budget);
    allocated(scratch, 1);
    CHECK(of_pool > 0 && live_bytes(budget) > of_pool);
    return IST_OK;
}
