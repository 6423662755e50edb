/* A mesh takes its arrays from any memory. */
#include "rig.h"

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

void arrays_may_have_any_place_type_and_stride(void) {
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

void the_first_fault_is_named_wherever_it_lies(void) {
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

void wrong_calls_are_refused(void) {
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
void the_copy_follows_the_stream(void) {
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
void a_held_mesh_stays_off_the_host_until_it_is_fetched(void) {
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

void the_holder_answers_by_default(void) {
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
