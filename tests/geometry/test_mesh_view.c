/* Queries from inside a kernel give the batch calls' bits, or say that they are undecided. */
#include "base/random.h"
#include "kernel/compile_rig.h"
#include "mesh_view_kernels.h"

#include <isthmus/geometry.h>
#include <isthmus/isthmus.h>

#include <math.h>

enum {
    TRIANGLES = 40,
    COUNT = 600
};

IST_DECLARE_PROGRAM(mesh_view_kernels);

static ist_device *device;
static ist_module *module;
static uint64_t seed = 1;
static question questions[COUNT];

/* With few steps, points coincide and lie in each other's planes. */
static void scatter(double *numbers, size_t count, uint64_t steps, double scale) {
    for (size_t k = 0; k < count; k++)
        numbers[k] = ((double)(isti_random(&seed) % (steps + 1)) / (double)steps * 4 - 2) * scale;
}

static ist_mesh *create_scene(uint64_t steps, double scale) {
    static const char *const names[] = {"even", "odd"};
    double vertices[9 * TRIANGLES];
    uint32_t corners[3 * TRIANGLES], surfaces[TRIANGLES];
    scatter(vertices, 9 * TRIANGLES, steps, scale);
    for (uint32_t k = 0; k < 3 * TRIANGLES; k++) {
        corners[k] = k;
        surfaces[k / 3] = k / 3 % 2;
    }
    for (size_t i = 0; i < COUNT; i++) {
        scatter(questions[i].start, 3, steps, scale);
        scatter(questions[i].end, 3, steps, scale);
    }
    questions[7].end[1] = NAN;
    ist_mesh *mesh = NULL;
    CHECK_OK(ist_mesh_create((ist_triples){vertices, IST_FLOAT64, 3 * TRIANGLES},
                             (ist_triples){corners, IST_UINT32, TRIANGLES},
                             &(ist_mesh_options){.surfaces = &(ist_surfaces){names, 2, surfaces}}, &mesh));
    return mesh;
}

static ist_vector *upload(const ist_type *item, const void *items) {
    ist_vector *vector = NULL;
    CHECK_OK(ist_vector_upload(device, item, items, COUNT, NULL, &vector));
    return vector;
}

static ist_kernel *kernel_named(const char *name) {
    ist_kernel *kernel = NULL;
    CHECK_OK(ist_module_find(module, name, &kernel));
    return kernel;
}

static bool have_same_bits(const void *one, const void *two, size_t bytes) {
    return memcmp(one, two, bytes) == 0;
}

/* The mesh is released while the launch is still queued. */
static void ask_and_release(ist_mesh *mesh, const ist_intersect_options *options, reply *replies) {
    ist_vector *asked = upload(IST_TYPED(question, questions)), *said = upload(IST_TYPED(reply, replies));
    ask_arguments arguments = {.questions = ist_vector_ref(asked),
                               .replies = ist_vector_ref(said),
                               .are_rays = options->are_rays,
                               .has_open_ends = options->has_open_ends};
    CHECK_OK(ist_mesh_ref(mesh, device, &arguments.mesh));
    CHECK_OK(ist_launch(kernel_named("ask"), COUNT, IST_TYPED(ask_arguments, &arguments), NULL, NULL));
    ist_mesh_release(mesh);
    CHECK_OK(ist_vector_read(said, 0, COUNT, NULL, IST_TYPED(reply, replies)));
    ist_vector_release(asked);
    ist_vector_release(said);
}

