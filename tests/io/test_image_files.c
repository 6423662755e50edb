/* usage: test_image_files DEVICE [FILE]
 *
 * Given a file, it only saves an image of nested channels there, for VTK to read. */
#include <isthmus/image_files.h>
#include <isthmus/prelude.h>
#include <isthmus/spec.h>
#include <isthmus/type.h>

#include "cancelling.h"
#include "io/scratch.h"

IST_RECORD(flow, (double, velocity, 3), (int64_t, phase));

typedef struct cell {
    float density;
    bool inside;
    flow_id owner;
    flow_range neighbours;
    int16_t stress[2][2];
    flow flows[2];
} cell;
IST_DESCRIBE(cell, (float, density), (bool, inside), (flow_id, owner), (flow_range, neighbours),
             (int16_t, stress, 2, 2), (flow, flows, 2));

enum {
    VOXELS = 12
};

static const ist_voxel_grid grid = {{3, 2, 2}, {0.1, 1.0 / 3, 1e-300}, {-1e17, 0.7, 5e-324}};
static ist_device *device;
static ist_array_options on_device;

static ist_image *make_cells(void) {
    cell cells[VOXELS];
    CHECK_OK(ist_type_blank(IST_TYPE(cell), cells, VOXELS));
    for (int i = 0; i < VOXELS; i++) {
        cells[i].density = 0.5f * (float)i;
        cells[i].inside = i % 2;
        cells[i].stress[1][0] = (int16_t)i;
        cells[i].flows[1] = (flow){{0, -i, 0}, i};
    }
    ist_image *image = NULL;
    CHECK_OK(ist_image_create(IST_TYPE(cell), &grid, &on_device, NULL, &image));
    CHECK_OK(ist_array_write(ist_image_array(image), 0, IST_TYPED(cell, cells), VOXELS, NULL));
    return image;
}

static void save_cells(const char *path) {
    ist_image *image = make_cells();
    CHECK_OK(ist_image_save(path, image, NULL, NULL));
    ist_image_release(image);
}

static ist_status load_as(const char *path, const ist_type *voxel, ist_image_file_info *info,
                          ist_image **out) {
    return ist_image_load(path, &(ist_image_load_options){&on_device, voxel}, NULL, out, info);
}

static const ist_type *record_of(const char *name, const ist_type *type, uint32_t components) {
    const ist_type *record = NULL;
    CHECK_OK(ist_type_make_record("chosen", &(ist_field){name, type, .shape = {components}}, 1, &record));
    return record;
}

static void an_image_comes_back_with_its_type_its_grid_and_a_preference(void) {
    save_cells("a.vti");
    ist_image *image = NULL;
    ist_image_file_info info;
    CHECK_OK(load_as("a.vti", IST_TYPE(cell), &info, &image));
    CHECK(strcmp(info.format, "vti") == 0 && info.centering == IST_CELL_DATA && !info.left_out[0]);
    for (int axis = 0; axis < 3; axis++) {
        const ist_voxel_grid *loaded = ist_image_grid(image);
        CHECK(loaded->size[axis] == grid.size[axis] && loaded->spacing[axis] == grid.spacing[axis] &&
              loaded->origin[axis] == grid.origin[axis]);
    }
    ist_location location;
    CHECK_OK(ist_array_location(ist_image_array(image), &location));
    CHECK(location.device == device);
    cell cells[VOXELS];
    CHECK_OK(ist_array_read(ist_image_array(image), 0, VOXELS, NULL, IST_TYPED(cell, cells)));
    for (int i = 0; i < VOXELS; i++) {
        const cell *c = &cells[i];
        CHECK(c->density == 0.5f * (float)i && c->inside == i % 2 && c->stress[1][0] == i);
        CHECK(c->flows[1].velocity[1] == -i && c->flows[1].phase == i && c->flows[0].phase == 0);
    }
    ist_image_release(image);
    CHECK(unlink("a.vti") == 0);
}

