#include "harness.h"

static ist_status run_page(void) {
    const double corners[] = {0, 0, 200, 9e6, 0, 200, 0, 9e6, 200};
    const int32_t triangle[] = {0, 1, 2};
    ist_mesh *mesh = NULL;
    IST_TRY(ist_mesh_create((ist_triples){corners, IST_FLOAT64, 3}, (ist_triples){triangle, IST_INT32, 1},
                            NULL, &mesh));
    /* page: In C */
    ist_hole_crossing found;
    IST_TRY(ist_jagged_read(rows, 0, 1, NULL, IST_TYPED(ist_hole_crossing, &found)));
    /* The hole dips at 55 to 60 degrees. */
    CHECK(point[2] > 310 - 120 * 0.867 && point[2] < 310 - 120 * 0.819);
    CHECK(found.depth > 110 / 0.867 && found.depth < 110 / 0.819);
    return IST_OK;
}
