/* Finished params on a device. Usage: test_params DEVICE */
#include "data/params_kernels.h"
#include "data/rig.h"

#define ELEMENTS 20
#define MATERIALS 500
#define MOST_PARTS 4

IST_DECLARE_PROGRAM(params_test_program);

typedef struct linked {
    void *next;
} linked;
IST_DESCRIBE(linked, (ist_address, next));
IST_PARAMS(chain, (linked, links));
IST_PARAMS(settings, IST_VALUE(ball, bounds));

static double expected[MATERIALS];

static void add_knots(curve_builder b, int count, float scale) {
    for (int k = 0; k < count; k++) {
        ist_params_push(b.x, k + 1);
        ist_params_push(b.y, 3);
    }
    ist_params_set(b.scale, scale);
}

/* Sets `expected`. All numbers are small integers, so sums are exact. */
static matter_builder random_matter(void) {
    matter_builder b;
    CHECK_OK(ist_params_begin(matter, &b));
    for (int k = 0; k < ELEMENTS; k++) {
        ist_params_push(b.elements, (element){2 * k, k, k});
        ist_params_push(b.charges, (int16_t)-k);
    }
    add_knots(b.gain, 1, 5);
    add_knots(b.loss, 7, 2);
    for (int m = 0; m < MATERIALS; m++) {
        part parts[MOST_PARTS] = {0};
        int count = (int)below(MOST_PARTS + 1), sum = 15;
        for (int k = 0; k < count; k++) {
            int of = (int)below(ELEMENTS), fraction = (int)below(3);
            parts[k] = (part){{of}, (float)fraction};
            sum += fraction * 2 * of - of;
        }
        material_id id =
            ist_params_push(b.materials, (material){m, ist_params_append_shared(b.parts, parts, count)});
        if (m == 9)
            ist_params_set(b.world, id);
        expected[m] = 9 - sum;
    }
    ist_params_set(b.sign, -1);
    return b;
}

static ist_params *new_matter(ist_resource *resource) {
    matter_builder b = random_matter();
    ist_params *params = NULL;
    CHECK_OK(ist_params_finish(&b, resource, NULL, &params));
    return params;
}

static ist_vector *new_results(ist_stream *on, uint64_t count) {
    ist_vector *results = NULL;
    bool is_host = ist_stream_device(on) == ist_device_cpu();
    CHECK_OK(
        ist_vector_create(IST_TYPE(double), pools[is_host ? IST_MEMORY_HOST : IST_MEMORY_DEVICE], &results));
    CHECK_OK(ist_vector_resize(results, count, NULL, on));
    return results;
}

static ist_status weigh(ist_ref matter, ist_vector *weights, ist_stream *on) {
    ist_kernel *kernel = NULL;
    CHECK_OK(ist_kernel_load(ist_stream_device(on), params_test_program(), "weigh", &kernel));
    weigh_arguments arguments = {matter, ist_vector_ref(weights)};
    return ist_launch(kernel, MATERIALS, IST_TYPED(weigh_arguments, &arguments), NULL, on);
}

/* Releases the vector. */
static void check_results(ist_vector *results, const double *wanted, ist_stream *on) {
    double found[MATERIALS];
    CHECK_OK(ist_vector_read(results, 0, ist_vector_count(results), on, IST_TYPED(double, found)));
    for (uint64_t k = 0; k < ist_vector_count(results); k++)
        CHECK(found[k] == wanted[k]);
    ist_vector_release(results);
}

static void check_weighs(const ist_params *params, ist_stream *on) {
    ist_vector *weights = new_results(on, MATERIALS);
    CHECK_OK(weigh(ist_params_ref(params), weights, on));
    check_results(weights, expected, on);
}