static void a_voxel_type_chooses_arrays_and_widens_them(void) {
    save_cells("a.vti");
    ist_image *image = NULL;
    ist_image_file_info info;
    const ist_type *wide = record_of("stress", IST_TYPE(double), 4);
    CHECK_OK(load_as("a.vti", wide, &info, &image));
    CHECK(strstr(info.left_out, "cell data 'density', cell data 'inside'") &&
          !strstr(info.left_out, "stress"));
    double last[4];
    CHECK_OK(ist_array_read(ist_image_array(image), VOXELS - 1, 1, NULL, wide, last));
    CHECK(last[0] == 0 && last[1] == 0 && last[2] == VOXELS - 1 && last[3] == 0);
    ist_image_release(image);
    CHECK_FAILS(load_as("a.vti", record_of("stress", IST_TYPE(int8_t), 4), NULL, &image), IST_BAD_DATA,
                "'stress' holds 4 int16 for each voxel, which cannot become 4 int8");
    CHECK_FAILS(load_as("a.vti", record_of("stress", IST_TYPE(int16_t), 3), NULL, &image), IST_BAD_DATA,
                "cannot become 3 int16");
    CHECK_FAILS(load_as("a.vti", record_of("mass", IST_TYPE(float), 0), NULL, &image), IST_BAD_DATA,
                "chosen needs an array named 'mass'");
    CHECK(unlink("a.vti") == 0);
}

#define LEGACY_START "# vtk DataFile Version 2.0\n\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 2 1 1\n"

static void a_number_takes_the_only_array_and_a_bool_is_checked(void) {
    write_file("a.vtk", LEGACY_START "POINT_DATA 2\nSCALARS grey unsigned_char\n1 200", 1);
    ist_image *image = NULL;
    float values[2];
    CHECK_OK(load_as("a.vtk", IST_TYPE(float), NULL, &image));
    CHECK_OK(ist_array_read(ist_image_array(image), 0, 2, NULL, IST_TYPED(float, values)));
    CHECK(values[0] == 1 && values[1] == 200);
    ist_image_release(image);
    CHECK_FAILS(load_as("a.vtk", IST_TYPE(bool), NULL, &image), IST_BAD_DATA,
                "value 1 of 'grey' is 200, which is no bool");
    CHECK(unlink("a.vtk") == 0);
}

static void check_not_saved(const ist_type *voxel, const char *path, const char *words) {
    ist_image *image = NULL;
    write_file(path, "earlier", 1);
    CHECK_OK(ist_image_create(voxel, &grid, NULL, NULL, &image));
    CHECK_FAILS(ist_image_save(path, image, NULL, NULL), IST_INVALID_ARGUMENT, words);
    CHECK(file_begins_with(path, "earlier") && unlink(path) == 0);
    ist_image_release(image);
}

static void what_vtk_cannot_hold_is_refused_by_name(void) {
    check_not_saved(record_of("next", IST_TYPE(ist_address), 0), "a.vti",
                    "a.vti: the channel 'next' is a pointer");
    check_not_saved(record_of("bell\a", IST_TYPE(float), 0), "a.vti", "'bell?' has a control code");
    check_not_saved(record_of("caf\xe9", IST_TYPE(float), 0), "a.vti", "is not UTF-8");
    check_not_saved(IST_TYPE(float), "a.vtk", "an image is saved as a .vti");
    const ist_field fields[] = {{"a", IST_TYPE(flow)}, {"a.phase", IST_TYPE(double)}};
    const ist_type *twice = NULL;
    CHECK_OK(ist_type_make_record("twice", fields, 2, &twice));
    check_not_saved(twice, "a.vti", "two channels have the name 'a.phase'");
}

static void a_load_without_memory_fails_cleanly(void) {
    save_cells("a.vti");
    ist_array_options starved = {0};
    ist_image *image = NULL;
    CHECK_OK(ist_resource_parse("fail(host, nth=1, onward)", &starved.host_resource));
    CHECK_FAILS(ist_image_load("a.vti", &(ist_image_load_options){&starved}, NULL, &image, NULL),
                IST_OUT_OF_MEMORY, "");
    ist_resource_release(starved.host_resource);
    CHECK(unlink("a.vti") == 0);
}

