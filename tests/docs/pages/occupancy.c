#include "harness.h"

static ist_status run_page(void) {
    /* page: From C */
    CHECK_EQUAL(result.blocks_per_sm, 6);
    return IST_OK;
}
