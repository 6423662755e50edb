#include "harness.h"

/* page: * */

static ist_status run_page(void) {
    uint64_t count = 0;
    CHECK_FAILS(count_triangles("absent.stl", &count), IST_IO_ERROR, "absent.stl");
    IST_TRY(count_triangles("ore.stl", &count));
    CHECK_EQUAL(count, 4);
    return IST_OK;
}