static void a_picture_needs_a_slice_of_numbers(void) {
    ist_image *image = make_cells();
    ist_part density = ist_image_part(image, "density");
    CHECK_OK(ist_picture_save("a.png", density, IST_AXIS_Y, 1, NULL, NULL));
    CHECK_FAILS(ist_picture_save("a.png", density, IST_AXIS_Y, 2, NULL, NULL), IST_INVALID_ARGUMENT,
                "a.png: there is no slice 2: the image has 2 along y");
    CHECK_FAILS(ist_picture_save("a.png", density, (ist_axis)3, 0, NULL, NULL), IST_INVALID_ARGUMENT,
                "3 is no axis");
    CHECK_FAILS(ist_picture_save("a.png", ist_image_part(image, "stress[0]"), IST_AXIS_X, 0, NULL, NULL),
                IST_INVALID_ARGUMENT, "not 2 of int16");
    CHECK_FAILS(ist_picture_save("a.png", ist_image_part(image, NULL), IST_AXIS_X, 0, NULL, NULL),
                IST_INVALID_ARGUMENT, "only an image has slices, or one channel");
    CHECK_FAILS(ist_picture_save("a.png", density, IST_AXIS_Z, 0,
                                 &(ist_picture_save_options){.zoom = UINT32_MAX}, NULL),
                IST_OVER_LIMIT, "pixels");
    CHECK(file_begins_with("a.png", "\x89PNG") && unlink("a.png") == 0);
    ist_image_release(image);
}

static ist_image *watched_image;

static ist_status save_watched(canceller *c) {
    write_file("a.vti", "old", 1);
    ist_status status =
        ist_image_save("a.vti", watched_image, &(ist_image_save_options){cancel_on_cue, c}, NULL);
    CHECK(file_begins_with("a.vti", status == IST_OK ? "<?xml" : "old"));
    return status;
}

static ist_status load_watched(canceller *c) {
    ist_image_load_options options = {&on_device, .progress = cancel_on_cue, .progress_context = c};
    return ist_image_load("a.vti", &options, NULL, &watched_image, NULL);
}

static void a_save_and_a_load_can_be_cancelled_at_any_point(void) {
    watched_image = make_cells();
    CHECK(cancel_at_each_call(save_watched) > VOXELS * 2 * sizeof(flow));
    ist_image_release(watched_image);
    cancel_at_each_call(load_watched);
    ist_image_release(watched_image);
    static const char text[] =
        "# vtk DataFile Version 3.0\nt\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 2 1 1\n"
        "POINT_DATA 2\nSCALARS a float\nLOOKUP_TABLE default\n1 2\n";
    write_file("a.vti", text, 1);
    CHECK_EQUAL(cancel_at_each_call(load_watched), strlen(text));
    ist_image_release(watched_image);
    CHECK(unlink("a.vti") == 0);
}

static void an_image_that_takes_several_reports_comes_back_whole(void) {
    const ist_voxel_grid long_grid = {{600000, 1, 1}, {1, 1, 1}};
    double last = 5;
    canceller saving = {pthread_self(), UINT64_MAX}, loading = saving;
    CHECK_OK(ist_image_create(IST_TYPE(double), &long_grid, NULL, NULL, &watched_image));
    CHECK_OK(ist_array_write(ist_image_array(watched_image), 599999, IST_TYPED(double, &last), 1, NULL));
    CHECK_OK(save_watched(&saving));
    CHECK(saving.calls > 3);
    ist_image_release(watched_image);
    CHECK_OK(load_watched(&loading));
    last = 0;
    CHECK_OK(ist_array_read(ist_image_array(watched_image), 599999, 1, NULL, IST_TYPED(double, &last)));
    CHECK(last == 5 && unlink("a.vti") == 0);
    ist_image_release(watched_image);
}

int main(int count, char **words) {
    CHECK(count > 1);
    on_device.preferred_device = words[1];
    CHECK_OK(ist_device_get(words[1], &device));
    if (count > 2) {
        save_cells(words[2]);
        return 0;
    }
    enter_scratch_folder();
    RUN(an_image_comes_back_with_its_type_its_grid_and_a_preference);
    RUN(a_voxel_type_chooses_arrays_and_widens_them);
    RUN(a_number_takes_the_only_array_and_a_bool_is_checked);
    RUN(what_vtk_cannot_hold_is_refused_by_name);
    RUN(a_load_without_memory_fails_cleanly);
    RUN(a_save_and_a_load_can_be_cancelled_at_any_point);
    if (device == ist_device_cpu())
        RUN(an_image_that_takes_several_reports_comes_back_whole);
    RUN(a_picture_needs_a_slice_of_numbers);
    leave_scratch_folder();
}
