/* Where a mesh's arrays may lie, who builds its tree, and its refits, on one device. test_exactness.py puts
 * each kind of tree to the hard scenes. */
#include "base/internal.h"
#include "base/random.h"
#include "base/threads.h"
#include "cancelling.h"
#include "device/features.h"
#include "scene.h"

#include <isthmus/isthmus.h>

#include <math.h>

enum {
    VERTICES = 4 * SHEETS,
    TRIANGLES = 2 * SHEETS,
    PADDED_TRIANGLES = 2000, /* not tiny; the rest have no area */
    SEGMENTS = 210,
    MOST_BLOCKS = 16
};

static ist_device *device;
static bool is_cpu, is_emu;
static uint64_t seed = 1;
static double points[VERTICES][3]; /* of scene.h's sheets */
static uint32_t corners[PADDED_TRIANGLES][3];

/* Copies, which last until forget_copies() */

static struct {
    ist_resource *resource;
    void *data;
    size_t bytes;
} blocks[MOST_BLOCKS];
static size_t block_count;

static char *copy_to(ist_space space, const void *data, size_t bytes) {
    CHECK(block_count < MOST_BLOCKS);
    size_t k = block_count++;
    blocks[k].bytes = bytes;
    CHECK_OK(ist_resource_default(space, &blocks[k].resource));
    CHECK_OK(ist_allocate(blocks[k].resource, bytes, 0, NULL, &blocks[k].data));
    CHECK_OK(ist_copy(data, bytes, NULL, blocks[k].data));
    return blocks[k].data;
}

static void forget_copies(void) {
    for (; block_count > 0; block_count--) {
        size_t k = block_count - 1;
        ist_deallocate(blocks[k].resource, blocks[k].data, blocks[k].bytes, NULL);
        ist_resource_release(blocks[k].resource);
    }
}

static ist_space own_memory(void) {
    return (ist_space){device, IST_MEMORY_DEVICE};
}

static ist_space host_memory(void) {
    return (ist_space){ist_device_cpu(), IST_MEMORY_HOST};
}

static ist_triples vertices_in(ist_space space, double (*given)[3]) {
    return (ist_triples){copy_to(space, given, sizeof points), IST_FLOAT64, VERTICES};
}

static ist_mesh *create_in(ist_space space, double (*given)[3], uint64_t count, ist_tree_builder builder) {
    ist_mesh *mesh = NULL;
    ist_triples triangles = {copy_to(space, corners, sizeof corners), IST_UINT32, count};
    CHECK_OK(ist_mesh_create(vertices_in(space, given), triangles, &(ist_mesh_options){.builder = builder},
                             &mesh));
    forget_copies();
    return mesh;
}

static ist_mesh_tree_info tree_of(ist_mesh *mesh, ist_device *where) {
    ist_mesh_tree *tree = NULL;
    ist_mesh_tree_info info = {0};
    CHECK_OK(ist_mesh_tree_read(mesh, where, NULL, &tree));
    CHECK_OK(ist_mesh_tree_check(tree));
    CHECK_OK(ist_mesh_tree_describe(tree, &info));
    ist_mesh_tree_release(tree);
    return info;
}

static ist_status count_here(ist_mesh *mesh) {
    return count_and_check(mesh, SEGMENTS, (ist_intersect_options){.device = device});
}

static ist_device_counters counters(void) {
    ist_device_counters now;
    CHECK_OK(ist_device_read_counters(device, &now));
    return now;
}

static uint64_t live_bytes(void) {
    ist_resource *resource = NULL;
    ist_resource_stats stats;
    CHECK_OK(ist_resource_default(own_memory(), &resource));
    CHECK_OK(ist_resource_measure(resource, &stats));
    ist_resource_release(resource);
    return stats.live_bytes;
}

static void scatter(double (*out)[3]) {
    for (int k = 0; k < 3 * VERTICES; k++)
        out[k / 3][k % 3] = 100 * isti_random_unit(&seed) - 50;
}

/* Arrays in any memory */

/* Rows of `width` numbers, of which the first three count; perhaps from the last to the first. The tests'
 * hosts are little-endian. */
