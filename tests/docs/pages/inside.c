#include "harness.h"

static ist_status run_page(void) {
    ist_mesh *mesh = sample_mesh("ore.stl");
    const double points[] = {1, 1, 1, 1, 1, 2, 1, 1, 9};
    uint64_t count = 3;
    uint8_t places[3];
    int32_t domains[3];
    /* page: Points */
    CHECK(places[0] == IST_INSIDE && places[1] == IST_ON_SURFACE && places[2] == IST_OUTSIDE);
    CHECK(domains[0] == 0 && domains[2] == -1);

    ist_triples starts = {points, IST_FLOAT64, 1}, ends = {points + 6, IST_FLOAT64, 1};
    /* page: Intervals */
    ist_interval found;
    IST_TRY(ist_jagged_read(rows, 0, 1, NULL, IST_TYPED(ist_interval, &found)));
    CHECK(found.triangle[0] == -1 && found.distance[1] == 1);
    return IST_OK;
}
