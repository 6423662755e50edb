/* Placed arrays, a case for each rule. test_placement_model.c mixes them at random. */
#include "data/array_kernels.h"
#include "data/rig.h"

#define COUNT 1000

IST_DECLARE_PROGRAM(array_test_program);

static ist_device *host;
static const char *name;

static ist_device_counters counters_of(ist_device *of) {
    ist_device_counters counters;
    CHECK_OK(ist_device_read_counters(of, &counters));
    return counters;
}

/* The transfers since the last check. The CPU makes none. */
#define CHECK_MOVED(up, down)                                                                                \
    (CHECK_EQUAL(counters_of(device).uploads - seen.uploads, device == host ? 0 : (up)),                     \
     CHECK_EQUAL(counters_of(device).downloads - seen.downloads, device == host ? 0 : (down)),               \
     (void)(seen = counters_of(device)))

static ist_device_counters seen;

static void check_location(ist_array *array, ist_device *expected, bool is_preferred, const char *words) {
    ist_location location;
    CHECK_OK(ist_array_location(array, &location));
    if (location.device != expected || location.is_preferred != is_preferred || !strstr(location.text, words))
        check_failed(__FILE__, __LINE__, location.text);
}

/* Item i is i, on the host alone. */
static ist_array *new_numbers(const ist_array_options *options) {
    ist_array *array = NULL;
    ist_lease *lease = NULL;
    IST_SPAN(int32_t) span;
    CHECK_OK(ist_array_create(IST_TYPE(int32_t), COUNT, options, stream, &array));
    CHECK_OK(ist_view_acquire(ist_ref_overwritten(ist_array_ref(array)), host, NULL,
                              IST_TYPED(IST_SPAN(int32_t), &span), &lease));
    for (int32_t i = 0; i < COUNT; i++)
        ist_item(span, i) = i;
    CHECK_OK(ist_lease_release(lease));
    seen = counters_of(device);
    return array;
}

static void check_numbers(ist_array *array, int32_t step) {
    ist_lease *lease = NULL;
    IST_CONST_SPAN(int32_t) span;
    CHECK_OK(ist_view_acquire(ist_array_ref(array), host, NULL, IST_TYPED(IST_CONST_SPAN(int32_t), &span),
                              &lease));
    for (int32_t i = 0; i < COUNT; i++)
        CHECK_EQUAL(ist_item(span, i), i + step);
    CHECK_OK(ist_lease_release(lease));
}

static ist_status shift(ist_ref to, ist_array *from, int32_t step, ist_stream *on) {
    shift_arguments arguments = {to, ist_array_ref(from), step};
    return ist_launch(get_kernel(device, array_test_program(), "shift"), COUNT,
                      IST_TYPED(shift_arguments, &arguments), NULL, on);
}

static void data_that_agrees_with_its_kernel_stays_put(void) {
    ist_array *array = new_numbers(NULL);
    CHECK_OK(ist_array_prefer(array, name, stream));
    CHECK_MOVED(1, 0);
    check_location(array, device, true, device == host ? "host" : ") and host");
    for (int k = 0; k < 10; k++)
        CHECK_OK(shift(ist_array_ref(array), array, 1, k % 2 ? stream : NULL));
    CHECK_MOVED(0, 0);
    check_numbers(array, 10);
    check_numbers(array, 10);
    CHECK_MOVED(0, 1);
    CHECK_OK(ist_array_prefer(array, "cpu", NULL));
    CHECK_MOVED(0, 0);
    CHECK_EQUAL(counters_of(device).held_bytes, device == host ? 4096 : 0);
    ist_array_release(array);
}

static void a_read_keeps_the_other_copy_and_an_overwrite_copies_nothing(void) {
    ist_array *from = new_numbers(NULL), *to = new_numbers(NULL);
    CHECK_OK(shift(ist_ref_overwritten(ist_array_ref(to)), from, 5, stream));
    CHECK_MOVED(1, 0);
    check_location(to, device, device == host, device == host ? "host" : "prefers cpu");
    check_numbers(from, 0);
    CHECK_MOVED(0, 0);
    check_numbers(to, 5);
    CHECK_MOVED(0, 1);
    ist_array_release(from);
    ist_array_release(to);
}