static void the_host_and_any_stream_read_params_in_every_space(void) {
    matter_builder b = random_matter();
    for (int kind = 0; kind < SPACES; kind++) {
        ist_params *params = NULL;
        CHECK_OK(ist_params_create(b.untyped, pools[kind], NULL, &params));
        CHECK(ist_params_retain(params) == params);
        ist_params_release(params);
        CHECK(ist_params_resource(params) == pools[kind]);
        CHECK_OK(ist_type_check_equal(IST_TYPE(matter_view), ist_params_type(params)));
        if (kind != IST_MEMORY_HOST)
            check_weighs(params, stream);
        check_weighs(params, ist_stream_default(ist_device_cpu()));
        matter_view m;
        CHECK_OK(ist_view_on_host(ist_params_ref(params), IST_TYPED(matter_view, &m)));
        CHECK(m.materials.count == MATERIALS && m.loss.y.count == 7 && m.loss.scale == 2 && m.sign == -1);
        CHECK(m.unused.count == 0 && !m.unused.data && (uintptr_t)m.charges.data % 256 == 0);
        bool is_mirrored = kind == IST_MEMORY_DEVICE || device == ist_device_cpu();
        CHECK_EQUAL(ist_space_of(m.parts.data).kind, is_mirrored ? IST_MEMORY_HOST : kind);
        ist_params_release(params);
    }
    ist_params_builder_release(b.untyped);
}

static void a_nested_group_or_a_collection_is_an_argument_of_its_own(void) {
    ist_params *params = new_matter(pools[IST_MEMORY_DEVICE]);
    ist_vector *samples = new_results(stream, 7);
    ist_kernel *kernel = NULL;
    CHECK_OK(ist_kernel_load(device, params_test_program(), "sample", &kernel));
    sample_arguments arguments = {ist_params_member_ref(params, "loss"),
                                  ist_params_member_ref(params, "charges"), ist_vector_ref(samples)};
    CHECK_OK(ist_launch(kernel, 7, IST_TYPED(sample_arguments, &arguments), NULL, stream));
    check_results(samples, (double[]){6, 11, 16, 21, 26, 31, 36}, stream);
    IST_CONST_SPAN(double) x;
    CHECK_OK(
        ist_view_on_host(ist_params_member_ref(params, "loss.x"), IST_TYPED(IST_CONST_SPAN(double), &x)));
    CHECK(x.count == 7 && x.data[6] == 7);
    ist_params_release(params);
}

static void released_params_last_until_their_queued_work_has_run(void) {
    for (int kind = IST_MEMORY_DEVICE; kind < SPACES; kind++) {
        ist_params *params = new_matter(pools[kind]);
        double wanted[MATERIALS];
        memcpy(wanted, expected, sizeof wanted);
        ist_vector *weights = new_results(stream, MATERIALS);
        CHECK_OK(weigh(ist_params_ref(params), weights, stream));
        ist_params_release(params);
        ist_params_release(new_matter(pools[kind]));
        check_results(weights, wanted, stream);
    }
}

static void a_view_that_params_cannot_give_is_refused(void) {
    ist_params *params = new_matter(pools[IST_MEMORY_HOST]);
    ist_vector *weights = new_results(stream, MATERIALS);
    IST_SPAN(int16_t) charges;
    CHECK_FAILS(weigh(ist_params_member_ref(params, "gain"), weights, stream), IST_INVALID_ARGUMENT,
                "argument 'matter': expected matter_view, not curve_view");
    CHECK_FAILS(weigh(ist_params_member_ref(params, "gains"), weights, stream), IST_INVALID_ARGUMENT,
                "has no member 'gains'");
    CHECK_FAILS(weigh(ist_params_member_ref(params, "sign"), weights, stream), IST_INVALID_ARGUMENT,
                "matter.sign is a value");
    CHECK_FAILS(weigh(ist_params_member_ref(NULL, "gain"), weights, stream), IST_INVALID_ARGUMENT, "not set");
    CHECK_FAILS(ist_view_on_host(ist_params_ref(params), IST_TYPED(IST_SPAN(int16_t), &charges)),
                IST_INVALID_ARGUMENT, "cannot serve as 'span of int16'");
    CHECK_FAILS(
        ist_view_on_host(ist_params_member_ref(params, "charges"), IST_TYPED(IST_SPAN(int16_t), &charges)),
        IST_INVALID_ARGUMENT, "matter.charges is read-only");
    if (device != ist_device_cpu())
        CHECK_FAILS(weigh(ist_params_ref(params), weights, stream), IST_INVALID_ARGUMENT, "cannot reach");
    ist_vector_release(weights);
    ist_params_release(params);
}