static ist_triples lay_out(ist_space space, ist_scalar type, size_t count, size_t width, bool is_reversed) {
    static _Alignas(8) char bytes[VERTICES * 5 * 8];
    const size_t size = ist_scalar_bytes(type), step = width * size;
    memset(bytes, 0xff, sizeof bytes);
    for (size_t k = 0; k < 3 * count; k++) {
        const float narrow = (float)points[k / 3][k % 3];
        const uint64_t index = corners[k / 3][k % 3];
        const void *number = type == IST_FLOAT32   ? (const void *)&narrow
                             : type == IST_FLOAT64 ? (const void *)&points[k / 3][k % 3]
                                                   : (const void *)&index;
        memcpy(bytes + (is_reversed ? count - 1 - k / 3 : k / 3) * step + k % 3 * size, number, size);
    }
    const char *copy = copy_to(space, bytes, count * step);
    return is_reversed ? (ist_triples){copy + (count - 1) * step, type, count, -(ptrdiff_t)step}
                       : (ist_triples){copy, type, count, (ptrdiff_t)step};
}

static ist_space any_space(void) {
    ist_space space = {device, (ist_memory_kind)(isti_random(&seed) % 4)};
    if (is_emu && isti_random(&seed) % 4 == 0)
        CHECK_OK(ist_device_get("emu:1", &space.device));
    return has_kind(device, space.kind) && isti_random(&seed) % 2 ? space : own_memory();
}

static void arrays_may_have_any_place_type_and_stride(void) {
    static const char *const names[] = {"even", "odd"};
    uint32_t labels[TRIANGLES];
    for (uint32_t i = 0; i < TRIANGLES; i++)
        labels[i] = i / 2 % 2;
    for (int trial = 0; trial < 64; trial++) {
        ist_scalar type = (ist_scalar)(IST_INT8 + trial % 8);
        size_t count = type == IST_INT8 ? 64 : TRIANGLES;
        uint64_t bits = isti_random(&seed);
        ist_triples vertices =
            lay_out(any_space(), bits & 1 ? IST_FLOAT32 : IST_FLOAT64, VERTICES, bits & 2 ? 3 : 5, bits & 4);
        ist_triples triangles = lay_out(any_space(), type, count, bits & 8 ? 3 : 4, bits & 16);
        ist_surfaces surfaces = {names, 2, (uint32_t *)copy_to(any_space(), labels, sizeof labels)};
        ist_space space = ist_space_of(vertices.data);
        ist_mesh *mesh = NULL;
        CHECK_OK(ist_mesh_create(vertices, triangles, &(ist_mesh_options){.surfaces = &surfaces}, &mesh));
        forget_copies();
        CHECK(ist_mesh_holder(mesh) == (space.kind == IST_MEMORY_DEVICE ? space.device : ist_device_cpu()));
        if (count == TRIANGLES && trial % 3 == 0)
            CHECK_OK(count_here(mesh));
        const double *kept = ist_mesh_vertices(mesh).data;
        for (int k = 0; k < 3 * VERTICES; k++)
            CHECK(kept[k] == points[k / 3][k % 3]);
        CHECK(memcmp(ist_mesh_triangles(mesh).data, corners, count * sizeof *corners) == 0);
        CHECK(memcmp(ist_mesh_surfaces(mesh).of_triangle, labels, count * sizeof *labels) == 0);
        ist_mesh_release(mesh);
    }
}