static void a_conflict_is_an_error_that_names_the_array(void) {
    ist_array *array = new_numbers(&(ist_array_options){.label = "counts"});
    ist_part whole = ist_array_part(array, NULL);
    ist_strided_view view;
    ist_lease *first = NULL, *second = NULL;
    CHECK_OK(ist_part_acquire(whole, host, IST_READ, NULL, &view, &first));
    CHECK_OK(ist_part_acquire(whole, device, IST_READ, stream, &view, &second));
    CHECK_OK(ist_lease_release(second));
    CHECK_FAILS(shift(ist_array_ref(array), array, 1, stream), IST_INVALID_ARGUMENT, "the array 'counts'");
    CHECK(strstr(ist_last_error(), "acquired for reading on the host"));
    CHECK_FAILS(ist_array_resize(array, 1, NULL, NULL), IST_INVALID_ARGUMENT, "cannot resize it while");
    CHECK_FAILS(ist_array_prefer(array, name, NULL), IST_INVALID_ARGUMENT, "while it is acquired");
    CHECK_OK(ist_lease_release(first));
    IST_SPAN(int32_t) span;
    CHECK_FAILS(ist_view_on_host(ist_array_ref(array), IST_TYPED(IST_SPAN(int32_t), &span)),
                IST_INVALID_ARGUMENT, "use ist_view_acquire");
    check_numbers(array, 0);
    ist_array_release(array);
}

static void an_absent_device_leaves_the_data_on_the_host(void) {
    ist_array *array = new_numbers(&(ist_array_options){.preferred_device = "cuda:99"});
    check_location(array, host, false, "host (cuda:99 is unavailable: ");
    CHECK_FAILS(ist_array_prefer(array, "cdua", NULL), IST_INVALID_ARGUMENT, "unknown device 'cdua'");
    CHECK(strcmp(ist_array_preference(array), "cuda:99") == 0);
    check_numbers(array, 0);
    ist_array_release(array);
    ist_location location;
    CHECK_OK(ist_device_choose("cuda:99", array_test_program(), &location));
    CHECK(location.device == host && !location.is_preferred &&
          strstr(location.text, "cuda:99 is unavailable"));
    CHECK_OK(ist_device_choose(name, array_test_program(), &location));
    CHECK(location.device == device && location.is_preferred);
}

static void an_array_that_outgrows_its_device_moves_to_the_host_whole(void) {
    char spec[64];
    ist_resource *small = NULL;
    snprintf(spec, sizeof spec, "limit(stats(%s), max=16KiB)", name);
    CHECK_OK(ist_resource_parse(spec, &small));
    ist_array *array = new_numbers(&(ist_array_options){name, .device_resource = small});
    CHECK_OK(shift(ist_array_ref(array), array, 3, stream));
    CHECK_OK(ist_array_resize(array, 100 * (uint64_t)COUNT, NULL, stream));
    check_location(array, host, false, "is full");
    CHECK_EQUAL(counters_of(device).held_bytes, 0);
    CHECK_FAILS(shift(ist_array_ref(array), array, 1, stream), IST_OUT_OF_MEMORY, "the array of int32");
    CHECK_OK(ist_array_resize(array, COUNT, NULL, stream));
    check_location(array, device, true, name);
    check_numbers(array, 3);
    ist_array_release(array);
    release_pool(small);
}

typedef struct event {
    const char *path;
    double energy;
} event;
IST_DESCRIBE(event, (ist_address, path), (double, energy));

static void a_type_with_pointers_stays_on_the_host(void) {
    ist_array *array = NULL;
    ist_strided_view view;
    ist_lease *lease = NULL;
    CHECK_OK(ist_array_create(IST_TYPE(event), 3, &(ist_array_options){name}, stream, &array));
    check_location(array, host, false, "event.path is a pointer");
    CHECK_FAILS(ist_part_acquire(ist_array_part(array, "energy"), device, IST_READ, stream, &view, &lease),
                IST_INVALID_ARGUMENT, "is a pointer");
    ist_array_release(array);
}

static void the_side_with_a_writable_export_owns_the_data(void) {
    ist_array *array = new_numbers(NULL);
    ist_part whole = ist_array_part(array, NULL);
    ist_strided_view view, other;
    ist_lease *export = NULL, *second = NULL;
    CHECK_OK(ist_part_export(whole, host, IST_WRITE, NULL, &view, &export));
    CHECK_FAILS(ist_part_export(whole, device, IST_WRITE, stream, &other, &second), IST_INVALID_ARGUMENT,
                "the host has a writable export");
    CHECK_FAILS(ist_array_resize(array, 1, NULL, NULL), IST_INVALID_ARGUMENT, "exported");
    CHECK_OK(ist_array_prefer(array, name, stream));
    check_location(array, host, false, "a writable export");
    int32_t *items = view.data;
    for (int32_t round = 1; round <= 2; round++) {
        items[7] = 100 * round;
        CHECK_OK(shift(ist_array_ref(array), array, 1, stream));
        CHECK_EQUAL(items[7], 100 * round + 1);
        CHECK_MOVED(1, 1);
    }
    ist_array_release(array);
    CHECK_EQUAL(items[8], 10);
    CHECK_OK(ist_lease_release(export));
}

