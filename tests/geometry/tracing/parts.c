/* Where the parts may lie, and what is refused. */
#include "rig.h"

IST_RECORD(flow, (double, density), (float, velocity, 3), (float, spare));

void placed_parts_cross_no_bus_and_back_projection_adds(void) {
    ist_image *image = new_image(name, voxels), *sum = new_image(name, NULL);
    ist_array *table = new_table(name);
    ist_device_counters before, after;
    CHECK_OK(ist_device_read_counters(device, &before));
    for (int round = 0; round < 2; round++) {
        ist_voxels_options options = {.stream = round ? stream : NULL};
        CHECK_OK(project(image, parts_of(table), options, NULL));
        CHECK_OK(back_project(sum, parts_of(table), options, NULL));
    }
    CHECK_OK(ist_device_read_counters(device, &after));
    CHECK_EQUAL(after.uploads + after.downloads, before.uploads + before.downloads);
    check_table(table);
    check_back_projection(sum, 2);
    ist_array_release(table);
    ist_image_release(image);
    ist_image_release(sum);
}

void segments_and_rows_may_lie_in_any_space(void) {
    ist_image *image = new_image(name, voxels), *sum = new_image(name, NULL);
    for (int kind = IST_MEMORY_HOST; kind <= IST_MEMORY_MANAGED; kind++) {
        static track copy[COUNT];
        ist_resource *resource = default_resource(kind);
        ist_voxels_options options = {.stream = stream};
        ist_voxels_summary summaries[3];
        ist_jagged *rows = NULL;
        void *block = NULL;
        memcpy(copy, tracks, sizeof copy);
        for (int i = 0; i < COUNT; i++)
            copy[i].value = -1;
        CHECK_OK(ist_allocate(resource, sizeof copy, 0, stream, &block));
        CHECK_OK(ist_copy(copy, sizeof copy, stream, block));
        parts p = parts_at(block, COUNT);
        CHECK_OK(project(image, p, options, &summaries[0]));
        CHECK_OK(back_project(sum, p, options, &summaries[1]));
        CHECK_OK(ist_voxels_traverse(&grid, p.starts, p.ends, resource, &options, &rows, &summaries[2]));
        for (int k = 0; k < 3; k++) {
            CHECK(summaries[k].location.device == device && summaries[k].location.is_preferred);
            CHECK_EQUAL(summaries[k].non_finite, NON_FINITE);
        }
        CHECK(ist_jagged_resource(rows) == resource);
        check_rows(rows, stream);
        CHECK_OK(ist_copy(block, sizeof copy, stream, copy));
        check_values(copy);
        ist_deallocate(resource, block, sizeof copy, stream);
        ist_resource_release(resource);
    }
    check_back_projection(sum, 4);
    ist_image_release(image);
    ist_image_release(sum);
}

void a_channel_or_a_component_is_traced_alone(void) {
    static flow flows[VOXELS];
    ist_image *image = NULL;
    ist_array *table = new_table("cpu");
    parts p = parts_of(table);
    for (int i = 0; i < VOXELS; i++)
        flows[i] = (flow){0, {7, voxels[i], 0}, 7};
    CHECK_OK(ist_image_create(IST_TYPE(flow), &grid, &(ist_array_options){name}, NULL, &image));
    CHECK_OK(ist_array_write(ist_image_array(image), 0, IST_TYPED(flow, flows), VOXELS, NULL));
    CHECK_OK(
        ist_voxels_project(ist_image_part(image, "velocity[1]"), p.starts, p.ends, NULL, p.values, NULL));
    CHECK_OK(ist_voxels_back_project(p.values, p.starts, p.ends, NULL, ist_image_part(image, "velocity[2]"),
                                     NULL));
    CHECK_OK(
        ist_voxels_back_project(p.values, p.starts, p.ends, NULL, ist_image_part(image, "density"), NULL));
    check_table(table);
    CHECK_OK(ist_array_read(ist_image_array(image), 0, VOXELS, NULL, IST_TYPED(flow, flows)));
    for (int i = 0; i < VOXELS; i++) {
        CHECK(flows[i].velocity[0] == 7 && flows[i].velocity[1] == voxels[i] && flows[i].spare == 7);
        CHECK(fabsf(flows[i].velocity[2] - back_projection[i]) <= 0.02f);
        CHECK(fabs(flows[i].density - back_projection[i]) <= 0.02);
    }
    ist_array_release(table);
    ist_image_release(image);
}

void the_cpus_back_projection_has_the_same_bits_on_any_threads(void) {
    static float found[VOXELS];
    ist_image *sum = new_image(name, NULL);
    CHECK_OK(back_project(sum, parts_at(tracks, COUNT), (ist_voxels_options){"cpu", stream, 5}, NULL));
    CHECK_OK(ist_array_read(ist_image_array(sum), 0, VOXELS, NULL, IST_TYPED(float, found)));
    for (int i = 0; i < VOXELS; i++)
        CHECK(found[i] == back_projection[i]);
    ist_image_release(sum);
}

