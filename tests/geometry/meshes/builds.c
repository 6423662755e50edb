/* Who builds the tree, and how it is refitted. */
#include "rig.h"

#include "base/threads.h"
#include "cancelling.h"

void auto_goes_by_the_job_and_a_choice_overrides_it(void) {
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

void builds_and_refits_can_be_cancelled(void) {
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

static void replace(ist_mesh **mesh, ist_space space, double (*given)[3], bool rebuilds) {
    ist_mesh *next = NULL;
    CHECK_OK(ist_mesh_create_refitted(*mesh, vertices_in(space, given),
                                      &(ist_mesh_refit_options){.rebuilds = rebuilds}, &next));
    forget_copies();
    ist_mesh_release(*mesh);
    *mesh = next;
}

/* Some steps are never queried, and must pass the links on. */
void a_series_of_refits_is_exact_and_holds_constant_memory(void) {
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
void closedness_is_not_inherited(void) {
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

void threads_may_race_to_fetch_build_and_refit(void) {
    for (int trial = 0; trial < 4; trial++) {
        ist_mesh *mesh = create_in(own_memory(), points, TRIANGLES, IST_TREE_BUILDER_AUTO);
        isti_run_workers(4, use_in_a_way_of_its_own, mesh);
        ist_mesh_release(mesh);
    }
}