static void the_first_fault_is_named_wherever_it_lies(void) {
    static const char *const names[] = {"one", "two"};
    double bad_points[VERTICES][3];
    int16_t bad_corners[TRIANGLES][3] = {[31] = {0, -3, VERTICES}, [33] = {VERTICES}, [79] = {999}};
    uint64_t huge[2][3] = {[1] = {0, 0, (uint64_t)1 << 32}};
    uint32_t bad_labels[TRIANGLES] = {[40] = 2, [77] = 9};
    memcpy(bad_points, points, sizeof points);
    bad_points[70][1] = -INFINITY;
    bad_points[70][2] = bad_points[71][0] = bad_points[159][0] = NAN;
    float narrow[2][3] = {[1] = {0, 0, INFINITY}};
    for (int trial = 0; trial < 12; trial++) {
        ist_mesh *mesh = NULL;
        ist_triples good = vertices_in(any_space(), points), bad = vertices_in(any_space(), bad_points);
        ist_triples wrong = {copy_to(any_space(), bad_corners, sizeof bad_corners), IST_INT16, TRIANGLES};
        ist_triples wide = {copy_to(any_space(), huge, sizeof huge), IST_UINT64, 2};
        ist_triples floats = {copy_to(any_space(), narrow, sizeof narrow), IST_FLOAT32, 2};
        ist_surfaces surfaces = {names, 2, (uint32_t *)copy_to(any_space(), bad_labels, sizeof bad_labels)};
        CHECK_FAILS(ist_mesh_create(bad, wrong, &(ist_mesh_options){.surfaces = &surfaces}, &mesh),
                    IST_BAD_DATA, "triangle 40 is of surface 2, but there are 2 surfaces");
        CHECK_FAILS(ist_mesh_create(bad, wrong, NULL, &mesh), IST_BAD_DATA,
                    "vertex 70 is not finite: its y is -inf");
        CHECK_FAILS(ist_mesh_create(floats, wrong, NULL, &mesh), IST_BAD_DATA,
                    "vertex 1 is not finite: its z is inf");
        CHECK_FAILS(ist_mesh_create(good, wrong, NULL, &mesh), IST_BAD_DATA,
                    "triangle 31 uses vertex -3, but there are 160 vertices");
        CHECK_FAILS(ist_mesh_create(good, wide, NULL, &mesh), IST_BAD_DATA,
                    "triangle 1 uses vertex 4294967296,");
        forget_copies();
    }
}

static void wrong_calls_are_refused(void) {
    ist_mesh *mesh = create_in(own_memory(), points, TRIANGLES, IST_TREE_BUILDER_AUTO), *made = NULL;
    ist_triples vertices = vertices_in(own_memory(), points), none = {0};
    CHECK_FAILS(ist_mesh_create(vertices, none, &(ist_mesh_options){.builder = 3}, &made),
                IST_INVALID_ARGUMENT, "the builder is 3");
    CHECK_FAILS(ist_mesh_create(vertices, none, &(ist_mesh_options){.reserved[8] = 1}, &made),
                IST_INVALID_ARGUMENT, "ist_mesh_options");
    CHECK_FAILS(ist_mesh_create_refitted(mesh, vertices, &(ist_mesh_refit_options){.reserved[5] = 1}, &made),
                IST_INVALID_ARGUMENT, "ist_mesh_refit_options");
    vertices.count--;
    CHECK_FAILS(ist_mesh_create_refitted(mesh, vertices, NULL, &made), IST_INVALID_ARGUMENT,
                "has 160 vertices, and cannot be refitted to 159");
    vertices.stride = (ptrdiff_t)1 << 60;
    CHECK_FAILS(ist_mesh_create(vertices, none, NULL, &made), IST_INVALID_ARGUMENT, "pass the end of memory");
    vertices = (ist_triples){vertices.data, IST_FLOAT64, 2, (ptrdiff_t)1 << 46};
    if (is_emu)
        CHECK_FAILS(ist_mesh_create(vertices, none, NULL, &made), IST_INVALID_ARGUMENT,
                    "only a part of its 2 rows");
    forget_copies();
    ist_mesh_release(mesh);
}

/* On emu the copy to the vertices runs only if the stream is followed. */
static void the_copy_follows_the_stream(void) {
    static double zeros[VERTICES][3];
    ist_stream *stream = NULL;
    CHECK_OK(ist_stream_create(device, &stream));
    for (ist_memory_kind kind = IST_MEMORY_DEVICE; kind <= IST_MEMORY_MANAGED; kind++) {
        if (!has_kind(device, kind))
            continue;
        ist_triples late = vertices_in((ist_space){device, kind}, zeros),
                    source = vertices_in(own_memory(), points);
        CHECK_OK(ist_stream_wait(ist_stream_default(device)));
        CHECK_OK(ist_copy(source.data, sizeof points, stream, (void *)late.data));
        ist_mesh *mesh = NULL;
        CHECK_OK(ist_mesh_create(late, (ist_triples){corners, IST_UINT32, TRIANGLES},
                                 &(ist_mesh_options){.stream = stream}, &mesh));
        CHECK_OK(count_here(mesh));
        ist_mesh_release(mesh);
        forget_copies();
    }
    ist_stream_release(stream);
}

