/* How a query takes its arrays and options, on one device. test_exactness.py tests the geometry. */
#include "base/threads.h"
#include "check.h"
#include "device/features.h"
#include "scene.h"

#include <isthmus/isthmus.h>

#include <fenv.h>
#include <float.h>
#include <math.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum {
    COUNT = 2000
};

static ist_device *device;
static ist_mesh *sheets;

typedef struct answer {
    double t;
    int32_t triangle;
    int32_t untouched;
} answer;

static ist_intersect_outputs outputs_into(answer *answers) {
    return (ist_intersect_outputs){.t = {&answers->t, sizeof *answers},
                                   .triangle = {&answers->triangle, sizeof *answers}};
}

static void check_answers(const answer *answers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        CHECK_EQUAL(answers[i].triangle, expected_triangle(i));
        CHECK(answers[i].triangle < 0 ? isnan(answers[i].t) : fabs(answers[i].t - expected_t(i)) < 1e-15);
        CHECK_EQUAL(answers[i].untouched, 0);
    }
}

static void query_between(ist_memory_kind input_kind, ist_memory_kind output_kind, ist_stream *stream) {
    const size_t input_bytes = sizeof(float) * 6 * COUNT;
    const size_t output_bytes = sizeof(answer) * COUNT;
    ist_resource *resources[2];
    const ist_memory_kind kinds[2] = {input_kind, output_kind};
    for (int k = 0; k < 2; k++)
        CHECK_OK(ist_resource_default(
            (ist_space){kinds[k] == IST_MEMORY_HOST ? ist_device_cpu() : device, kinds[k]}, &resources[k]));
    void *rows = create_segments(IST_FLOAT32, 1, COUNT);
    void *input = NULL;
    void *output = NULL;
    CHECK_OK(ist_allocate(resources[0], input_bytes, 0, stream, &input));
    CHECK_OK(ist_allocate(resources[1], output_bytes, 0, stream, &output));
    CHECK_OK(ist_copy(rows, input_bytes, stream, input));
    CHECK_OK(ist_fill(0, output_bytes, stream, output));
    CHECK_OK(query_rows(sheets, input, IST_FLOAT32, COUNT, (ist_intersect_options){.stream = stream},
                        outputs_into(output)));
    static answer answers[COUNT];
    CHECK_OK(ist_copy(output, output_bytes, NULL, answers));
    check_answers(answers, COUNT);
    ist_deallocate(resources[0], input, input_bytes, stream);
    ist_deallocate(resources[1], output, output_bytes, stream);
    ist_resource_release(resources[0]);
    ist_resource_release(resources[1]);
    free(rows);
}

static void arrays_may_lie_in_any_space_and_the_query_follows_its_stream(void) {
    ist_stream *stream = NULL;
    CHECK_OK(ist_stream_create(device, &stream));
    for (int input = IST_MEMORY_HOST; input <= IST_MEMORY_MANAGED; input++)
        for (int output = IST_MEMORY_HOST; output <= IST_MEMORY_MANAGED; output++)
            if (has_kind(device, IST_MEMORY_MANAGED) ||
                (input != IST_MEMORY_MANAGED && output != IST_MEMORY_MANAGED))
                query_between((ist_memory_kind)input, (ist_memory_kind)output, stream);
    ist_stream_release(stream);
}

static void starts_and_ends_may_differ_in_type_and_run_backwards(void) {
    float *floats = create_segments(IST_FLOAT32, 1, COUNT);
    double *doubles = create_segments(IST_FLOAT64, 1, COUNT);
    static answer answers[COUNT];
    ist_triples starts = {floats + 6 * (COUNT - 1), IST_FLOAT32, COUNT, -24};
    ist_triples ends = {doubles + 6 * (COUNT - 1) + 3, IST_FLOAT64, COUNT, -48};
    ist_intersect_outputs outputs = outputs_into(&answers[COUNT - 1]);
    outputs.t.stride = outputs.triangle.stride = -(ptrdiff_t)sizeof(answer);
    CHECK_OK(
        ist_mesh_intersect(sheets, starts, ends, &(ist_intersect_options){.device = device}, &outputs, NULL));
    check_answers(answers, COUNT);
    free(floats);
    free(doubles);
}

