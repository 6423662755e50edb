#include "harness.h"

static ist_status run_page(void) {
    ist_mesh *mesh = sample_mesh("ore.stl");
    /* page: From C */
    CHECK(status == IST_OK && remove("damage.svg") != 0);
    return IST_OK;
}