static void an_exported_block_outlasts_a_change_of_preference(void) {
    ist_array *array = new_numbers(NULL);
    ist_strided_view view;
    ist_lease *export = NULL;
    int32_t last = 0;
    CHECK_OK(ist_part_export(ist_array_part(array, NULL), device, IST_READ, stream, &view, &export));
    CHECK_OK(ist_array_prefer(array, "cpu", NULL));
    CHECK_OK(ist_copy((int32_t *)view.data + COUNT - 1, sizeof last, stream, &last));
    CHECK_EQUAL(last, COUNT - 1);
    CHECK_OK(ist_lease_release(export));
    CHECK_EQUAL(counters_of(device).held_bytes, 0);
    ist_array_release(array);
}

static void a_graph_works_through_an_export(void) {
    ist_array *array = new_numbers(NULL);
    ist_strided_view view;
    ist_lease *export = NULL;
    ist_graph *graph = NULL;
    ist_kernel *kernel = get_kernel(device, array_test_program(), "shift");
    CHECK_OK(ist_part_export(ist_array_part(array, NULL), device, IST_WRITE, stream, &view, &export));
    ist_ref items = ist_span_ref(view.item, view.data, view.count);
    CHECK_OK(ist_stream_begin_capture(stream));
    CHECK_FAILS(shift(ist_array_ref(array), array, 1, stream), IST_INVALID_ARGUMENT, "through an export");
    CHECK_OK(ist_launch(kernel, COUNT, IST_TYPED(shift_arguments, &(shift_arguments){items, items, 2}), NULL,
                        stream));
    CHECK_OK(ist_stream_end_capture(stream, &graph));
    for (int32_t round = 1; round <= 2; round++) {
        CHECK_OK(ist_graph_launch(graph, stream));
        check_numbers(array, 2 * round);
    }
    ist_graph_release(graph);
    CHECK_OK(ist_lease_release(export));
    ist_array_release(array);
}

static void a_table_takes_and_gives_records(void) {
    ist_array *hits = NULL;
    CHECK_OK(ist_array_create_table(IST_TYPE(hit), 0, &(ist_array_options){name}, stream, &hits));
    for (int k = 0; k < 50; k++)
        CHECK_OK(ist_array_append(hits, IST_TYPED(hit, &(hit){0, {1, 2, (float)k}, {k}}), 1, stream));
    CHECK_OK(ist_array_resize(hits, 51, NULL, stream));
    CHECK_OK(ist_launch(get_kernel(device, array_test_program(), "sum"), 51,
                        IST_TYPED(sum_arguments, &(sum_arguments){ist_array_ref(hits)}), NULL, stream));
    hit rows[51];
    CHECK_OK(ist_array_read(hits, 0, 51, NULL, IST_TYPED(hit, rows)));
    for (int k = 0; k < 50; k++)
        CHECK(rows[k].energy == 3 + k && rows[k].parent.index == k);
    CHECK(rows[50].energy == 0 && ist_is_null(rows[50].parent));
    CHECK_FAILS(ist_array_read(hits, 50, 2, NULL, IST_TYPED(hit, rows)), IST_INVALID_ARGUMENT,
                "has 51 items");
    ist_array_release(hits);
}

/* It has room for 120,000 rows, so the first two columns have much to spare and the third is the last. */
static void a_table_leaves_its_spare_room_behind(void) {
    const uint64_t count = 80001;
    for (int kind = IST_MEMORY_HOST; kind <= IST_MEMORY_PINNED; kind += IST_MEMORY_PINNED) {
        ist_array *hits = NULL;
        hit last = {1, {2, 3, 4}, {5}}, back = {0};
        ist_array_options options = {.host_resource = pools[kind]};
        CHECK_OK(ist_array_create_table(IST_TYPE(hit), count - 1, &options, stream, &hits));
        CHECK_OK(ist_array_append(hits, IST_TYPED(hit, &last), 1, stream));
        seen = counters_of(device);
        CHECK_OK(ist_array_prefer(hits, name, stream));
        CHECK_EQUAL(counters_of(device).uploaded_bytes - seen.uploaded_bytes, count * sizeof(hit));
        CHECK_MOVED(3, 0);
        CHECK_OK(
            ist_part_scale(ist_array_part(hits, "position"), 2, 0, stream, ist_array_part(hits, "position")));
        if (ist_emu_configure(device, &(ist_emu_options){.fail_copy = 2}) == IST_OK) {
            CHECK_FAILS(ist_array_prefer(hits, "cpu", stream), IST_DEVICE_ERROR, "");
            CHECK_OK(ist_emu_configure(device, NULL));
        }
        seen = counters_of(device);
        CHECK_OK(ist_array_prefer(hits, "cpu", stream));
        CHECK_MOVED(0, 3);
        CHECK_OK(ist_array_read(hits, count - 1, 1, NULL, IST_TYPED(hit, &back)));
        CHECK(back.energy == 1 && back.position[2] == 8 && back.parent.index == 5);
        ist_array_release(hits);
    }
}

