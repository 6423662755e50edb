#include "rig.h"

const ist_voxel_grid grid = {{SIZE, SIZE, SIZE}, {1, 0.5, 2}, {-20, -10, -40}};
ist_device *device;
const char *name;
ist_stream *stream;
track tracks[COUNT];
float voxels[VOXELS], back_projection[VOXELS];
static uint64_t crossing_count;

parts parts_at(track *items, uint64_t count) {
    return (parts){ist_strided_part(IST_TYPED(float, items->start), count, 3, sizeof *items),
                   ist_strided_part(IST_TYPED(float, items->end), count, 3, sizeof *items),
                   ist_strided_part(IST_TYPED(float, &items->value), count, 1, sizeof *items)};
}

parts parts_of(const ist_array *array) {
    return (parts){ist_array_part(array, "start"), ist_array_part(array, "end"),
                   ist_array_part(array, "value")};
}

ist_image *new_image(const char *preferred, const float *contents) {
    ist_image *image = NULL;
    CHECK_OK(ist_image_create(IST_TYPE(float), &grid, &(ist_array_options){preferred}, stream, &image));
    if (contents)
        CHECK_OK(ist_array_write(ist_image_array(image), 0, IST_TYPED(float, contents), VOXELS, stream));
    return image;
}

ist_array *new_table(const char *preferred) {
    ist_array *table = NULL;
    CHECK_OK(ist_array_create_table(IST_TYPE(track), COUNT, &(ist_array_options){preferred}, stream, &table));
    CHECK_OK(ist_array_write(table, 0, IST_TYPED(track, tracks), COUNT, stream));
    return table;
}

ist_status project(ist_image *image, parts p, ist_voxels_options options, ist_voxels_summary *summary) {
    return ist_voxels_project(ist_image_part(image, NULL), p.starts, p.ends, &options, p.values, summary);
}

ist_status back_project(ist_image *image, parts p, ist_voxels_options options, ist_voxels_summary *summary) {
    return ist_voxels_back_project(p.values, p.starts, p.ends, &options, ist_image_part(image, NULL),
                                   summary);
}

void check_values(const track *found) {
    for (int i = 0; i < COUNT; i++)
        CHECK(found[i].value == tracks[i].value);
}

void check_table(ist_array *table) {
    static track found[COUNT];
    CHECK_OK(ist_array_read(table, 0, COUNT, stream, IST_TYPED(track, found)));
    check_values(found);
}

void check_back_projection(ist_image *image, float times) {
    static float found[VOXELS];
    CHECK_OK(ist_array_read(ist_image_array(image), 0, VOXELS, stream, IST_TYPED(float, found)));
    for (int i = 0; i < VOXELS; i++)
        CHECK(fabsf(found[i] - times * back_projection[i]) <= 0.02f);
}

void check_rows(ist_jagged *rows, ist_stream *on) {
    ist_voxel_crossing row[3 * SIZE];
    uint64_t size = 0;
    double sum = 0;
    CHECK_EQUAL(ist_jagged_capacity(rows), crossing_count);
    CHECK_OK(ist_jagged_read_row(rows, COUNT - 1, ISTI_LENGTH(row), on, IST_TYPED(ist_voxel_crossing, row),
                                 &size));
    for (uint64_t k = 0; k < size; k++)
        sum += voxels[row[k].voxel] * row[k].length;
    CHECK(size > 0 && fabs(sum - tracks[COUNT - 1].value) < 1e-3);
    ist_jagged_release(rows);
}

void make_scene(void) {
    uint64_t seed = 1;
    for (int i = 0; i < VOXELS; i++)
        voxels[i] = (float)(isti_random(&seed) % 100) / 100;
    for (int i = 0; i < COUNT; i++)
        for (int axis = 0; axis < 3; axis++) {
            tracks[i].start[axis] = (float)(isti_random(&seed) % 600) / 10 - 30;
            tracks[i].end[axis] = (float)(isti_random(&seed) % 400) / 10 - 20;
        }
    tracks[3].start[1] = NAN;
    tracks[7].end[2] = -INFINITY;
    ist_image *image = new_image("cpu", voxels), *sum = new_image("cpu", NULL);
    ist_jagged *rows = NULL;
    parts p = parts_at(tracks, COUNT);
    CHECK_OK(project(image, p, (ist_voxels_options){0}, NULL));
    CHECK_OK(back_project(sum, p, (ist_voxels_options){.threads = 1}, NULL));
    CHECK_OK(ist_array_read(ist_image_array(sum), 0, VOXELS, NULL, IST_TYPED(float, back_projection)));
    CHECK_OK(ist_voxels_traverse(&grid, p.starts, p.ends, NULL, NULL, &rows, NULL));
    crossing_count = ist_jagged_capacity(rows);
    ist_jagged_release(rows);
    ist_image_release(image);
    ist_image_release(sum);
}

ist_resource *default_resource(int kind) {
    ist_resource *resource = NULL;
    CHECK_OK(ist_resource_default((ist_space){kind ? device : ist_device_cpu(), (ist_memory_kind)kind},
                                  &resource));
    return resource;
}

void configure(ist_emu_options options) {
    ist_resource *resource = default_resource(IST_MEMORY_DEVICE);
    CHECK_OK(ist_stream_wait(stream));
    CHECK_OK(ist_resource_trim(resource, 0));
    ist_resource_release(resource);
    CHECK_OK(ist_emu_configure(device, &options));
}
