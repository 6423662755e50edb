/* Kernels that are compiled at run time, and run. The argument names the device. */
#include <isthmus/isthmus.h>

#include "base/random.h"
#include "compile_kernels.h"
#include "compile_rig.h"
#include "every_view_kernels.h"

#include <float.h>
#include <math.h>
#include <pthread.h>

#define BLOCK_BYTES 8192
#define THREAD_COUNT 4
#define REAL_COUNT 100

IST_DECLARE_PROGRAM(compile_test_program);
IST_DECLARE_PROGRAM(every_view_program);
IST_ARGUMENTS(word_arguments, (IST_POINTER(uint64_t), words));

/* A source whose kernel `run` has the given body. */
#define WORDS_KERNEL(body)                                                                                   \
    "IST_ARGUMENTS(words_arguments, (IST_POINTER(uint64_t), words));\n"                                      \
    "IST_KERNEL(run, words_arguments, arguments, item) { IST_GLOBAL uint64_t *out = arguments.words + "      \
    "item;\n" body "}\n"

static ist_device *device;
static ist_stream *stream; /* the default one */
static void *block;        /* in device memory */
static uint64_t words[BLOCK_BYTES / sizeof(uint64_t)];

static ist_kernel *compile(const char *source, const ist_compile_options *options, const char *name) {
    ist_module *module = NULL;
    ist_kernel *kernel = NULL;
    CHECK_OK(ist_module_compile(device, source, options, &module));
    check_log_is_empty();
    CHECK_OK(ist_module_find(module, name, &kernel));
    return kernel;
}

/* Gives the first word, and leaves all in `words`. */
static uint64_t run(const char *source, const ist_compile_options *options) {
    word_arguments arguments = {ist_span_ref(IST_TYPE(uint64_t), block, ISTI_LENGTH(words))};
    CHECK_OK(isti_raw_fill(0, sizeof words, stream, block));
    CHECK_OK(
        ist_launch(compile(source, options, "run"), 1, IST_TYPED(word_arguments, &arguments), NULL, stream));
    CHECK_OK(isti_raw_copy(block, sizeof words, stream, words));
    return words[0];
}

static void results_have_the_bits_of_a_kernel_compiled_ahead(void) {
    static sample found[BLOCK_BYTES / sizeof(sample)], expected[ISTI_LENGTH(found)];
    round_arguments arguments = {5, ist_span_ref(IST_TYPE(sample), expected, ISTI_LENGTH(found))};
    ist_kernel *kernel = get_kernel(ist_device_cpu(), compile_test_program(), "round_once");
    CHECK_OK(ist_launch(kernel, ISTI_LENGTH(found), IST_TYPED(round_arguments, &arguments), NULL, NULL));
    const char *folders[] = {KERNEL_FOLDER};
    kernel = compile("#include \"compile_kernels.c\"", &(ist_compile_options){LIST(include_folder, folders)},
                     "round_once");
    arguments.samples = ist_span_ref(IST_TYPE(sample), block, ISTI_LENGTH(found));
    CHECK_OK(ist_launch(kernel, ISTI_LENGTH(found), IST_TYPED(round_arguments, &arguments), NULL, stream));
    CHECK_OK(isti_raw_copy(block, sizeof found, stream, found));
    CHECK(memcmp((const char *)found, (const char *)expected, sizeof found) == 0 && found[0].narrow[1] > 0);
}

