#include "harness.h"

static ist_status run_page(void) {
    /* page: Mesh files */
    CHECK_EQUAL(surfaces.count, 3);
    CHECK(!strcmp(surfaces.names[0], "Top Chalk") && !strcmp(surfaces.names[1], "Base Chalk"));
    CHECK(!strcmp(surfaces.names[2], "pit"));
    return IST_OK;
}
