/* Wrong calls, and a device that is small or fails. */
#include "check.h"
#include "scene.h"

#include <isthmus/isthmus.h>

#include <math.h>

static ist_device *emu;

static ist_emu_counters counters(void) {
    ist_emu_counters now;
    CHECK_OK(ist_emu_read_counters(emu, &now));
    return now;
}

static void empty_the_pools(void) {
    for (int kind = IST_MEMORY_DEVICE; kind <= IST_MEMORY_PINNED; kind++) {
        ist_resource *pool = NULL;
        CHECK_OK(ist_resource_default((ist_space){emu, (ist_memory_kind)kind}, &pool));
        CHECK_OK(ist_resource_trim(pool, 0));
        ist_resource_release(pool);
    }
}

static void a_bad_mesh_is_refused_with_the_place(void) {
    double vertices[3][3] = {{0}, {1}, {0, 1}};
    int64_t triangle[3] = {0, 1, 3};
    ist_triples points = {vertices, IST_FLOAT64, 3};
    ist_triples indices = {triangle, IST_INT64, 1};
    ist_mesh *mesh = NULL;
    CHECK_FAILS(ist_mesh_create(points, indices, NULL, &mesh), IST_BAD_DATA, "triangle 0 uses vertex 3");
    triangle[2] = -1;
    CHECK_FAILS(ist_mesh_create(points, indices, NULL, &mesh), IST_BAD_DATA, "uses vertex -1");
    CHECK_FAILS(ist_mesh_create(points, points, NULL, &mesh), IST_INVALID_ARGUMENT, "an integer type");
    vertices[1][2] = NAN;
    CHECK_FAILS(ist_mesh_create(points, indices, NULL, &mesh), IST_BAD_DATA, "vertex 1 is not finite: its z");
    indices.count = IST_MESH_MAX_TRIANGLES + (uint64_t)1;
    CHECK_FAILS(ist_mesh_create(points, indices, NULL, &mesh), IST_OVER_LIMIT, "limit of 2000000000");
}

static void threads_that_share_a_copy_name_the_first_bad_vertex(void) {
    enum {
        COUNT = 200000
    }; /* their copy has a huge page */
    static float vertices[COUNT][3];
    for (int i = 0; i < COUNT; i++)
        vertices[i][1] = (float)i;
    ist_triples points = {vertices, IST_FLOAT32, COUNT}, none = {0};
    ist_mesh_options options = {.threads = 4};
    ist_mesh *mesh = NULL;
    CHECK_OK(ist_mesh_create(points, none, &options, &mesh));
    const double *copy = ist_mesh_vertices(mesh).data;
    for (int i = 0; i < 3 * COUNT; i++)
        CHECK(copy[i] == vertices[i / 3][i % 3]);
    ist_mesh_release(mesh);
    for (int i = 98000; i < COUNT; i++)
        vertices[i][2] = NAN;
    CHECK_FAILS(ist_mesh_create(points, none, &options, &mesh), IST_BAD_DATA, "vertex 98000 is not");
}

static void bad_surfaces_are_refused_with_the_cause(void) {
    const double corners[9] = {0};
    const uint32_t indices[3] = {0, 1, 2}, third = 2;
    const char *names[] = {"top", "base", NULL};
    const ist_surfaces bad[] = {
        {names, 0}, {names, 2}, {names, 2, &third}, {names, 3, &third}, {names, IST_MESH_MAX_SURFACES + 1}};
    const ist_status statuses[] = {IST_INVALID_ARGUMENT, IST_INVALID_ARGUMENT, IST_BAD_DATA,
                                   IST_INVALID_ARGUMENT, IST_OVER_LIMIT};
    const char *causes[] = {"at least one", "of_triangle is null", "triangle 0 is of surface 2",
                            "name of surface 2", "limit"};
    ist_mesh *mesh = NULL;
    for (size_t k = 0; k < sizeof bad / sizeof *bad; k++)
        CHECK_FAILS(ist_mesh_create((ist_triples){corners, IST_FLOAT64, 3},
                                    (ist_triples){indices, IST_UINT32, 1},
                                    &(ist_mesh_options){.surfaces = &bad[k]}, &mesh),
                    statuses[k], causes[k]);
}