/* Launches over two items, checks what each container then holds, and gives the first random number. */
static int32_t visit_every_view(ist_kernel *kernel) {
    static const layer layers[] = {{2, {3, 4}}, {5, {6, 7}}};
    static const int32_t items[] = {1, 2, 3, 4, 5}, sizes[] = {2, 3};
    ist_resource *resource = NULL;
    ist_params *params = NULL;
    ist_state *state = NULL;
    ist_table *table = NULL;
    ist_jagged *rows = NULL;
    ist_fixed_vector *found = NULL;
    ist_stack *spare = NULL;
    CHECK_OK(ist_resource_parse(device == ist_device_cpu() ? "host" : ist_device_name(device), &resource));
    slab_builder builder;
    CHECK_OK(ist_params_begin(slab, &builder));
    ist_params_append(builder.layers, layers, 2);
    ist_params_set(builder.gain, 10);
    CHECK_OK(ist_params_finish(&builder, resource, stream, &params));
    ist_state_options options = {.widths = &(ist_state_width){.name = "trail", .width = 2}, .width_count = 1};
    CHECK_OK(ist_state_create(IST_TYPE(walkers_view), 2, resource, &options, stream, &state));
    CHECK_OK(ist_table_create(IST_TYPE(survey_view), 2, resource, stream, &table));
    CHECK_OK(ist_table_resize(table, 2, NULL, stream));
    CHECK_OK(ist_jagged_from_items(IST_TYPED(int32_t, items), 5,
                                   ist_rows_of_sizes(IST_TYPED(int32_t, sizes), 2), resource, stream, &rows));
    CHECK_OK(ist_fixed_vector_create(IST_TYPE(int32_t), 2, resource, stream, &found));
    CHECK_OK(ist_stack_create(IST_TYPE(layer), 2, resource, stream, &spare));

    visit_arguments arguments = {ist_params_ref(params), ist_state_ref(state),        ist_table_ref(table),
                                 ist_jagged_ref(rows),   ist_fixed_vector_ref(found), ist_stack_ref(spare)};
    CHECK_OK(ist_launch(kernel, 2, IST_TYPED(visit_arguments, &arguments), NULL, stream));

    int32_t numbers[4];
    layer records[2];
    CHECK_OK(ist_table_read(table, 0, 2, stream, IST_TYPED(layer, records)));
    CHECK(memcmp(records, layers, sizeof layers) == 0);
    CHECK_OK(ist_table_read_value(table, "total", stream, IST_TYPED(int32_t, numbers)));
    CHECK_EQUAL(numbers[0], 4 + 7);
    CHECK_OK(ist_fixed_vector_read(found, 0, 2, stream, IST_TYPED(int32_t, numbers)));
    CHECK_EQUAL(numbers[0] + numbers[1], 200 + 4000);
    CHECK_OK(ist_stack_read(spare, 0, 2, stream, IST_TYPED(layer, records)));
    CHECK_EQUAL(records[0].depth + records[1].depth, 2 + 5);
    CHECK_OK(ist_state_read_column(state, "trail", 0, 2, stream, IST_TYPED(int32_t, numbers)));
    CHECK(numbers[1] == 20 && numbers[3] == 50);
    CHECK_OK(ist_state_read_column(state, "steps", 0, 2, stream, IST_TYPED(int32_t, numbers)));
    ist_stack_release(spare);
    ist_fixed_vector_release(found);
    ist_jagged_release(rows);
    ist_table_release(table);
    ist_state_release(state);
    ist_params_release(params);
    ist_resource_release(resource);
    return numbers[0];
}

/* The names of the substitutions must not reach into the prelude's macros. */
static void every_view_works_as_in_a_kernel_compiled_ahead(void) {
    const char *folders[] = {KERNEL_FOLDER};
    ist_substitution any[] = {ist_substitute_text("T", "@"), ist_substitute_text("N", "@")};
    ist_compile_options options = {.is_debug = true, LIST(include_folder, folders), LIST(substitution, any)};
    int32_t expected = visit_every_view(get_kernel(device, every_view_program(), "visit"));
    CHECK(expected > 0);
    CHECK_EQUAL(visit_every_view(compile("#include \"every_view_kernels.c\"", &options, "visit")), expected);
}

IST_ARGUMENTS(narrow_arguments, (IST_SPAN(int32_t), values), (int32_t, factor));
IST_ARGUMENTS(wide_arguments, (IST_SPAN(int64_t), values), (int64_t, factor));