static void ask_in_every_mode(ist_mesh *mesh, const void *segments, void *answers) {
    ist_triples starts = half_of(segments, IST_FLOAT32, SEGMENTS, 0),
                ends = half_of(segments, IST_FLOAT32, SEGMENTS, 1);
    for (ist_intersect_mode mode = IST_INTERSECT_FIRST; mode < IST_INTERSECT_ALL; mode++)
        CHECK_OK(ist_mesh_intersect(mesh, starts, ends, &(ist_intersect_options){mode},
                                    &(ist_intersect_outputs){.hit = {answers}}, NULL));
    ist_jagged *rows = NULL;
    ist_ref ref;
    CHECK_OK(ist_mesh_intersect_all(mesh, starts, ends, NULL, NULL, NULL, &rows, NULL));
    ist_jagged_release(rows);
    CHECK_OK(ist_mesh_ref(mesh, device, &ref));
}

/* Only verdicts and headers come down, which is less than any one of the arrays. */
static void a_held_mesh_stays_off_the_host_until_it_is_fetched(void) {
    static const char *const names[] = {"one", "two"};
    static const uint32_t labels[PADDED_TRIANGLES];
    void *rows = create_segments(IST_FLOAT32, 1, SEGMENTS);
    void *segments = copy_to(own_memory(), rows, SEGMENTS * sizeof(float[6]));
    void *answers = copy_to(own_memory(), rows, SEGMENTS);
    free(rows);
    ist_triples vertices = vertices_in(own_memory(), points);
    ist_triples triangles = {copy_to(own_memory(), corners, sizeof corners), IST_UINT32, PADDED_TRIANGLES};
    ist_surfaces surfaces = {names, 2, (uint32_t *)copy_to(own_memory(), labels, sizeof labels)};
    ist_device_counters before = counters();
    ist_mesh *mesh = NULL, *moved = NULL;
    CHECK_OK(ist_mesh_create(vertices, triangles, &(ist_mesh_options){.surfaces = &surfaces}, &mesh));
    ask_in_every_mode(mesh, segments, answers);
    CHECK_OK(ist_mesh_create_refitted(mesh, vertices, NULL, &moved));
    ask_in_every_mode(moved, segments, answers);
    CHECK(ist_mesh_vertex_count(moved) == VERTICES && ist_mesh_triangle_count(moved) == PADDED_TRIANGLES);
    CHECK(ist_mesh_surface_count(moved) == 2 && strcmp(ist_mesh_surface_name(moved, 1), "two") == 0);
    CHECK(!ist_mesh_surface_name(moved, 2));
    CHECK(counters().downloaded_bytes - before.downloaded_bytes < sizeof points / 2);
    CHECK(counters().uploaded_bytes - before.uploaded_bytes < sizeof points / 2);

    before = counters();
    CHECK_OK(ist_mesh_fetch(mesh));
    CHECK_OK(count_and_check(mesh, SEGMENTS, (ist_intersect_options){.device = ist_device_cpu()}));
    CHECK(ist_mesh_triangles(moved).data == ist_mesh_triangles(mesh).data);
    CHECK_EQUAL(counters().downloaded_bytes - before.downloaded_bytes,
                2 * sizeof points + sizeof corners + sizeof labels);
    ist_mesh_release(mesh);
    ist_mesh_release(moved);
    forget_copies();
}

static void the_holder_answers_by_default(void) {
    ist_mesh *mesh = create_in(own_memory(), points, TRIANGLES, IST_TREE_BUILDER_AUTO), *moved = NULL;
    ist_triples one = {points, IST_FLOAT64, 1};
    ist_intersect_summary summary;
    ist_location location;
    CHECK_OK(ist_mesh_intersect(mesh, one, one, NULL, &(ist_intersect_outputs){0}, &summary));
    CHECK_OK(ist_mesh_location(mesh, &location));
    CHECK(summary.device == device && location.device == device);
    CHECK_OK(ist_mesh_prefer(mesh, "cpu"));
    CHECK_OK(ist_mesh_create_refitted(mesh, vertices_in(own_memory(), points), NULL, &moved));
    CHECK_OK(ist_mesh_intersect(moved, one, one, NULL, &(ist_intersect_outputs){0}, &summary));
    CHECK(summary.device == ist_device_cpu());
    ist_mesh_release(mesh);
    ist_mesh_release(moved);
    forget_copies();
}

/* The builder */