/* Returns how many first hits were undecided. */
static int compare_with_batch(uint64_t steps, double scale, ist_intersect_options options) {
    static reply replies[COUNT], expected[COUNT];
    ist_mesh *mesh = create_scene(steps, scale);
    position *first = &expected->first;
    const ptrdiff_t stride = sizeof *expected;
    ist_intersect_outputs outputs = {.triangle = {&first->triangle, stride},
                                     .t = {&first->t, stride},
                                     .distance = {&first->distance, stride},
                                     .point = {first->point, stride},
                                     .u = {&first->u, stride},
                                     .v = {&first->v, stride},
                                     .normal = {expected->normal, stride},
                                     .surface = {&first->surface, stride}};
    options.device = ist_device_cpu();
    CHECK_OK(ist_mesh_intersect(mesh, (ist_triples){questions->start, IST_FLOAT64, COUNT, sizeof *questions},
                                (ist_triples){questions->end, IST_FLOAT64, COUNT, sizeof *questions},
                                &options, &outputs, NULL));
    ask_and_release(mesh, &options, replies);
    int undecided = 0;
    for (const reply *said = replies, *truth = expected; said < replies + COUNT; said++, truth++) {
        int32_t verdict = truth->first.triangle >= 0 ? IST_HIT : IST_MISS;
        CHECK(said->any_verdict == verdict ||
              (said->any_verdict == IST_UNDECIDED && said->first_verdict == IST_UNDECIDED));
        CHECK(said->first_verdict == verdict || said->first_verdict == IST_UNDECIDED);
        undecided += said->first_verdict == IST_UNDECIDED;
        if (said->first_verdict != IST_HIT)
            continue;
        CHECK(have_same_bits(&said->first, &truth->first, sizeof truth->first));
        CHECK(said->has_normal && have_same_bits(said->normal, truth->normal, sizeof truth->normal));
        CHECK(said->next_triangle != said->first.triangle);
    }
    return undecided;
}

static void usual_segments_and_rays_are_all_decided(void) {
    for (int kind = 0; kind < 4; kind++) {
        ist_intersect_options options = {.has_open_ends = kind & 1, .are_rays = kind & 2};
        CHECK_EQUAL(compare_with_batch(1 << 20, 1, options), 0);
        CHECK_EQUAL(compare_with_batch(1000003, 1e7, options), 0);
    }
}

static void coincidences_and_extremes_are_right_or_undecided(void) {
    for (int kind = 0; kind < 4; kind++) {
        ist_intersect_options options = {.has_open_ends = kind & 1, .are_rays = kind & 2};
        for (uint64_t steps = 2; steps <= 6; steps++) {
            int undecided = compare_with_batch(steps, 1, options);
            CHECK(undecided > 0 && undecided < COUNT - 1);
        }
        CHECK(compare_with_batch(1000003, 1e300, options) > 0);
        CHECK(compare_with_batch(1000003, 1e-300, options) > 0);
    }
}

static void host_code_has_a_view_of_the_cpus_copy_only(void) {
    const double corners[] = {0, 0, 0, 4, 0, 0, 0, 4, 0}, above[] = {1, 2, 3}, down[] = {0, 0, -0.5};
    const int indices[] = {0, 1, 2};
    ist_mesh *mesh = NULL;
    ist_ref ref;
    IST_MESH_VIEW view;
    CHECK_OK(ist_mesh_create((ist_triples){corners, IST_FLOAT64, 3}, (ist_triples){indices, IST_INT32, 1},
                             NULL, &mesh));
    CHECK_OK(ist_mesh_ref(mesh, ist_device_cpu(), &ref));
    CHECK_OK(ist_view_on_host(ref, IST_TYPED(IST_MESH_VIEW, &view)));
    ist_segment ray = ist_ray_from(above, down);
    ist_hit hit = ist_mesh_first_hit(view, ray);
    CHECK(hit.verdict == IST_HIT && hit.t == 6 && hit.distance == 3 && hit.u == 0.25 && hit.v == 0.5);
    ray.ignored_triangle = 0;
    CHECK_EQUAL(ist_mesh_any_hit(view, ray), IST_MISS);
    if (device != ist_device_cpu()) {
        ask_arguments arguments = {ref};
        CHECK_FAILS(ist_launch(kernel_named("ask"), 1, IST_TYPED(ask_arguments, &arguments), NULL,
                               ist_stream_default(device)),
                    IST_INVALID_ARGUMENT, "argument 'mesh'");
    }
    ist_mesh_release(mesh);
}

