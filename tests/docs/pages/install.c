#include "harness.h"

/* The page's CMake builds this, and so must link the geometry. */
static ist_status run_page(void) {
    CHECK_EQUAL(ist_mesh_triangle_count(sample_mesh("ore.stl")), 4);
    return IST_OK;
}