static void check_scale(ist_scalar type, double scale, void (*disturb)(void)) {
    enum {
        FEW = 300
    };
    ist_mesh *mesh = create_sheets(scale);
    void *rows = create_segments(type, scale, FEW);
    answer answers[FEW] = {0};
    int64_t counts[FEW];
    fenv_t usual;
    fegetenv(&usual);
    if (disturb)
        disturb();
    CHECK_OK(
        query_rows(mesh, rows, type, FEW, (ist_intersect_options){.device = device}, outputs_into(answers)));
    CHECK_OK(query_rows(mesh, rows, type, FEW, (ist_intersect_options){IST_INTERSECT_COUNT, 0, device},
                        (ist_intersect_outputs){.count = {counts}}));
    fesetenv(&usual);
    check_answers(answers, FEW);
    for (size_t i = 0; i < FEW; i++)
        CHECK_EQUAL(counts[i], expected_count(i));
    free(rows);
    ist_mesh_release(mesh);
}

static void scale_changes_no_answer(void) {
    check_scale(IST_FLOAT32, 0x1p-146, NULL);
    check_scale(IST_FLOAT32, 0x1p122, NULL);
    check_scale(IST_FLOAT64, 0x1p-1071, NULL);
    check_scale(IST_FLOAT64, 0x1p1018, NULL);
}

static void round_upward_flush_and_trap(void) {
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
#ifdef __x86_64__
    const unsigned flush_and_read_subnormals_as_zero = 0x8040;
    _mm_setcsr(_mm_getcsr() | flush_and_read_subnormals_as_zero);
#endif
}

static void the_callers_floating_point_mode_changes_no_answer(void) {
    check_scale(IST_FLOAT32, 0x1p-146, round_upward_flush_and_trap);
    check_scale(IST_FLOAT64, 0x1p-1071, round_upward_flush_and_trap);
    check_scale(IST_FLOAT64, 0x1p1018, round_upward_flush_and_trap);
}

/* The sanitizers watch the end of the scratch here. The plane x + y + z = -least passes beside the origin,
 * and the segments stop just short of it and reach it. */
static void check_widest_integers(double least, double most) {
    const double vertices[4][3] = {{most, -most, -least}, {-least, most, -most}, {-most, -least, most}};
    const int32_t triangles[2][3] = {{0, 1, 2}, {2, 1, 0}};
    const double rows[2][6] = {{most, most, most, 0, 0, 0}, {most, most, most, -least, least, -least}};
    float narrow[2][6];
    for (int k = 0; most == FLT_MAX && k < 12; k++)
        narrow[k / 6][k % 6] = (float)rows[k / 6][k % 6];
    ist_mesh *mesh = NULL;
    CHECK_OK(ist_mesh_create((ist_triples){vertices, IST_FLOAT64, 3}, (ist_triples){triangles, IST_INT32, 2},
                             NULL, &mesh));
    answer answers[2];
    CHECK_OK(query_rows(mesh, most == FLT_MAX ? (const void *)narrow : rows,
                        most == FLT_MAX ? IST_FLOAT32 : IST_FLOAT64, 2,
                        (ist_intersect_options){.device = device}, outputs_into(answers)));
    CHECK_EQUAL(answers[0].triangle, -1);
    CHECK_EQUAL(answers[1].triangle, 0);
    CHECK(answers[1].t == 1);
    ist_mesh_release(mesh);
}

static void the_least_and_greatest_numbers_may_meet_in_one_triangle(void) {
    check_widest_integers(FLT_TRUE_MIN, FLT_MAX);
    check_widest_integers(DBL_TRUE_MIN, DBL_MAX);
}

