/* What NVRTC makes of sources, checked without a GPU. The argument `every-kernel` runs a slow test in place
 * of the others. */
#include <isthmus/type.h>

#include "compile_kernels.h"
#include "compile_rig.h"
#include "every_view_kernels.h"
#include "kernel/compile/headers.h"
#include "kernel/parameters.h"

#include <glob.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>

#ifdef __SANITIZE_ADDRESS__
#define UNDER_ASAN true
#else
#define UNDER_ASAN false
#endif

static const isti_nvrtc_target hopper = {90, 0};
static const char *const folders[] = {KERNEL_FOLDER, KERNEL_FOLDER "/.."};

static const ist_program *compile(const char *source, ist_compile_options options, isti_nvrtc_target target) {
    const ist_program *program = NULL;
    CHECK_OK(isti_compile(source, &options, target, &program));
    check_log_is_empty();
    return program;
}

static const ist_program_entry *entry_of(const ist_program *program, const char *name) {
    const ist_program_entry *entry = program->entries;
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    CHECK(entry);
    return entry;
}

static void every_header_of_the_prelude_compiles_without_a_warning(void) {
    isti_text source = {0};
    for (const ist_header *header = isti_headers; header->name; header++)
        if (strstr(header->name, "/prelude") && !strstr(header->name, "opencl") &&
            !strstr(header->name, "host") && !strstr(header->name, "hip"))
            isti_text_print(&source, "#include <%s>\n", header->name + strlen("include/"));
    compile(source.bytes, (ist_compile_options){.is_debug = true}, hopper);
    isti_text_release(&source);
}

static void the_standard_integers_are_there(void) {
    compile("#include \"standard_names.h\"", (ist_compile_options){LIST(include_folder, folders)}, hopper);
}

/* Gives the program for the GPU, which must have the kernels of that for the host. */
static const ist_program *compile_for_both(const char *file, isti_nvrtc_target target) {
    char source[PATH_MAX];
    snprintf(source, sizeof source, "#include \"%s\"", file);
    ist_compile_options options = {.is_debug = true, LIST(include_folder, folders)};
    const ist_program *host = compile(source, options, (isti_nvrtc_target){0});
    const ist_program *gpu = compile(source, options, target);
    const ist_program_entry *other = gpu->entries;
    for (const ist_program_entry *each = host->entries; each; each = each->next, other = other->next) {
        const ist_program_entry *found = entry_of(gpu, each->name);
        CHECK_OK(ist_type_check_equal(each->arguments, found->arguments));
        CHECK(found->argument_bytes == each->argument_bytes && found->takes_grid == each->takes_grid &&
              other);
    }
    CHECK(host->entries && !other);
    return gpu;
}