static void a_bad_query_is_refused_with_the_cause(void) {
    ist_mesh *mesh = create_sheets(1);
    double row[8] = {0};
    ist_intersect_options options = {.device = emu};
    ist_intersect_outputs none = {0};
    ist_triples one = {row, IST_FLOAT64, 1};
    CHECK_FAILS(ist_mesh_intersect(mesh, one, (ist_triples){row, IST_FLOAT64, 2}, &options, &none, NULL),
                IST_INVALID_ARGUMENT, "1 starts, but 2 ends");
    CHECK_FAILS(ist_mesh_intersect(mesh, one, (ist_triples){row, IST_INT64, 1}, &options, &none, NULL),
                IST_INVALID_ARGUMENT, "ends: the type is int64");
    CHECK_FAILS(ist_mesh_intersect(mesh, (ist_triples){NULL, IST_FLOAT64, 1}, one, &options, &none, NULL),
                IST_INVALID_ARGUMENT, "starts: the data");
    CHECK_FAILS(ist_mesh_intersect(mesh, one, one, &options, NULL, NULL), IST_INVALID_ARGUMENT,
                "'outputs' is null");
    CHECK_FAILS(query_rows(mesh, row, IST_FLOAT64, 1, options, (ist_intersect_outputs){.count = {&row[7]}}),
                IST_INVALID_ARGUMENT, "'count' belongs to the mode count, but the mode is first");
    CHECK_FAILS(
        query_rows(mesh, row, IST_FLOAT64, 1, options, (ist_intersect_outputs){.t = {(char *)row + 4}}),
        IST_INVALID_ARGUMENT, "multiples of 8");
    CHECK_FAILS(query_rows(mesh, row, IST_FLOAT64, 1, (ist_intersect_options){(ist_intersect_mode)4}, none),
                IST_INVALID_ARGUMENT, "4 is not a mode");
    CHECK_FAILS(query_rows(mesh, row, IST_FLOAT64, 1, (ist_intersect_options){IST_INTERSECT_ALL}, none),
                IST_INVALID_ARGUMENT, "call ist_mesh_intersect_all");
    options.reserved[8] = 1;
    CHECK_FAILS(query_rows(mesh, row, IST_FLOAT64, 1, options, none), IST_INVALID_ARGUMENT, "reserved");
    ist_mesh_release(mesh);
}

static void data_on_a_device_chooses_it_and_only_the_mesh_travels_once(void) {
    enum {
        COUNT = 100,
        BYTES = 24 * COUNT
    };
    ist_mesh *mesh = create_sheets(1);
    ist_resource *pool = NULL;
    void *rows = create_segments(IST_FLOAT32, 1, COUNT);
    void *there = NULL;
    CHECK_OK(ist_resource_default((ist_space){emu, IST_MEMORY_DEVICE}, &pool));
    CHECK_OK(ist_allocate(pool, BYTES + COUNT, 0, NULL, &there));
    CHECK_OK(ist_copy(rows, BYTES, NULL, there));
    ist_emu_counters before = counters();
    for (int repeat = 0; repeat < 3; repeat++)
        CHECK_OK(query_rows(mesh, there, IST_FLOAT32, COUNT, (ist_intersect_options){0},
                            (ist_intersect_outputs){.hit = {(char *)there + BYTES}}));
    CHECK(counters().launches > before.launches);
    CHECK_EQUAL(counters().uploads, before.uploads + 1);
    CHECK_EQUAL(counters().downloads, before.downloads);
    ist_deallocate(pool, there, BYTES + COUNT, NULL);
    ist_resource_release(pool);
    ist_mesh_release(mesh);
    free(rows);
}

static void segments_larger_than_the_device_stream_through(void) {
    enum {
        CAPACITY = 1 << 20,
        COUNT = 4 * CAPACITY / 24
    };
    empty_the_pools();
    CHECK_OK(ist_emu_configure(emu, &(ist_emu_options){.capacity_bytes = CAPACITY}));
    ist_mesh *mesh = create_sheets(1);
    CHECK_OK(count_and_check(mesh, COUNT, (ist_intersect_options){.device = emu}));
    ist_mesh_release(mesh);
    CHECK_OK(ist_emu_configure(emu, NULL));
}

static void a_mesh_larger_than_the_device_is_refused(void) {
    empty_the_pools();
    CHECK_OK(ist_emu_configure(emu, &(ist_emu_options){.capacity_bytes = 1024}));
    ist_mesh *mesh = create_sheets(1);
    CHECK_FAILS(ist_mesh_prepare(mesh, emu, NULL), IST_OUT_OF_MEMORY, "a mesh of 80 triangles on emu:0");
    CHECK_OK(ist_emu_configure(emu, NULL));
    CHECK_OK(ist_mesh_prepare(mesh, emu, NULL));
    ist_mesh_release(mesh);
}

/* Each run ends in the right answers or an error, and the same mesh then works. */
static int count_failures(bool fails_copy) {
    int failures = 0;
    for (uint64_t nth = 1; nth <= 12; nth++) {
        ist_mesh *mesh = create_sheets(1);
        ist_intersect_options options = {.device = emu};
        CHECK_OK(ist_emu_configure(emu, &(ist_emu_options){.seed = nth,
                                                           .fail_allocation = fails_copy ? 0 : nth,
                                                           .fail_copy = fails_copy ? nth : 0}));
        failures += count_and_check(mesh, 500, options) != IST_OK;
        CHECK_OK(ist_emu_configure(emu, NULL));
        CHECK_OK(count_and_check(mesh, 500, options));
        ist_mesh_release(mesh);
        empty_the_pools();
        CHECK_EQUAL(counters().held_bytes, 0);
    }
    return failures;
}

