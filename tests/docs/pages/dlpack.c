#include "harness.h"

IST_RECORD(cell, (float, density), (float, velocity, 3));

static void consume(struct DLManagedTensorVersioned *managed) {
    ist_tensor tensor;
    CHECK_OK(ist_dlpack_describe(managed, &tensor));
    CHECK(tensor.rank == 3 && tensor.shape[0] == 2 && tensor.shape[2] == 4 && tensor.is_writable);
    ist_dlpack_release(managed);
}

static ist_status run_page(void) {
    ist_voxel_grid grid = {{4, 3, 2}, {1, 1, 1}};
    ist_image *image = NULL;
    IST_TRY(ist_image_create(IST_TYPE(cell), &grid, NULL, NULL, &image));
    /* page: Exporting */

    IST_TRY(ist_dlpack_export_part(ist_image_part(image, "velocity"), device, IST_READ, stream, &managed));
    /* page: Importing */
    CHECK(tensor.rank == 4 && tensor.shape[3] == 3 && !tensor.is_writable);
    return IST_OK;
}