static void non_finite_segments_have_no_contact_and_are_counted(void) {
    float rows[19][6];
    const float spoilers[3] = {NAN, INFINITY, -INFINITY};
    for (int i = 0; i < 19; i++) {
        memcpy(rows[i], (float[6]){0.5f, 0.25f, 0, 0.5f, 0.25f, 2}, sizeof rows[i]);
        if (i < 18)
            rows[i][i % 6] = spoilers[i / 6];
    }
    for (int mode = IST_INTERSECT_FIRST; mode <= IST_INTERSECT_COUNT; mode++) {
        uint8_t hits[19];
        ist_intersect_summary summary;
        CHECK_OK(ist_mesh_intersect(sheets, (ist_triples){rows, IST_FLOAT32, 19, 24},
                                    (ist_triples){&rows[0][3], IST_FLOAT32, 19, 24},
                                    &(ist_intersect_options){(ist_intersect_mode)mode, 0, device},
                                    &(ist_intersect_outputs){.hit = {hits}}, &summary));
        CHECK_EQUAL(summary.non_finite, 18);
        CHECK(summary.device == device);
        for (int i = 0; i < 19; i++)
            CHECK_EQUAL(hits[i], i == 18);
    }
}

static void an_empty_mesh_and_no_segments_work(void) {
    ist_mesh *empty = NULL;
    CHECK_OK(ist_mesh_create((ist_triples){0}, (ist_triples){0}, NULL, &empty));
    ist_intersect_options options = {.device = device};
    const double row[6] = {0, 0, -1, 0, 0, 1};
    answer only = {0};
    CHECK_OK(query_rows(empty, row, IST_FLOAT64, 1, options, outputs_into(&only)));
    CHECK_EQUAL(only.triangle, -1);
    ist_mesh_release(empty);
    ist_intersect_summary summary;
    CHECK_OK(ist_mesh_intersect(sheets, (ist_triples){0}, (ist_triples){0}, &options,
                                &(ist_intersect_outputs){0}, &summary));
    CHECK_EQUAL(summary.non_finite, 0);
}

static void the_number_of_threads_changes_no_answer(void) {
    for (uint32_t threads = 1; threads <= 7; threads += 3)
        CHECK_OK(
            count_and_check(sheets, 20000, (ist_intersect_options){.threads = threads, .device = device}));
}

static void query_from_thread(void *mesh, uint32_t worker) {
    ist_intersect_options options = {.device = worker % 2 ? device : ist_device_cpu()};
    CHECK_OK(count_and_check(mesh, COUNT, options));
}

static void threads_may_race_to_be_the_first_to_query_a_mesh(void) {
    ist_mesh *mesh = create_sheets(1);
    isti_run_workers(6, query_from_thread, mesh);
    ist_mesh_release(mesh);
}

static bool refuse_to_go_on(void *calls, uint64_t done, uint64_t total) {
    CHECK(done < total);
    ++*(int *)calls;
    return false;
}

static void progress_can_cancel(void) {
    int calls = 0;
    ist_intersect_options options = {
        .device = device, .progress = refuse_to_go_on, .progress_context = &calls};
    CHECK_FAILS(count_and_check(sheets, COUNT, options), IST_CANCELLED, "");
    CHECK_EQUAL(calls, 1);
}

IST_RECORD(track, (float, start, 3), (float, end, 3), (int64_t, count), (double, t), (double, weight));

