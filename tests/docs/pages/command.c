#include "harness.h"

static ist_status run_page(void) {
    /* page: Shared options */
    ist_intersect_files_options as_before = {.mode = IST_INTERSECT_ALL};
    IST_TRY(ist_intersect_files(&meshes, "segments.csv", "hits.csv", &as_before, NULL));
    ist_csv_info info;
    IST_TRY(ist_csv_describe("hits.csv", NULL, &info));
    CHECK_EQUAL(info.rows, 40);
    CHECK(remove("hits.npy") == 0);
    return IST_OK;
}