static void a_substituted_type_is_checked_at_the_launch(void) {
    const char *source =
        "IST_ARGUMENTS(scale_arguments, (IST_SPAN(T), values), (T, factor));\n"
        "IST_KERNEL(scale, scale_arguments, a, i) { ist_item(a.values, i) = (T)i * a.factor; }";
    ist_substitution types[] = {ist_substitute_type("T", IST_INT32)};
    ist_kernel *kernel = compile(source, &(ist_compile_options){LIST(substitution, types)}, "scale");
    ist_ref wide = ist_span_ref(IST_TYPE(int64_t), block, 3);
    wide_arguments other = {wide, 7};
    CHECK_FAILS(ist_launch(kernel, 3, IST_TYPED(wide_arguments, &other), NULL, stream), IST_INVALID_ARGUMENT,
                "int64");
    narrow_arguments arguments = {wide, -7};
    CHECK_FAILS(ist_launch(kernel, 3, IST_TYPED(narrow_arguments, &arguments), NULL, stream),
                IST_INVALID_ARGUMENT, "int64");
    arguments.values = ist_span_ref(IST_TYPE(int32_t), block, 3);
    CHECK_OK(ist_launch(kernel, 3, IST_TYPED(narrow_arguments, &arguments), NULL, stream));
    int32_t values[3];
    CHECK_OK(isti_raw_copy(block, sizeof values, stream, values));
    CHECK_EQUAL(values[2], -14);
}

static void substituted_numbers_keep_their_bits(void) {
    static const double doubles[] = {0, -0.0, 0.1, DBL_MAX, DBL_MIN, -DBL_TRUE_MIN, INFINITY, -INFINITY, NAN};
    static const float floats[ISTI_LENGTH(doubles)] = {
        0, -0.0F, 0.1F, FLT_MAX, FLT_MIN, -FLT_TRUE_MIN, INFINITY, -INFINITY, NAN};
    static char names[2 * REAL_COUNT][8];
    ist_substitution all[2 * REAL_COUNT + 1];
    uint64_t expected[2 * REAL_COUNT], seed = 1;
    isti_text body = {0};
    for (size_t i = 0; i < ISTI_LENGTH(expected); i++) {
        uint64_t bits = isti_random(&seed);
        size_t k = i / 2;
        double wide = k < ISTI_LENGTH(doubles) ? doubles[k] : ist_double_from_bits(bits);
        float narrow = k < ISTI_LENGTH(floats) ? floats[k] : ist_float_from_bits((uint32_t)bits);
        snprintf(names[i], sizeof names[i], "V%zu", i);
        all[i] = i % 2 ? ist_substitute_float(names[i], narrow) : ist_substitute_double(names[i], wide);
        expected[i] = i % 2 ? ist_float_bits(narrow) : ist_double_bits(wide);
        isti_text_print(&body, "out[%zu] = ist_%s_bits(V%zu) * (sizeof V%zu == %d);\n", i,
                        i % 2 ? "float" : "double", i, i, i % 2 ? 4 : 8);
    }
    all[ISTI_LENGTH(expected)] = ist_substitute_text("BODY", body.bytes);
    run(WORDS_KERNEL("BODY"), &(ist_compile_options){LIST(substitution, all)});
    for (size_t i = 0; i < ISTI_LENGTH(expected); i++)
        CHECK_EQUAL(words[i], expected[i]);
    isti_text_release(&body);
}

static void integers_and_text_are_substituted(void) {
    ist_substitution all[] = {
        ist_substitute_integer("LEAST", INT64_MIN), ist_substitute_integer("NARROW", INT32_MIN),
        ist_substitute_integer("X", -3), ist_substitute_unsigned("MOST", UINT64_MAX),
        ist_substitute_text("SUM", "1 + // it's \"one\n 2 /* // */ + \\\n sizeof \"\\\"//\" + '\"'")};
    run(WORDS_KERNEL("out[0] = (uint64_t)LEAST; out[1] = sizeof NARROW; out[2] = MOST; out[3] = SUM;\n"
                     "#if X == -3 && NARROW < 0\n out[4] = 1-X;\n#endif\n"),
        &(ist_compile_options){LIST(substitution, all)});
    const uint64_t expected[] = {(uint64_t)INT64_MIN, 4, UINT64_MAX, 3 + 4 + '"', 4};
    for (size_t i = 0; i < ISTI_LENGTH(expected); i++)
        CHECK_EQUAL(words[i], expected[i]);
}