void an_absent_device_gives_way_and_no_segments_work(void) {
    ist_image *image = new_image(name, voxels);
    ist_voxels_summary summary;
    ist_jagged *rows = NULL;
    parts none = parts_at(tracks, 0);
    CHECK_OK(project(image, none, (ist_voxels_options){"cuda:63"}, &summary));
    CHECK(summary.location.device == ist_device_cpu() && !summary.location.is_preferred);
    CHECK_OK(back_project(image, none, (ist_voxels_options){0}, &summary));
    CHECK_OK(
        ist_voxels_traverse(&grid, none.starts, none.ends, NULL, &(ist_voxels_options){name}, &rows, NULL));
    CHECK_EQUAL(ist_jagged_row_count(rows), 0);
    ist_jagged_release(rows);
    ist_image_release(image);
}

void bad_input_is_refused_by_name(void) {
    ist_image *image = new_image(name, voxels);
    ist_voxels_options none = {0};
    ist_jagged *rows = NULL;
    int32_t integers[COUNT];
    parts p = parts_at(tracks, COUNT), fewer = parts_at(tracks, 5);
    CHECK_FAILS(project(image, (parts){p.starts, fewer.ends, p.values}, none, NULL), IST_INVALID_ARGUMENT,
                "600 starts, but 5 ends");
    CHECK_FAILS(back_project(image, (parts){p.starts, p.ends, fewer.values}, none, NULL),
                IST_INVALID_ARGUMENT, "600 starts, but 5 values");
    CHECK_FAILS(project(image, (parts){p.values, p.ends, p.values}, none, NULL), IST_INVALID_ARGUMENT,
                "starts: an entry must hold 3 of float32 or float64, not 1 of float32");
    ist_part whole_numbers = ist_strided_part(IST_TYPED(int32_t, integers), COUNT, 1, 0);
    CHECK_FAILS(project(image, (parts){p.starts, p.ends, whole_numbers}, none, NULL), IST_INVALID_ARGUMENT,
                "not 1 of int32");
    CHECK_FAILS(project(NULL, p, none, NULL), IST_INVALID_ARGUMENT, "image: the part is not set");
    CHECK_FAILS(ist_voxels_project(p.values, p.starts, p.ends, NULL, p.values, NULL), IST_INVALID_ARGUMENT,
                "has no grid");
    CHECK_FAILS(project(image, p, (ist_voxels_options){"abacus"}, NULL), IST_INVALID_ARGUMENT, "abacus");
    CHECK_FAILS(project(image, p, (ist_voxels_options){.reserved = {1}}, NULL), IST_INVALID_ARGUMENT,
                "reserved");
    ist_part heights = ist_strided_part(IST_TYPED(float, &tracks->end[2]), COUNT, 1, sizeof *tracks);
    CHECK_FAILS(project(image, (parts){p.starts, p.ends, heights}, none, NULL), IST_INVALID_ARGUMENT,
                "'values' is an output, so it cannot overlap the ends");
    const struct {
        ist_voxel_grid grid;
        const char *words;
    } limits[] = {{{{1, 1, 1}, {1, 1e-101, 1}}, "spacing along y is 1e-101"},
                  {{{1, 1, 1}, {1, 1, 1}, {0, 0, -2e12}}, "origin along z"},
                  {{{1 << 21, 1 << 21, 1 << 21}, {1, 1, 1}}, "voxels"}};
    for (size_t k = 0; k < ISTI_LENGTH(limits); k++)
        CHECK_FAILS(ist_voxels_traverse(&limits[k].grid, p.starts, p.ends, NULL, NULL, &rows, NULL),
                    IST_OVER_LIMIT, limits[k].words);
    ist_image_release(image);
}

void a_capturing_stream_is_refused_and_its_capture_goes_on(void) {
    ist_image *image = new_image(name, voxels);
    ist_vector *fixed = NULL;
    ist_jagged *rows = NULL;
    ist_graph *graph = NULL;
    ist_voxels_options options = {.stream = stream};
    CHECK_OK(ist_vector_upload(device, IST_TYPED(track, tracks), COUNT, stream, &fixed));
    ist_ref ref = ist_vector_ref(fixed);
    parts p = {ist_part_of(ref, "start"), ist_part_of(ref, "end"), ist_part_of(ref, "value")};
    CHECK_OK(ist_stream_begin_capture(stream));
    CHECK_FAILS(back_project(image, p, options, NULL), IST_INVALID_ARGUMENT, "cannot join a graph");
    CHECK_FAILS(ist_voxels_traverse(&grid, p.starts, p.ends, NULL, &options, &rows, NULL),
                IST_INVALID_ARGUMENT, "cannot join a graph");
    CHECK_OK(ist_stream_end_capture(stream, &graph));
    ist_graph_release(graph);
    ist_vector_release(fixed);
    ist_image_release(image);
}
