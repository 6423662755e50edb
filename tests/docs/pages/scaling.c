#include "harness.h"

static ist_status run_page(void) {
    ist_mesh *mesh = sample_mesh("terrain.ply");
    double line[] = {1, 2, 3, 1, 2, -5}, distance = 0;
    ist_triples starts = {line, IST_FLOAT64, 1}, ends = {line + 3, IST_FLOAT64, 1};
    ist_intersect_outputs outputs = {.distance = {&distance}};
    /* page: Several devices */
    CHECK(distance == 3);
    return IST_OK;
}