static void params_of_values_alone_take_no_memory(void) {
    settings_builder b;
    ist_params *params = NULL;
    settings_view view;
    ist_resource_stats stats = {0};
    CHECK_OK(ist_params_begin(settings, &b));
    ist_params_set(b.bounds, (ball){{1, 2, 3}, 4});
    CHECK_OK(ist_params_finish(&b, pools[IST_MEMORY_DEVICE], stream, &params));
    CHECK_OK(ist_view_on_device(ist_params_ref(params), stream, IST_TYPED(settings_view, &view)));
    CHECK_OK(ist_resource_measure(pools[IST_MEMORY_DEVICE], &stats));
    CHECK(view.bounds.radius == 4 && stats.live_blocks == 0);
    ist_params_release(params);
}

static void pointers_stay_on_the_host_and_a_capture_is_left_intact(void) {
    chain_builder b;
    ist_params *params = NULL;
    ist_graph *graph = NULL;
    CHECK_OK(ist_params_begin(chain, &b));
    CHECK_FAILS(ist_params_create(b.untyped, pools[IST_MEMORY_PINNED], NULL, &params), IST_INVALID_ARGUMENT,
                "chain.links: linked cannot be stored on a device");
    CHECK_OK(ist_params_finish(&b, pools[IST_MEMORY_HOST], NULL, &params));
    ist_params_release(params);
    matter_builder m = random_matter();
    CHECK_OK(ist_stream_begin_capture(stream));
    CHECK_FAILS(ist_params_finish(&m, pools[IST_MEMORY_DEVICE], stream, &params), IST_INVALID_ARGUMENT,
                "cannot finish params while the stream is capturing");
    CHECK_OK(ist_stream_end_capture(stream, &graph));
    ist_graph_release(graph);
}

static void a_mirror_takes_one_allocation_and_one_copy_and_shared_memory_no_copy(void) {
    const char *specs[] = {"emu", "pinned(emu)", "managed(emu)"};
    for (size_t k = 0; k < ist_length(specs); k++) {
        ist_resource *direct = NULL;
        ist_emu_counters before, after;
        CHECK_OK(ist_resource_parse(specs[k], &direct));
        CHECK_OK(ist_emu_read_counters(device, &before));
        ist_params *params = new_matter(direct);
        CHECK_OK(ist_emu_read_counters(device, &after));
        CHECK_EQUAL(after.allocations - before.allocations, 1);
        CHECK_EQUAL(after.uploads - before.uploads, k == 0);
        CHECK(after.downloads == before.downloads && after.launches == before.launches);
        ist_resource_release(direct);
        check_weighs(params, stream);
        ist_params_release(params);
    }
}

static void a_failed_allocation_or_copy_leaves_the_builder_usable(void) {
    ist_resource *direct = NULL, *small = NULL;
    ist_params *params = NULL;
    CHECK_OK(ist_resource_parse("stats(emu)", &direct));
    matter_builder b = random_matter();
    CHECK_OK(ist_resource_parse("limit(emu, max=1KiB)", &small));
    CHECK_FAILS(ist_params_create(b.untyped, small, stream, &params), IST_OUT_OF_MEMORY, "matter: ");
    CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_copy = 1}));
    CHECK_FAILS(ist_params_create(b.untyped, direct, stream, &params), IST_DEVICE_ERROR, "matter: ");
    CHECK_OK(ist_params_finish(&b, direct, stream, &params));
    check_weighs(params, stream);
    ist_params_release(params);
    release_pool(direct);
    release_pool(small);
}

int main(int argc, char **argv) {
    start_tests(argc, argv);
    RUN(params_of_values_alone_take_no_memory);
    RUN(the_host_and_any_stream_read_params_in_every_space);
    RUN(a_nested_group_or_a_collection_is_an_argument_of_its_own);
    RUN(released_params_last_until_their_queued_work_has_run);
    RUN(a_view_that_params_cannot_give_is_refused);
    RUN_IF(has_graphs(device), pointers_stay_on_the_host_and_a_capture_is_left_intact);
    if (strcmp(argv[1], "emu") == 0) {
        RUN(a_mirror_takes_one_allocation_and_one_copy_and_shared_memory_no_copy);
        RUN(a_failed_allocation_or_copy_leaves_the_builder_usable);
    }
    end_tests();
    return 0;
}