/* `second` is the part's value in the second entry, as a float. */
static void check_part(ist_part part, uint64_t components, ptrdiff_t stride, const char *type, float second) {
    ist_strided_view view;
    ist_lease *lease = NULL;
    float value = 0;
    CHECK_OK(ist_part_acquire(part, device, IST_READ, stream, &view, &lease));
    CHECK(view.count == 2 && !view.is_writable && strcmp(view.type_string, type) == 0);
    CHECK_EQUAL(view.components, components);
    CHECK_EQUAL(view.stride, stride);
    CHECK_OK(ist_copy((char *)view.data + stride, sizeof value, stream, &value));
    CHECK(value == second);
    CHECK_OK(ist_lease_release(lease));
}

static void every_container_has_strided_views(void) {
    const hit rows[] = {{0, {1, 2, 3}, {0}}, {0, {4, 5, 6}, {0}}};
    ist_array *array = NULL;
    ist_image *image = NULL;
    ist_vector *vector = NULL;
    ist_table *table = NULL;
    CHECK_OK(ist_array_create(IST_TYPE(hit), 2, NULL, NULL, &array));
    CHECK_OK(ist_image_create(IST_TYPE(hit), &(ist_voxel_grid){{1, 2, 1}, {1, 1, 1}}, NULL, NULL, &image));
    CHECK_OK(ist_array_write(array, 0, IST_TYPED(hit, rows), 2, NULL));
    CHECK_OK(ist_array_write(ist_image_array(image), 0, IST_TYPED(hit, rows), 2, NULL));
    CHECK_OK(ist_vector_upload(device, IST_TYPED(hit, rows), 2, stream, &vector));
    CHECK_OK(ist_table_upload(device, IST_TYPED(hit, rows), 2, stream, &table));
    ist_ref refs[] = {ist_array_ref(array), ist_vector_ref(vector), ist_array_ref(ist_image_array(image)),
                      ist_table_ref(table)};
    ist_part_info info;
    for (int k = 0; k < 4; k++) {
        ptrdiff_t stride = k < 2 ? sizeof(hit) : sizeof rows->position;
        check_part(ist_part_of(refs[k], "position"), 3, stride, "<f4", 4);
        check_part(ist_part_of(refs[k], "position[2]"), 1, stride, "<f4", 6);
        check_part(ist_part_of(refs[k], "parent"), 1, k < 2 ? stride : 4, "<i4", 0);
        CHECK_FAILS(ist_part_describe(ist_part_of(refs[k], "position.magnitude"), &info),
                    IST_INVALID_ARGUMENT, "ist_part_magnitude computes it");
        CHECK_FAILS(ist_part_describe(ist_part_of(refs[k], "position[3]"), &info), IST_INVALID_ARGUMENT,
                    "there are 3 components");
        CHECK_FAILS(ist_part_describe(ist_part_of(refs[k], "energy2"), &info), IST_INVALID_ARGUMENT,
                    "hit has energy, position, parent");
    }
    check_part(ist_array_part(array, NULL), 1, sizeof(hit), "|V24", 0);
    check_part(ist_part_of(ist_table_column_ref(table, "position"), "[1]"), 1, 12, "<f4", 5);
    CHECK_OK(ist_part_describe(ist_image_part(image, "energy"), &info));
    CHECK(info.is_placed && info.device == host && info.grid == ist_image_grid(image));
    CHECK(info.layout.rank == 3 && info.layout.shape[1] == 2);
    CHECK_OK(ist_part_describe(ist_image_part(image, NULL), &info));
    CHECK(info.layout.count == 2 * 256 + 8 && strcmp(info.layout.type_string, "|V1") == 0);
    CHECK_OK(ist_part_describe(ist_strided_part(IST_TYPED(float, rows[1].position), 2, 3, -24), &info));
    CHECK(!info.is_placed && info.layout.components == 3 && info.layout.stride == -24);
    CHECK_FAILS(ist_part_describe(ist_strided_part(IST_TYPED(float, rows->position), 2, 1, 6), &info),
                IST_INVALID_ARGUMENT, "aligned");
    ist_array_release(array);
    ist_image_release(image);
    ist_vector_release(vector);
    ist_table_release(table);
}