static void every_kernel_of_the_tests_and_examples_has_the_same_arguments_on_both(void) {
    glob_t files;
    CHECK(glob(KERNEL_FOLDER "/{.,../data,../../examples}/*_kernel{,s}.c", GLOB_BRACE, NULL, &files) == 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        compile_for_both(files.gl_pathv[i], hopper);
    globfree(&files);
}

/* The two have different forms of relocation. */
static void a_cubin_holds_the_descriptors_that_the_host_has(void) {
    static const isti_nvrtc_target targets[] = {{75, 0}, {90, 0}};
    for (size_t i = 0; i < ISTI_LENGTH(targets); i++) {
        const ist_program *program = compile_for_both("every_view_kernels.c", targets[i]);
        CHECK(memcmp(program->cuda_image, "\177ELF", 4) == 0);
        CHECK_OK(ist_type_check_equal(IST_TYPE(visit_arguments), entry_of(program, "visit")->arguments));
    }
}

IST_RECORD(pair, (int32_t, a), (float, b));
IST_RECORD(look_alike, (double, wide), (int32_t, narrow, 2));
IST_ARGUMENTS(scale_arguments, (IST_POINTER(float), to), (IST_CONST_POINTER(float), from), (int32_t, count));
IST_ARGUMENTS(writable_arguments, (IST_POINTER(float), to), (IST_POINTER(float), from), (int32_t, count));
IST_ARGUMENTS(read_only_arguments, (IST_CONST_POINTER(float), to), (IST_POINTER(float), from),
              (int32_t, count));
IST_ARGUMENTS(wide_arguments, (IST_POINTER(float), to), (IST_POINTER(float), from), (int64_t, count));
IST_ARGUMENTS(array_arguments, (IST_POINTER(float), to), (IST_POINTER(float), from), (int32_t, count, 2));
IST_ARGUMENTS(mixed_arguments, (uint64_t, size), (int16_t, choice), (IST_POINTER(int64_t), longs),
              (IST_POINTER(char), anything), (pair, value), (bool, flag));
IST_ARGUMENTS(pair_arguments, (IST_POINTER(pair), items));
IST_ARGUMENTS(sample_arguments, (IST_POINTER(sample), items));
IST_ARGUMENTS(look_alike_arguments, (IST_POINTER(look_alike), items));
IST_ARGUMENTS(float_span_arguments, (IST_SPAN(float), items));
IST_ARGUMENTS(double_span_arguments, (IST_SPAN(double), items));

static ist_status check(const ist_program *program, const char *name, const ist_type *type) {
    CHECK_OK(ist_type_intern(type, &type));
    return isti_parameters_check(entry_of(program, name), type);
}

static void parameters_of_cuda_cpp_are_matched_by_place_and_type(void) {
    const char *source =
        "#include <compile_kernels.h>\n"
        "struct own { int a; float b; };\n"
        "enum class mode : short { only };\n"
        "namespace blas {\n"
        "template <class U, int N> __global__ void scale(U *__restrict__, const U *, const int) {}\n"
        "}\n"
        "extern \"C\" __global__ void mixed(size_t, mode, volatile long *, void *, own, bool) {}\n"
        "template <class U> __global__ void one(U) {}\n";
    const char *kernels[] = {"blas::scale<T, 4>", "blas::scale<double, 4>", "mixed",
                             "one<own *>",        "one<sample *>",          "one<IST_SPAN(float)>"};
    ist_substitution types[] = {ist_substitute_type("T", IST_FLOAT32)};
    ist_compile_options options = {.language = IST_LANGUAGE_CUDA,
                                   LIST(kernel, kernels),
                                   LIST(substitution, types),
                                   LIST(include_folder, folders)};
    const ist_program *program = compile(source, options, hopper);
    CHECK(strcmp(entry_of(program, kernels[0])->cuda_symbol, "_ZN4blas5scaleIfLi4EEEvPT_PKS1_i") == 0);
    CHECK(strcmp(entry_of(program, "mixed")->cuda_symbol, "mixed") == 0);
    CHECK_OK(check(program, kernels[0], IST_TYPE(scale_arguments)));
    CHECK_OK(check(program, kernels[0], IST_TYPE(writable_arguments)));
    CHECK_OK(check(program, "mixed", IST_TYPE(mixed_arguments)));
    CHECK_OK(check(program, kernels[3], IST_TYPE(pair_arguments)));
    CHECK_OK(check(program, kernels[4], IST_TYPE(sample_arguments)));
    CHECK_OK(check(program, kernels[5], IST_TYPE(float_span_arguments)));
    const struct {
        size_t kernel;
        const ist_type *type;
        const char *words;
    } refused[] = {{0, IST_TYPE(wide_arguments), "takes int32 as parameter 3, but argument 'count' is int64"},
                   {0, IST_TYPE(array_arguments), "is an array of int32"},
                   {0, IST_TYPE(read_only_arguments), "'to' is read-only pointer to float32"},
                   {0, IST_TYPE(pair_arguments), "has 3 parameters"},
                   {1, IST_TYPE(scale_arguments), "takes pointer to float64 as parameter 1"},
                   {3, IST_TYPE(sample_arguments), "pointer to struct (8 bytes, aligned to 4)"},
                   {4, IST_TYPE(look_alike_arguments), "takes pointer to sample"},
                   {5, IST_TYPE(double_span_arguments), "takes span of float32"}};
    for (size_t i = 0; i < ISTI_LENGTH(refused); i++)
        CHECK_FAILS(check(program, kernels[refused[i].kernel], refused[i].type), IST_INVALID_ARGUMENT,
                    refused[i].words);
}

static void mistakes_are_explained(void) {
    const char *kernels[] = {"missing"}, *flags[] = {"--no-such-flag"};
    ist_compile_options options = {.language = IST_LANGUAGE_CUDA, LIST(kernel, kernels)};
    CHECK_FAILS(ist_module_precompile(90, "\nint a = b;", &options), IST_BAD_DATA,
                "<kernels[0]>(1): error: identifier \"missing\"");
    CHECK(strstr(ist_last_error(), "kernel.cu: kernel.cu(2): error"));
    CHECK_FAILS(ist_module_precompile(90, "", &(ist_compile_options){LIST(cuda_flag, flags)}),
                IST_INVALID_ARGUMENT, flags[0]);
    CHECK_FAILS(ist_module_precompile(11, "", NULL), IST_UNAVAILABLE, "no NVRTC compiles for sm_11");
    const ist_program *program = NULL;
    CHECK_FAILS(isti_compile("", NULL, (isti_nvrtc_target){90, 11}, &program), IST_UNAVAILABLE,
                "no later than the driver's CUDA 11");
    CHECK_FAILS(ist_module_precompile(
                    90, "IST_ARGUMENTS(big, (char, bytes, 1025)); IST_KERNEL(f, big, a, i) {}", NULL),
                IST_BAD_DATA, "IST_ARGUMENTS_MAX_BYTES");
}

static void a_reference_is_no_parameter_but_a_pointer_to_an_undefined_struct_is(void) {
    const char *kernels[] = {"f"};
    ist_compile_options options = {.language = IST_LANGUAGE_CUDA, LIST(kernel, kernels)};
    CHECK_FAILS(ist_module_precompile(90, "__global__ void f(int &) {}", &options), IST_BAD_DATA,
                "reference");
    CHECK_OK(check(compile("__global__ void f(struct later *) {}", options, hopper), "f",
                   IST_TYPE(pair_arguments)));
}

/* The key would not cover it. */
static void a_file_in_the_working_folder_is_not_found(void) {
    write_file("near.h", "", 1);
    CHECK_FAILS(ist_module_precompile(90, "#include \"near.h\"", NULL), IST_BAD_DATA, "near.h");
    CHECK(unlink("near.h") == 0);
}

static void the_toolkits_headers_agree_with_the_prelude(void) {
    const char *kernels[] = {"f"};
    compile("#if __has_include(<cuda/std/cstdint>)\n#include <cuda/std/cstdint>\n#endif\n__global__ void "
            "f(int64_t) {}",
            (ist_compile_options){.language = IST_LANGUAGE_CUDA, LIST(kernel, kernels)}, hopper);
}

/* Bounds checks put the names of files in the code. */
static void a_source_that_cannot_be_cached_still_gives_one_program(void) {
    const char *source = "#define NAME <compile_kernels.c>\n#include NAME",
               *flags[] = {"-DIST_CHECK_BOUNDS=1"};
    ist_compile_options options = {LIST(cuda_flag, flags), LIST(include_folder, folders)};
    const ist_program *first = compile(source, options, hopper);
    CHECK(compile(source, options, hopper) == first);
}

static void a_repeat_takes_no_memory(void) {
    for (uint32_t architecture = 0; architecture <= 90; architecture += 90) {
        size_t bytes = 0;
        for (int round = 0; round < 100; round++) {
            bytes = round == 20 ? mallinfo2().uordblks : bytes;
            CHECK_OK(ist_module_precompile(architecture, "#warning kept", NULL));
        }
        CHECK(mallinfo2().uordblks <= bytes + 1000);
    }
}

static void *compile_until_done(void *is_done) {
    compile("/* in another locale */", (ist_compile_options){0}, hopper);
    *(_Atomic bool *)is_done = true;
    return NULL;
}

/* Compilations that overlap would each restore the limit that the other had set. */
static void the_locale_and_the_stack_limit_stay(void) {
    const char *set = setlocale(LC_NUMERIC, "C.UTF-8");
    struct rlimit before, now;
    CHECK(getrlimit(RLIMIT_STACK, &before) == 0);
    _Atomic bool is_done = false;
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, compile_until_done, &is_done), 0);
    for (; !atomic_load(&is_done); usleep(1000))
        CHECK(getrlimit(RLIMIT_STACK, &now) == 0 && now.rlim_cur == before.rlim_cur);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    CHECK(!set || strcmp(setlocale(LC_NUMERIC, NULL), "C.UTF-8") == 0);
}