static void auto_goes_by_the_job_and_a_choice_overrides_it(void) {
    const ist_tree_builder any = IST_TREE_BUILDER_AUTO, sah = IST_TREE_BUILDER_SAH,
                           radix = IST_TREE_BUILDER_RADIX;
    const ist_tree_builder quickest = is_cpu ? sah : radix;
    const struct {
        ist_tree_builder given, chosen;
        uint64_t triangles, queries;
        bool is_held, has_host_tree;
    } cases[] = {{any, quickest, PADDED_TRIANGLES, 1000},
                 {any, sah, PADDED_TRIANGLES, 1000, .has_host_tree = true},
                 {any, sah, PADDED_TRIANGLES, (uint64_t)1 << 40},
                 {any, sah, PADDED_TRIANGLES, 0},
                 {any, sah, TRIANGLES, 1},
                 {any, quickest, TRIANGLES, 0, .is_held = true},
                 {any, quickest, 0, 0, .is_held = true},
                 {sah, sah, PADDED_TRIANGLES, 1, .is_held = true},
                 {radix, radix, TRIANGLES, 0, .has_host_tree = true}};
    for (size_t k = 0; k < ISTI_LENGTH(cases); k++) {
        ist_mesh *mesh = create_in(cases[k].is_held ? own_memory() : host_memory(), points,
                                   cases[k].triangles, cases[k].given);
        if (cases[k].has_host_tree)
            CHECK_OK(ist_mesh_prepare(mesh, ist_device_cpu(), NULL));
        CHECK_OK(ist_mesh_prepare(mesh, device,
                                  &(ist_mesh_prepare_options){.expected_queries = cases[k].queries}));
        if (cases[k].triangles)
            CHECK_OK(count_here(mesh));
        ist_mesh_tree_info info = tree_of(mesh, device);
        CHECK(info.builder == cases[k].chosen && !info.is_refitted);
        ist_mesh_release(mesh);
    }
    ist_mesh *mesh = create_in(host_memory(), points, PADDED_TRIANGLES, any);
    CHECK_OK(count_here(mesh));
    CHECK_EQUAL(tree_of(mesh, device).builder, quickest);
    ist_mesh_release(mesh);
}

static ist_mesh *cancelled_mesh;

static ist_status prepare_cancelled_mesh(canceller *c) {
    return ist_mesh_prepare(cancelled_mesh, device, &(ist_mesh_prepare_options){cancel_on_cue, c});
}

static void builds_and_refits_can_be_cancelled(void) {
    for (ist_tree_builder builder = IST_TREE_BUILDER_SAH; builder <= IST_TREE_BUILDER_RADIX; builder++) {
        ist_mesh *mesh = cancelled_mesh = create_in(own_memory(), points, TRIANGLES, builder);
        CHECK_EQUAL(cancel_at_each_call(prepare_cancelled_mesh), TRIANGLES);
        CHECK_OK(ist_mesh_create_refitted(mesh, ist_mesh_vertices(mesh), NULL, &cancelled_mesh));
        CHECK_EQUAL(cancel_at_each_call(prepare_cancelled_mesh), TRIANGLES);
        CHECK_OK(count_here(cancelled_mesh));
        ist_mesh_release(cancelled_mesh);
        ist_mesh_release(mesh);
    }
}

/* Refits */

static void replace(ist_mesh **mesh, ist_space space, double (*given)[3], bool rebuilds) {
    ist_mesh *next = NULL;
    CHECK_OK(ist_mesh_create_refitted(*mesh, vertices_in(space, given),
                                      &(ist_mesh_refit_options){.rebuilds = rebuilds}, &next));
    forget_copies();
    ist_mesh_release(*mesh);
    *mesh = next;
}