static void headers_include_their_neighbours_and_come_before_folders(void) {
    ist_header headers[] = {{"deep/a.h", "#include \"b.h\"\n#include \"../c.h\""},
                            {"deep/b.h", "\xef\xbb\xbf#define B 20"},
                            {"c.h", "#define C 300"}};
    const char *folders[] = {"files/missing", "files"};
    write_file("files/c.h", "#error hidden\n", 1);
    write_file("files/d.h", "#define D 4000\n", 1);
    ist_compile_options options = {LIST(header, headers), LIST(include_folder, folders)};
    CHECK_EQUAL(run("#include <deep/a.h>\n#include <d.h>\n" WORDS_KERNEL("*out = B + C + D;"), &options),
                4320);
}

static void a_changed_file_is_seen_even_if_a_macro_names_it(void) {
    const char *folders[] = {"files"}, *source = "#include NAME\n" WORDS_KERNEL("*out = VALUE;");
    ist_substitution name[] = {ist_substitute_text("NAME", "\"value.h\"")};
    ist_compile_options options = {LIST(substitution, name), LIST(include_folder, folders)};
    write_file("files/value.h", "#define VALUE 1\n", 1);
    ist_kernel *first = compile(source, &options, "run");
    CHECK(compile(source, &options, "run") == first);
    write_file("files/value.h", "#define VALUE 2\n", 1);
    CHECK_EQUAL(run(source, &options), 2);
}

static void an_error_names_the_users_line_and_the_log_has_the_rest(void) {
    ist_module *module = NULL;
    ist_substitution any[] = {ist_substitute_integer("A", 1), ist_substitute_integer("B", 2)};
    ist_compile_options options = {.name = "mine/broken.c", LIST(substitution, any)};
    isti_text source = {0};
    isti_text_print(&source, "\n\nIST_FN int wrong(void) { return misspelt; }\n");
    for (int i = 0; i < 18; i++)
        isti_text_print(&source, "IST_FN int wrong_%d(void) { return unknown_%d; }\n", i, i);
    CHECK_FAILS(ist_module_compile(device, source.bytes, &options, &module), IST_BAD_DATA, "misspelt");
    CHECK(strstr(ist_last_error(), ": mine/broken.c:3:") || strstr(ist_last_error(), ": mine/broken.c(3)"));
    CHECK(strstr(ist_last_error(), "ist_compile_log() has more"));
    check_log_has("unknown_17");
    CHECK(!strstr(ist_compile_log(), "/tmp/isthmus-"));
    isti_text_release(&source);
}

static void a_cooperative_kernel_shares_memory(void) {
    const char *source =
        "IST_ARGUMENTS(words_arguments, (IST_POINTER(uint64_t), words));\n"
        "typedef struct tile { uint64_t ranks[N]; } tile;\n"
        "IST_BLOCK_KERNEL(reverse, words_arguments, a, block, tile, shared) {\n"
        "    IST_PHASE(block, thread) { shared->ranks[thread.rank] = thread.rank; }\n"
        "    IST_PHASE(block, thread) { a.words[thread.rank] = shared->ranks[N - 1 - thread.rank]; }\n"
        "}\n";
    ist_substitution size[] = {ist_substitute_integer("N", 96)};
    ist_kernel *kernel = compile(source, &(ist_compile_options){LIST(substitution, size)}, "reverse");
    word_arguments arguments = {ist_span_ref(IST_TYPE(uint64_t), block, 96)};
    ist_grid grid = {{1, 1, 1}, {96, 1, 1}};
    CHECK_OK(ist_launch_grid(kernel, &grid, IST_TYPED(word_arguments, &arguments), NULL, stream));
    CHECK_OK(isti_raw_copy(block, sizeof words, stream, words));
    for (size_t i = 0; i < 96; i++)
        CHECK_EQUAL(words[i], 95 - i);
}

