/* An image is its array under another name. */
#include "data/array.h"

#include "base/failure.h"

#include <inttypes.h>
#include <math.h>

ist_status ist_voxel_grid_check(const ist_voxel_grid *grid) {
    ISTI_REQUIRE(grid);
    size_t voxels = 1;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t size = grid->size[axis];
        double spacing = grid->spacing[axis], origin = grid->origin[axis];
        if (size < 1 || size > IST_IMAGE_MAX_SIZE)
            return ist_fail(size ? IST_OVER_LIMIT : IST_INVALID_ARGUMENT,
                            "a grid has 1 to %d voxels along %c, not %" PRIu64, IST_IMAGE_MAX_SIZE,
                            "xyz"[axis], size);
        if (!(spacing > 0))
            return ist_fail(IST_INVALID_ARGUMENT, "a grid's spacing along %c must be positive, not %g",
                            "xyz"[axis], spacing);
        if (!isfinite(origin + (double)size * spacing))
            return ist_fail(IST_INVALID_ARGUMENT,
                            "a grid must be finite, but along %c it has %" PRIu64 " voxels of %g from %g",
                            "xyz"[axis], size, spacing, origin);
        if (!isti_multiply(voxels, size, &voxels) || voxels > INT64_MAX)
            return ist_fail(IST_OVER_LIMIT, "no index counts %" PRIu64 " x %" PRIu64 " x %" PRIu64 " voxels",
                            grid->size[0], grid->size[1], grid->size[2]);
    }
    return IST_OK;
}

static uint64_t voxels_in(const ist_voxel_grid *grid) {
    return grid->size[0] * grid->size[1] * grid->size[2];
}

ist_status ist_image_create(const ist_type *voxel, const ist_voxel_grid *grid,
                            const ist_array_options *options, ist_stream *stream, ist_image **out) {
    ISTI_REQUIRE(voxel);
    ISTI_REQUIRE(grid);
    ISTI_REQUIRE(out);
    IST_TRY(ist_voxel_grid_check(grid));
    ist_array *array = NULL;
    IST_TRY(isti_array_create(voxel, voxel->kind == IST_TYPE_RECORD, voxels_in(grid), grid, options, stream,
                              &array));
    *out = (ist_image *)array;
    return IST_OK;
}

ist_array *ist_image_array(const ist_image *image) {
    return (ist_array *)image;
}

ist_image *ist_image_retain(ist_image *image) {
    ist_array_retain(ist_image_array(image));
    return image;
}

void ist_image_release(ist_image *image) {
    ist_array_release(ist_image_array(image));
}

const ist_voxel_grid *ist_image_grid(const ist_image *image) {
    return &ist_image_array(image)->grid;
}

ist_part ist_image_part(const ist_image *image, const char *path) {
    return ist_array_part(ist_image_array(image), path);
}

ist_status ist_image_set_grid(ist_image *image, const ist_voxel_grid *grid, ist_stream *stream) {
    ISTI_REQUIRE(image);
    ISTI_REQUIRE(grid);
    IST_TRY(ist_voxel_grid_check(grid));
    ist_array *array = ist_image_array(image);
    if (memcmp(grid->size, array->grid.size, sizeof grid->size) != 0)
        IST_TRY(isti_array_renew(array, voxels_in(grid), stream));
    array->grid = *grid;
    return IST_OK;
}