/* Some steps are never queried, and must pass the links on. */
static void a_series_of_refits_is_exact_and_holds_constant_memory(void) {
    double scattered[VERTICES][3];
    for (int k = 0; k < 4; k++) {
        const ist_tree_builder builder = k % 2 ? IST_TREE_BUILDER_SAH : IST_TREE_BUILDER_RADIX;
        const ist_space space = k / 2 ? own_memory() : host_memory();
        uint64_t before = live_bytes(), steady = 0;
        scatter(scattered);
        ist_mesh *mesh = create_in(space, scattered, TRIANGLES, builder);
        CHECK_OK(ist_mesh_prepare(mesh, device, NULL));
        for (int step = 0; step < 6; step++) {
            scatter(scattered);
            replace(&mesh, space, scattered, false);
            if (step % 2)
                CHECK_OK(ist_mesh_prepare(mesh, device, NULL));
            replace(&mesh, space, points, false);
            CHECK_OK(count_here(mesh));
            steady = step ? steady : live_bytes();
            CHECK_EQUAL(live_bytes(), steady);
        }
        ist_mesh_tree_info refitted = tree_of(mesh, device);
        replace(&mesh, space, points, true);
        ist_mesh_tree_info rebuilt = tree_of(mesh, device);
        CHECK(refitted.builder == builder && rebuilt.builder == builder);
        CHECK(refitted.is_refitted && !rebuilt.is_refitted && rebuilt.sah_cost < refitted.sah_cost);
        ist_mesh_release(mesh);
        CHECK_EQUAL(live_bytes(), before);
    }
}

/* A tetrahedron of loose triangles is closed only while their corners coincide. */
static void closedness_is_not_inherited(void) {
    float loose[12][3] = {{0, 0, 0}, {0, 1, 0}, {1, 0, 0}, {0, 0, 0}, {1, 0, 0}, {0, 0, 1},
                          {0, 0, 0}, {0, 0, 1}, {0, 1, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const uint8_t indices[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    const float middle[3] = {0.25f, 0.25f, 0.25f};
    uint8_t contains = 0;
    ist_triples point = {middle, IST_FLOAT32, 1};
    ist_intersect_options options = {.device = device};
    ist_locate_outputs outputs = {.contains = {&contains}};
    ist_mesh *closed = NULL, *torn = NULL;
    CHECK_OK(ist_mesh_create((ist_triples){copy_to(own_memory(), loose, sizeof loose), IST_FLOAT32, 12},
                             (ist_triples){indices, IST_UINT8, 4}, NULL, &closed));
    CHECK_OK(ist_mesh_locate(closed, point, &options, &outputs, NULL));
    CHECK(contains);
    loose[11][2] = 2;
    CHECK_OK(ist_mesh_create_refitted(
        closed, (ist_triples){copy_to(own_memory(), loose, sizeof loose), IST_FLOAT32, 12}, NULL, &torn));
    CHECK_FAILS(ist_mesh_locate(torn, point, &options, &outputs, NULL), IST_BAD_DATA, "not closed");
    ist_mesh_release(closed);
    ist_mesh_release(torn);
    forget_copies();
}

static void use_in_a_way_of_its_own(void *mesh, uint32_t worker) {
    ist_mesh *moved = NULL;
    ist_mesh_info info;
    if (worker % 2)
        CHECK_OK(count_and_check(mesh, SEGMENTS,
                                 (ist_intersect_options){.device = worker == 1 ? device : ist_device_cpu()}));
    else
        CHECK_OK(ist_mesh_describe(mesh, &info));
    CHECK_OK(ist_mesh_create_refitted(mesh, (ist_triples){points, IST_FLOAT64, VERTICES}, NULL, &moved));
    CHECK_OK(count_here(moved));
    ist_mesh_release(moved);
}

static void threads_may_race_to_fetch_build_and_refit(void) {
    for (int trial = 0; trial < 4; trial++) {
        ist_mesh *mesh = create_in(own_memory(), points, TRIANGLES, IST_TREE_BUILDER_AUTO);
        isti_run_workers(4, use_in_a_way_of_its_own, mesh);
        ist_mesh_release(mesh);
    }
}

/* Failures, on emu */

/* A pool would hide most allocations, and try again after a failure. */
static void move_to_an_emu_with_no_pool(void) {
    CHECK(setenv("ISTHMUS_RESOURCE", "stats(device)", 1) == 0);
    CHECK_OK(ist_device_get("emu:2", &device));
}

static void the_host_builds_if_the_device_lacks_room_unless_radix_was_asked_for(void) {
    for (int is_asked = 0; is_asked < 2; is_asked++) {
        ist_mesh *mesh = create_in(host_memory(), points, PADDED_TRIANGLES,
                                   is_asked ? IST_TREE_BUILDER_RADIX : IST_TREE_BUILDER_AUTO);
        CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_allocation = 1}));
        ist_status status =
            ist_mesh_prepare(mesh, device, &(ist_mesh_prepare_options){.expected_queries = 1});
        if (is_asked)
            CHECK_FAILS(status, IST_OUT_OF_MEMORY, "placing a mesh of 2000 triangles on emu:2");
        else
            CHECK(status == IST_OK && tree_of(mesh, device).builder == IST_TREE_BUILDER_SAH);
        CHECK_OK(ist_emu_configure(device, NULL));
        CHECK_OK(count_here(mesh));
        ist_mesh_release(mesh);
    }
}