static void a_users_flag_takes_the_place_of_the_librarys(void) {
    const char *flags[] = {"--std=c++20", "--gpu-architecture=sm_90a", "--generate-line-info",
                           "--use_fast_math"};
    const char *source = "static_assert(__cplusplus > 201703 && __CUDA_ARCH_FEAT_SM90_ALL);";
    compile(source, (ist_compile_options){.is_debug = true, LIST(cuda_flag, flags)}, hopper);
}

/* A sanitizer makes NVRTC slow, and these run no code of the library that the others do not. */
static void run_tests_of_nvrtc_itself(void) {
    RUN(every_header_of_the_prelude_compiles_without_a_warning);
    RUN(the_standard_integers_are_there);
    RUN(a_reference_is_no_parameter_but_a_pointer_to_an_undefined_struct_is);
    RUN(a_file_in_the_working_folder_is_not_found);
    RUN(the_toolkits_headers_agree_with_the_prelude);
    RUN(a_repeat_takes_no_memory);
    RUN(the_locale_and_the_stack_limit_stay);
}

int main(int argc, char **argv) {
    static isti_nvrtc nvrtc;
    if (isti_nvrtc_open(hopper, &nvrtc) != IST_OK)
        skip_because(ist_last_error());
    begin_compiling();
    if (argc > 1 && strcmp(argv[1], "every-kernel") == 0) {
        RUN(every_kernel_of_the_tests_and_examples_has_the_same_arguments_on_both);
    } else {
        RUN(a_cubin_holds_the_descriptors_that_the_host_has);
        RUN(parameters_of_cuda_cpp_are_matched_by_place_and_type);
        RUN(mistakes_are_explained);
        RUN(a_source_that_cannot_be_cached_still_gives_one_program);
        RUN(a_users_flag_takes_the_place_of_the_librarys);
        if (!UNDER_ASAN)
            run_tests_of_nvrtc_itself();
    }
    end_compiling();
    return 0;
}
