/* The fuzz target of VTK's images. The seeds choose between the legacy format and XML. */
#include <isthmus/image_files.h>

#include "fuzz/fuzz.h"
#include "io/images/vtk_file.h"

#include <math.h>

static bool load(const char *path, ist_centering centering) {
    ist_image_load_options options = {&(ist_array_options){.preferred_device = "cpu"},
                                      .centering = centering};
    ist_image_file_info info;
    ist_image *image = NULL;
    if (!fuzz_check(ist_image_load(path, &options, NULL, &image, &info))) {
        CHECK(strncmp(ist_last_error(), path, strlen(path)) == 0);
        return false;
    }
    const ist_voxel_grid *grid = ist_image_grid(image);
    CHECK_EQUAL(ist_array_count(ist_image_array(image)), grid->size[0] * grid->size[1] * grid->size[2]);
    for (int axis = 0; axis < 3; axis++)
        CHECK(isfinite(grid->origin[axis]) && isfinite(grid->spacing[axis]) && grid->spacing[axis] > 0);
    CHECK(memchr(info.left_out, '\0', sizeof info.left_out));
    ist_image_release(image);
    return true;
}

/* A file's buffer has room to spare, so only the bytes themselves let ASan see a step past their end. */
bool fuzz_one(const char *bytes, size_t count) {
    ist_image *image = NULL;
    fuzz_check(
        isti_vtk_load(&(isti_vtk_file){"input", {bytes, count}}, &(ist_image_load_options){0}, NULL, &image));
    ist_image_release(image);
    const char *path = fuzz_file("input", bytes, count);
    return load(path, 0) || load(path, count % 2 ? IST_CELL_DATA : IST_POINT_DATA);
}