static ist_status create_refit_and_fetch(ist_triples vertices, ist_triples triangles) {
    ist_mesh *mesh = NULL, *moved = NULL;
    IST_TRY(ist_mesh_create(vertices, triangles, NULL, &mesh));
    ist_status status = ist_mesh_prepare(mesh, device, NULL);
    if (status == IST_OK)
        status = ist_mesh_create_refitted(mesh, vertices, NULL, &moved);
    if (status == IST_OK)
        status = ist_mesh_prepare(moved, device, NULL);
    if (status == IST_OK && (status = ist_mesh_fetch(moved)) != IST_OK) {
        CHECK(strstr(ist_last_error(), "fetching a mesh of 80 triangles to the host"));
        CHECK(ist_mesh_vertices(moved).data);
    }
    ist_mesh_release(mesh);
    ist_mesh_release(moved);
    return status;
}

static void no_failed_copy_or_allocation_leaks(void) {
    ist_triples vertices = vertices_in(own_memory(), points);
    ist_triples triangles = {copy_to(own_memory(), corners, sizeof corners), IST_UINT32, TRIANGLES};
    uint64_t before = live_bytes(), nth = 0;
    for (ist_status status = IST_DEVICE_ERROR; status != IST_OK;) {
        CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_copy = ++nth}));
        status = create_refit_and_fetch(vertices, triangles);
        CHECK(status == IST_OK || status == IST_DEVICE_ERROR);
        CHECK_EQUAL(live_bytes(), before);
    }
    CHECK(nth > 6);
    ist_emu_counters start, end;
    CHECK_OK(ist_emu_configure(device, NULL));
    CHECK_OK(ist_emu_read_counters(device, &start));
    CHECK_OK(create_refit_and_fetch(vertices, triangles));
    CHECK_OK(ist_emu_read_counters(device, &end));
    for (nth = 1; nth <= end.allocations - start.allocations; nth++) {
        CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_allocation = nth}));
        /* The two copies and the verdict have no fallback, and the trees have the host. */
        ist_status status = create_refit_and_fetch(vertices, triangles);
        CHECK(status == IST_OUT_OF_MEMORY || (status == IST_OK && nth > 3));
        CHECK_EQUAL(live_bytes(), before);
    }
    CHECK_OK(ist_emu_configure(device, NULL));
    forget_copies();
}

int main(int count, char **words) {
    CHECK(count == 2);
    CHECK_OK(ist_device_get(words[1], &device));
    is_cpu = device == ist_device_cpu();
    is_emu = is_of_backend(device, "emu");
    ist_mesh *sheets = create_sheets(1);
    memcpy(points, ist_mesh_vertices(sheets).data, sizeof points);
    memcpy(corners, ist_mesh_triangles(sheets).data, TRIANGLES * sizeof *corners);
    ist_mesh_release(sheets);
    RUN(arrays_may_have_any_place_type_and_stride);
    RUN(the_first_fault_is_named_wherever_it_lies);
    RUN(wrong_calls_are_refused);
    RUN(the_copy_follows_the_stream);
    RUN_IF(!is_cpu, a_held_mesh_stays_off_the_host_until_it_is_fetched);
    RUN_IF(!is_cpu, the_holder_answers_by_default);
    RUN(auto_goes_by_the_job_and_a_choice_overrides_it);
    RUN(builds_and_refits_can_be_cancelled);
    RUN(a_series_of_refits_is_exact_and_holds_constant_memory);
    RUN(closedness_is_not_inherited);
    RUN(threads_may_race_to_fetch_build_and_refit);
    if (is_emu)
        move_to_an_emu_with_no_pool();
    RUN_IF(is_emu, the_host_builds_if_the_device_lacks_room_unless_radix_was_asked_for);
    RUN_IF(is_emu, no_failed_copy_or_allocation_leaks);
    return 0;
}