static void a_table_and_a_mesh_that_agree_move_nothing(void) {
    ist_mesh *mesh = create_sheets(1);
    float *rows = create_segments(IST_FLOAT32, 1, COUNT);
    static track answers[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        answers[i].weight = (double)i;
        memcpy(&answers[i], rows + 6 * i, 6 * sizeof *rows);
    }
    ist_array *tracks = NULL;
    ist_location location;
    ist_device_counters before, after;
    CHECK_OK(ist_array_create_table(IST_TYPE(track), 0, &(ist_array_options){ist_device_name(device)}, NULL,
                                    &tracks));
    CHECK_OK(ist_array_append(tracks, IST_TYPED(track, answers), COUNT, NULL));
    CHECK_OK(ist_mesh_prefer(mesh, ist_device_name(device)));
    CHECK_OK(ist_mesh_location(mesh, &location));
    CHECK(location.device == device && location.is_preferred);
    ist_part starts = ist_array_part(tracks, "start"), ends = ist_array_part(tracks, "end");
    ist_intersect_options options = {IST_INTERSECT_COUNT};
    CHECK_OK(ist_device_read_counters(device, &before));
    CHECK_OK(ist_mesh_intersect_parts(mesh, starts, ends, &options, tracks, NULL));
    CHECK_OK(ist_device_read_counters(device, &after));
    CHECK_EQUAL(after.uploads + after.downloads, before.uploads + before.downloads);

    ist_intersect_summary summary;
    ist_part pageable = ist_strided_part(IST_TYPED(float, rows), COUNT, 3, 6 * sizeof *rows);
    CHECK_OK(ist_mesh_intersect_parts(mesh, pageable, ends, NULL, tracks, &summary));
    CHECK(summary.device == device);
    CHECK_OK(ist_array_read(tracks, 0, COUNT, NULL, IST_TYPED(track, answers)));
    for (size_t i = 0; i < COUNT; i++) {
        CHECK(answers[i].count == expected_count(i) && answers[i].weight == (double)i);
        CHECK(answers[i].count ? fabs(answers[i].t - expected_t(i)) < 1e-9 : isnan(answers[i].t));
    }
    options.mode = IST_INTERSECT_ANY;
    CHECK_FAILS(ist_mesh_intersect_parts(mesh, starts, ends, &options, tracks, NULL), IST_INVALID_ARGUMENT,
                "track has no field");
    CHECK_FAILS(ist_mesh_intersect_parts(mesh, starts, ist_array_part(tracks, "t"), NULL, tracks, NULL),
                IST_INVALID_ARGUMENT, "ends: an entry must hold 3");
    ist_array_release(tracks);
    ist_mesh_release(mesh);
    free(rows);
}

IST_RECORD(bounce, (double, point, 3), (double, end, 3));

static void parts_choose_a_device_as_arrays_do_and_stay_apart_from_outputs(void) {
    ist_mesh *mesh = create_sheets(1);
    ist_vector *fixed = NULL;
    ist_array *results = NULL;
    ist_intersect_summary summary;
    bounce row = {{0.5, 0.25, 0}, {0.5, 0.25, 2}};
    CHECK_OK(ist_mesh_prefer(mesh, "cpu"));
    CHECK_OK(ist_vector_upload(device, IST_TYPED(bounce, &row), 1, NULL, &fixed));
    CHECK_OK(ist_array_create_table(IST_TYPE(bounce), 1, NULL, NULL, &results));
    ist_part starts = ist_part_of(ist_vector_ref(fixed), "point"),
             ends = ist_part_of(ist_vector_ref(fixed), "end");
    CHECK_OK(ist_mesh_intersect_parts(mesh, starts, ends, NULL, results, &summary));
    CHECK_OK(ist_array_read(results, 0, 1, NULL, IST_TYPED(bounce, &row)));
    CHECK(summary.device == device && row.point[2] == 1);
    CHECK_FAILS(ist_mesh_intersect_parts(mesh, ist_array_part(results, "point"),
                                         ist_array_part(results, "end"), NULL, results, NULL),
                IST_INVALID_ARGUMENT, "'point' is an output");
    ist_vector_release(fixed);
    ist_array_release(results);
    ist_mesh_release(mesh);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    CHECK_OK(ist_device_get(argv[1], &device));
    sheets = create_sheets(1);
    RUN(arrays_may_lie_in_any_space_and_the_query_follows_its_stream);
    RUN(starts_and_ends_may_differ_in_type_and_run_backwards);
    RUN(scale_changes_no_answer);
    RUN(the_callers_floating_point_mode_changes_no_answer);
    RUN(the_least_and_greatest_numbers_may_meet_in_one_triangle);
    RUN(non_finite_segments_have_no_contact_and_are_counted);
    RUN(an_empty_mesh_and_no_segments_work);
    RUN(the_number_of_threads_changes_no_answer);
    RUN(threads_may_race_to_be_the_first_to_query_a_mesh);
    RUN(progress_can_cancel);
    RUN(a_table_and_a_mesh_that_agree_move_nothing);
    RUN(parts_choose_a_device_as_arrays_do_and_stay_apart_from_outputs);
    ist_mesh_release(sheets);
    return 0;
}