IST_RECORD(interval, (int32_t, first), (int32_t, count));
IST_ARGUMENTS(ramp_arguments, (int8_t, step), (IST_POINTER(double), out), (interval, items), (double, start));

static void cuda_cpp_runs_with_ordinary_parameters(void) {
    const char *source =
        "struct items { int first, count; };\n"
        "template <class Real> __global__ void ramp(signed char step, Real *out, items n, Real start) {\n"
        "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
        "    if (i < n.count) out[i] = start + step * (n.first + i);\n"
        "}\n";
    const char *kernels[] = {"ramp<double>", "ramp<float>"};
    ist_compile_options options = {.language = IST_LANGUAGE_CUDA, LIST(kernel, kernels)};
    ramp_arguments arguments = {-2, ist_span_ref(IST_TYPE(double), block, 100), {7, 100}, 0.5};
    ist_grid grid = {{4, 1, 1}, {32, 1, 1}};
    CHECK_FAILS(ist_launch_grid(compile(source, &options, kernels[1]), &grid,
                                IST_TYPED(ramp_arguments, &arguments), NULL, stream),
                IST_INVALID_ARGUMENT, "takes pointer to float32 as parameter 2");
    CHECK_OK(ist_launch_grid(compile(source, &options, kernels[0]), &grid,
                             IST_TYPED(ramp_arguments, &arguments), NULL, stream));
    double found[100];
    CHECK_OK(isti_raw_copy(block, sizeof found, stream, found));
    for (int i = 0; i < 100; i++)
        CHECK(found[i] == 0.5 - 2 * (7 + i));
}

static void *compile_the_same(void *kernel) {
    *(ist_kernel **)kernel = compile(WORDS_KERNEL("*out = 6;"), NULL, "run");
    return NULL;
}

static void threads_that_race_get_one_kernel_and_a_repeat_compiles_nothing(void) {
    pthread_t threads[THREAD_COUNT];
    ist_kernel *kernels[THREAD_COUNT];
    for (size_t i = 0; i < THREAD_COUNT; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, compile_the_same, &kernels[i]), 0);
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
        CHECK(kernels[i] == kernels[0]);
    }
    ist_compile_cache_info before = cache_info();
    CHECK_EQUAL(run(WORDS_KERNEL("*out = 6;"), NULL), 6);
    CHECK_EQUAL(cache_info().compilations, before.compilations);
    CHECK_EQUAL(cache_info().memory_hits, before.memory_hits + 1);
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    CHECK_OK(isti_stream_resolve(device, NULL, &stream));
    block = new_block(device, IST_MEMORY_DEVICE, BLOCK_BYTES);
    begin_compiling();
    RUN(results_have_the_bits_of_a_kernel_compiled_ahead);
    RUN(every_view_works_as_in_a_kernel_compiled_ahead);
    RUN(a_substituted_type_is_checked_at_the_launch);
    RUN(substituted_numbers_keep_their_bits);
    RUN(integers_and_text_are_substituted);
    RUN(headers_include_their_neighbours_and_come_before_folders);
    RUN(a_changed_file_is_seen_even_if_a_macro_names_it);
    RUN(an_error_names_the_users_line_and_the_log_has_the_rest);
    RUN(a_cooperative_kernel_shares_memory);
    if (strncmp(argv[1], "cuda", 4) == 0)
        RUN(cuda_cpp_runs_with_ordinary_parameters);
    /* qemu 7 starts the compiler by a fork, whose child may inherit one of qemu's own locks. */
    RUN_IF(!TESTS_UNDER_QEMU, threads_that_race_get_one_kernel_and_a_repeat_compiles_nothing);
    end_compiling();
    free_block(block, BLOCK_BYTES);
    return 0;
}