static void step_through(ist_voxel_grid grid, route *routes) {
    ist_vector *asked = upload(IST_TYPED(question, questions)), *taken = upload(IST_TYPED(route, routes));
    step_arguments arguments = {grid, ist_vector_ref(asked), ist_vector_ref(taken)};
    CHECK_OK(
        ist_launch(kernel_named("step_through"), COUNT, IST_TYPED(step_arguments, &arguments), NULL, NULL));
    CHECK_OK(ist_vector_read(taken, 0, COUNT, NULL, IST_TYPED(route, routes)));
    ist_vector_release(asked);
    ist_vector_release(taken);
}

static void a_walk_gives_the_rows_of_a_traversal(void) {
    static route routes[COUNT];
    ist_voxel_grid grid = {{4, 6, 3}, {0.5, 1.0 / 3, 1}, {-1, -1, -2}};
    for (uint64_t steps = 12; steps < 2000; steps *= 11) {
        ist_mesh_release(create_scene(steps, 1));
        step_through(grid, routes);
        ist_jagged *rows = NULL;
        CHECK_OK(ist_voxels_traverse(
            &grid, ist_strided_part(IST_TYPED(double, questions->start), COUNT, 3, sizeof *questions),
            ist_strided_part(IST_TYPED(double, questions->end), COUNT, 3, sizeof *questions), NULL,
            &(ist_voxels_options){"cpu"}, &rows, NULL));
        CHECK(ist_jagged_capacity(rows) > COUNT);
        for (uint64_t i = 0; i < COUNT; i++) {
            ist_voxel_crossing row[MOST_CROSSINGS];
            uint64_t size = 0;
            CHECK_OK(ist_jagged_read_row(rows, i, MOST_CROSSINGS, NULL, IST_TYPED(ist_voxel_crossing, row),
                                         &size));
            CHECK_EQUAL(routes[i].count, size);
            CHECK_EQUAL(routes[i].verdict, size ? IST_HIT : IST_MISS);
            CHECK(have_same_bits(routes[i].crossings, row, size * sizeof *row));
        }
        ist_jagged_release(rows);
    }
    const ist_voxel_grid refused[] = {
        {{4, 0, 3}, {1, 1, 1}}, {{4, 4, 3}, {1, 1e-101, 1}}, {{4, 4, 3}, {1, 1, 1}, {0, NAN}}};
    for (size_t k = 0; k < sizeof refused / sizeof *refused; k++) {
        step_through(refused[k], routes);
        CHECK(routes[0].verdict == IST_UNDECIDED && routes[0].count == 0);
    }
}

static void the_same_source_compiles_at_run_time(void) {
    const char *folders[] = {KERNEL_FOLDER};
    ist_module_release(module);
    begin_compiling();
    CHECK_OK(ist_module_compile(device, "#include \"mesh_view_kernels.c\"",
                                &(ist_compile_options){LIST(include_folder, folders)}, &module));
    check_log_is_empty();
    end_compiling();
    CHECK_EQUAL(compare_with_batch(1000003, 1, (ist_intersect_options){0}), 0);
    a_walk_gives_the_rows_of_a_traversal();
}

int main(int count, char **words) {
    CHECK(count == 2);
    CHECK_OK(ist_device_get(words[1], &device));
    CHECK_OK(ist_module_load(device, mesh_view_kernels(), &module));
    RUN(usual_segments_and_rays_are_all_decided);
    RUN(coincidences_and_extremes_are_right_or_undecided);
    RUN(host_code_has_a_view_of_the_cpus_copy_only);
    RUN(a_walk_gives_the_rows_of_a_traversal);
    /* The CPU's code is emu's. */
    if (device != ist_device_cpu())
        RUN(the_same_source_compiles_at_run_time);
    ist_module_release(module);
    return 0;
}
