#include "harness.h"

/* page: * */

static ist_status load(void) {
    ist_image *image = NULL;
    /* page: Loading */
    CHECK(ist_image_grid(image)->size[2] == 32 && ist_image_grid(image)->spacing[2] == 4);
    CHECK(info.centering == IST_CELL_DATA && info.left_out[0] == 0);
    return IST_OK;
}

static ist_status run_page(void) {
    /* page: Images */
    CHECK(remove("up.png") == 0);
    return load();
}