static void an_image_follows_its_grid(void) {
    ist_voxel_grid grid = {{10, 10, 10}, {1, 1, 4}, {0, 0, -8}};
    ist_image *image = NULL;
    int32_t voxel = 0;
    CHECK_OK(ist_image_create(IST_TYPE(int32_t), &grid, &(ist_array_options){name}, stream, &image));
    ist_array *voxels = ist_image_array(image);
    CHECK_OK(shift(ist_array_ref(voxels), voxels, 9, stream));
    CHECK_FAILS(ist_array_resize(voxels, 5, NULL, NULL), IST_INVALID_ARGUMENT, "ist_image_set_grid");
    for (int32_t size = 10; size <= 11; size++) {
        grid.origin[0] = grid.spacing[1] = size;
        grid.size[2] = (uint64_t)size;
        CHECK_OK(ist_image_set_grid(image, &grid, stream));
        CHECK(ist_image_grid(image)->origin[0] == size && ist_array_count(voxels) == 100 * grid.size[2]);
        CHECK_OK(ist_array_read(voxels, ist_voxel_index(grid, 9, 9, 9), 1, NULL, IST_TYPED(int32_t, &voxel)));
        CHECK_EQUAL(voxel, size == 10 ? 9 : 0);
    }
    CHECK(ist_image_retain(image) == image);
    ist_image_release(image);
    CHECK_EQUAL(ist_array_count(voxels), 1100);
    ist_image_release(image);
    CHECK_FAILS(ist_voxel_grid_check(&(ist_voxel_grid){{1, 0, 1}, {1, 1, 1}}), IST_INVALID_ARGUMENT,
                "along y");
    CHECK_FAILS(ist_voxel_grid_check(&(ist_voxel_grid){{1, 1, 1}, {1, 1, -1}}), IST_INVALID_ARGUMENT,
                "positive");
    CHECK_FAILS(ist_voxel_grid_check(&(ist_voxel_grid){{9, 1, 1}, {1e308, 1, 1}}), IST_INVALID_ARGUMENT,
                "finite");
}

static void a_record_made_at_run_time_equals_the_declared_one(void) {
    const ist_type *made = NULL, *declared = NULL;
    ist_field fields[] = {{"energy", ist_type_of_scalar(IST_FLOAT64)},
                          {"position", ist_type_of_scalar(IST_FLOAT32), .shape = {3}},
                          {"parent", IST_TYPE(hit_id)}};
    CHECK_OK(ist_type_make_record("hit", fields, 3, &made));
    CHECK_OK(ist_type_intern(IST_TYPE(hit), &declared));
    CHECK(made == declared);
    fields[1].shape[0] = fields[1].shape[1] = fields[1].shape[2] = UINT32_MAX;
    CHECK_FAILS(ist_type_make_record("hit", fields, 3, &made), IST_OVER_LIMIT, "limits");
}

int main(int argc, char **argv) {
    start_tests(argc, argv);
    host = ist_device_cpu();
    name = ist_device_name(device);
    RUN(data_that_agrees_with_its_kernel_stays_put);
    RUN(a_read_keeps_the_other_copy_and_an_overwrite_copies_nothing);
    RUN(a_conflict_is_an_error_that_names_the_array);
    RUN(an_absent_device_leaves_the_data_on_the_host);
    RUN(a_table_takes_and_gives_records);
    RUN(every_container_has_strided_views);
    RUN(an_image_follows_its_grid);
    RUN(a_record_made_at_run_time_equals_the_declared_one);
    if (device != host) {
        RUN(an_array_that_outgrows_its_device_moves_to_the_host_whole);
        RUN(a_table_leaves_its_spare_room_behind);
        RUN(a_type_with_pointers_stays_on_the_host);
        RUN(the_side_with_a_writable_export_owns_the_data);
        RUN(an_exported_block_outlasts_a_change_of_preference);
        RUN_IF(has_graphs(device), a_graph_works_through_an_export);
    }
    CHECK_EQUAL(counters_of(device).held_bytes + counters_of(host).held_bytes, 0);
    end_tests();
    return 0;
}