static void a_failing_allocation_or_copy_leaks_nothing(void) {
    empty_the_pools();
    CHECK(count_failures(false) < 12);
    CHECK(count_failures(true) >= 3);
}

static void rows_leak_nothing_whichever_allocation_or_copy_fails(void) {
    void *segments = create_segments(IST_FLOAT32, 1, 200);
    ist_triples starts = half_of(segments, IST_FLOAT32, 200, 0),
                ends = half_of(segments, IST_FLOAT32, 200, 1);
    ist_resource *host = NULL;
    CHECK_OK(ist_resource_parse("host", &host));
    int failures = 0;
    for (uint64_t nth = 2; nth < 28; nth++) {
        ist_mesh *mesh = create_boxes();
        ist_jagged *rows = NULL;
        CHECK_OK(ist_emu_configure(emu, &(ist_emu_options){.seed = nth,
                                                           .fail_allocation = nth % 2 ? nth / 2 : 0,
                                                           .fail_copy = nth % 2 ? 0 : nth / 2}));
        ist_status status = ist_mesh_intervals(mesh, starts, ends, host,
                                               &(ist_intersect_options){.device = emu}, &rows, NULL);
        failures += status != IST_OK;
        CHECK((status == IST_OK) == (rows != NULL));
        ist_jagged_release(rows);
        CHECK_OK(ist_emu_configure(emu, NULL));
        ist_mesh_release(mesh);
        empty_the_pools();
        CHECK_EQUAL(counters().held_bytes, 0);
    }
    CHECK(failures >= 4 && failures < 26);
    ist_resource_release(host);
    free(segments);
}

IST_RECORD(tally, (int64_t, count));

static void a_preference_gives_way_to_the_cpu(void) {
    ist_mesh *mesh = create_sheets(1);
    ist_location location;
    empty_the_pools();
    CHECK_OK(ist_emu_configure(emu, &(ist_emu_options){.capacity_bytes = 1}));
    CHECK_OK(ist_mesh_prefer(mesh, "emu"));
    CHECK_OK(ist_mesh_location(mesh, &location));
    CHECK(!location.is_preferred && strstr(location.text, "host (placing a mesh of 80 triangles on emu:0"));
    CHECK_OK(count_and_check(mesh, 100, (ist_intersect_options){0}));
    CHECK_OK(ist_mesh_prefer(mesh, "cuda:99"));
    CHECK_OK(ist_mesh_location(mesh, &location));
    CHECK(location.device == ist_device_cpu() && strstr(location.text, "cuda:99 is unavailable"));
    CHECK_OK(ist_emu_configure(emu, NULL));

    ist_resource *small = NULL;
    ist_array *results = NULL;
    ist_intersect_summary summary;
    float *rows = create_segments(IST_FLOAT32, 1, 100);
    tally last;
    CHECK_OK(ist_mesh_prefer(mesh, "emu"));
    CHECK_OK(ist_resource_parse("limit(emu, max=256)", &small));
    CHECK_OK(ist_array_create(IST_TYPE(tally), 100, &(ist_array_options){.device_resource = small}, NULL,
                              &results));
    CHECK_OK(ist_mesh_intersect_parts(mesh, ist_strided_part(IST_TYPED(float, rows), 100, 3, 24),
                                      ist_strided_part(IST_TYPED(float, rows + 3), 100, 3, 24),
                                      &(ist_intersect_options){IST_INTERSECT_COUNT}, results, &summary));
    CHECK_OK(ist_array_read(results, 97, 1, NULL, IST_TYPED(tally, &last)));
    CHECK(summary.device == ist_device_cpu() && last.count == expected_count(97) && last.count > 0);
    ist_array_release(results);
    ist_resource_release(small);
    ist_mesh_release(mesh);
    free(rows);
}

int main(void) {
    CHECK_OK(ist_device_get("emu", &emu));
    RUN(a_bad_mesh_is_refused_with_the_place);
    RUN(threads_that_share_a_copy_name_the_first_bad_vertex);
    RUN(bad_surfaces_are_refused_with_the_cause);
    RUN(a_bad_query_is_refused_with_the_cause);
    RUN(data_on_a_device_chooses_it_and_only_the_mesh_travels_once);
    RUN(segments_larger_than_the_device_stream_through);
    RUN(a_mesh_larger_than_the_device_is_refused);
    RUN(a_failing_allocation_or_copy_leaks_nothing);
    RUN(rows_leak_nothing_whichever_allocation_or_copy_fails);
    RUN(a_preference_gives_way_to_the_cpu);
    return 0;
}
