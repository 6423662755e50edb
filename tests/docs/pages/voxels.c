#include "harness.h"

IST_RECORD(track, (float, start, 3), (float, end, 3), (float, sum));

static ist_status run_page(void) {
    ist_voxel_grid grid = {{4, 1, 1}, {1, 1, 1}};
    ist_array_options options = {"cuda"};
    ist_image *density = NULL, *update = NULL;
    ist_array *tracks = NULL;
    track along_x = {{-1, 0.5f, 0.5f}, {7, 0.5f, 0.5f}, 0};
    IST_TRY(ist_image_create(IST_TYPE(float), &grid, &options, NULL, &density));
    IST_TRY(ist_image_create(IST_TYPE(float), &grid, &options, NULL, &update));
    IST_TRY(ist_part_fill(2, NULL, ist_image_part(density, NULL)));
    IST_TRY(ist_array_create_table(IST_TYPE(track), 0, &options, NULL, &tracks));
    IST_TRY(ist_array_append(tracks, IST_TYPED(track, &along_x), 1, NULL));
    /* page: Tracing segments through voxels */
    CHECK(fabs(sum_of(sums) - 8) < 1e-3 && fabs(sum_of(ist_image_part(update, NULL)) - 32) < 1e-3);
    CHECK_EQUAL(ist_jagged_capacity(rows), 4);
    return IST_OK;
}
