/* Finding and running the compilers, and requests that are refused before either runs. */
#include "compile_rig.h"

#include <fcntl.h>
#include <float.h>
#include <signal.h>

static void check_refused(ist_compile_options options, const char *words) {
    CHECK_FAILS(ist_module_precompile(0, "", &options), IST_INVALID_ARGUMENT, words);
}

static void a_bad_substitution_is_named(void) {
    const ist_substitution bad[] = {ist_substitute_integer("2x", 1),         ist_substitute_integer(NULL, 1),
                                    ist_substitute_type("T", (ist_scalar)0), ist_substitute_text("A", NULL),
                                    ist_substitute_text("B", "1 /* open"),   {.name = "C"}};
    static const char *const words[] = {
        "'2x'", "(null)", "'T': 0 is no", "'A' is null", "'B' lacks a closing */", "'C' was not made"};
    for (size_t i = 0; i < ISTI_LENGTH(bad); i++)
        check_refused((ist_compile_options){.substitutions = &bad[i], .substitution_count = 1}, words[i]);
    const ist_substitution twice[] = {ist_substitute_integer("N", 1), ist_substitute_integer("N", 2)};
    check_refused((ist_compile_options){LIST(substitution, twice)}, "'N' is substituted twice");
}

static void bad_names_and_lists_are_refused(void) {
    static const char *const names[] = {"", "/a.c", "../a.c", "a/./b.c", "a//b.c", "a/", "a\"b.c"};
    for (size_t i = 0; i < ISTI_LENGTH(names); i++)
        check_refused((ist_compile_options){.name = names[i]}, "cannot name a source");
    const ist_header same[] = {{"kernel.c", ""}}, own[] = {{"isthmus/prelude.h", ""}};
    const char *flags[] = {"-Ifiles"}, *none[] = {NULL};
    check_refused((ist_compile_options){LIST(header, same)}, "two texts are named 'kernel.c'");
    check_refused((ist_compile_options){LIST(header, own)}, "a header of the library");
    check_refused((ist_compile_options){.header_count = 2}, "'headers' is null, but its count is 2");
    check_refused((ist_compile_options){LIST(include_folder, none)}, "include_folders[0] is null");
    check_refused((ist_compile_options){LIST(host_flag, flags)}, "only from include_folders");
    check_refused((ist_compile_options){LIST(kernel, flags)}, "'kernels' is for IST_LANGUAGE_CUDA");
    check_refused((ist_compile_options){.language = IST_LANGUAGE_CUDA}, "name the __global__ functions");
    check_refused((ist_compile_options){.language = (ist_language)2}, "2 is no ist_language");
    check_refused((ist_compile_options){.reserved = {1}}, "reserved word 0");
}

static void cuda_cpp_says_where_it_runs(void) {
    const char *kernels[] = {"f"};
    ist_compile_options options = {.language = IST_LANGUAGE_CUDA, LIST(kernel, kernels)};
    ist_module *module = NULL;
    CHECK_FAILS(ist_module_compile(get_device("emu"), "__global__ void f(int) {}", &options, &module),
                IST_UNAVAILABLE, "runs on cuda only");
}

static void a_missing_compiler_says_what_to_install(void) {
    setenv("ISTHMUS_CC", "files/none", 1);
    CHECK_FAILS(ist_module_precompile(0, "", NULL), IST_UNAVAILABLE, "install gcc or clang");
    unsetenv("ISTHMUS_CC");
    setenv("PATH", "files", 1);
    CHECK_FAILS(ist_module_precompile(0, "", NULL), IST_UNAVAILABLE,
                "PATH has no cc, gcc or clang; install one");
    setenv("ISTHMUS_NVRTC", "files/none.so", 1);
    CHECK_FAILS(ist_module_precompile(90, "", NULL), IST_UNAVAILABLE, "install NVRTC 12 or later");
    setenv("ISTHMUS_NVRTC", "libm.so.6", 1);
    CHECK_FAILS(ist_module_precompile(90, "", NULL), IST_UNAVAILABLE, "lacks nvrtcVersion");
}

static void use_compiler(const char *script) {
    write_file("files/compiler", script, 1);
    CHECK(chmod("files/compiler", S_IRWXU) == 0);
    setenv("ISTHMUS_CC", "files/compiler", 1);
}

static void a_changed_or_broken_compiler_is_noticed(void) {
    use_compiler("#!/bin/sh\nexec cc \"$@\"\n");
    CHECK_OK(ist_module_precompile(0, "", NULL));
    use_compiler("#!/bin/sh\necho no licence\nexit 3\n");
    CHECK_FAILS(ist_module_precompile(0, "", NULL), IST_BAD_DATA, "files/compiler made no code: no licence");
    use_compiler("#!/bin/sh\nkill -KILL $$\n");
    CHECK_FAILS(ist_module_precompile(0, "", NULL), IST_UNAVAILABLE, "ended by signal 9");
}

static void a_file_that_changes_during_a_compilation_is_not_cached_as_it_was(void) {
    const char *folders[] = {"files"}, *source = "#include \"changing.h\"";
    ist_compile_options options = {LIST(include_folder, folders)};
    use_compiler("#!/bin/sh\necho >>files/changing.h\nexec cc \"$@\"\n");
    for (int i = 0; i < 2; i++) {
        write_file("files/changing.h", "", 1);
        CHECK_OK(ist_module_precompile(0, source, &options));
    }
    CHECK_EQUAL(cache_info().compilations, 2);
}

static void a_program_may_ignore_its_children(void) {
    signal(SIGCHLD, SIG_IGN);
    CHECK_OK(ist_module_precompile(0, "", NULL));
    CHECK_FAILS(ist_module_precompile(0, "#error stop", NULL), IST_BAD_DATA, "stop");
}

/* Such a program is not told how the compiler ended. */
static void half_of_the_code_is_neither_run_nor_cached(void) {
    signal(SIGCHLD, SIG_IGN);
    use_compiler("#!/bin/sh\ncc \"$@\"\ntruncate -s 5000 \"$TMPDIR/code.so\"\nkill -KILL $$\n");
    for (int i = 0; i < 2; i++)
        CHECK_FAILS(ist_module_precompile(0, "", NULL), IST_BAD_DATA, "made no code");
    CHECK_EQUAL(cache_info().disk_hits, 0);
}

/* As under nohup. */
static void the_compiler_ignores_the_signals_that_the_program_does(void) {
    signal(SIGHUP, SIG_IGN);
    use_compiler("#!/bin/sh\nkill -HUP $$\nexec cc \"$@\"\n");
    CHECK_OK(ist_module_precompile(0, "", NULL));
}

/* It would hold the program's pipes and locks for as long as it runs, or a server that it starts. */
static void the_compiler_gets_none_of_the_programs_files(void) {
#if __GLIBC_PREREQ(2, 34)
    CHECK(dup2(STDOUT_FILENO, 9) == 9);
    use_compiler("#!/bin/sh\ntest ! -e /dev/fd/9 && exec cc \"$@\"\n");
    CHECK_OK(ist_module_precompile(0, "", NULL));
#endif
}

static void a_daemon_needs_neither_standard_streams_nor_a_path(void) {
    unsetenv("PATH");
    int messages = dup(STDERR_FILENO);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        close(descriptor);
    ist_status status = ist_module_precompile(0, "#warning from a daemon", NULL);
    CHECK(fcntl(STDIN_FILENO, F_GETFD) < 0 && dup2(messages, STDERR_FILENO) == STDERR_FILENO);
    CHECK_OK(status);
    check_log_has("from a daemon");
}

/* gcc 12 links a constructor that flushes subnormal numbers. */
static void fast_mathematics_in_a_kernel_leaves_the_programs_alone(void) {
    const char *flags[] = {"-ffast-math"};
    CHECK_OK(ist_module_precompile(0, "", &(ist_compile_options){LIST(host_flag, flags)}));
    volatile double least = DBL_MIN;
    CHECK(least / 2 > 0);
}

static void a_changed_file_that_a_flag_names_is_seen(void) {
    const char *flags[] = {"files/more.c"};
    ist_compile_options options = {LIST(host_flag, flags)};
    write_file(flags[0], "int more;", 1);
    CHECK_OK(ist_module_precompile(0, "", &options));
    write_file(flags[0], "#error changed", 1);
    CHECK_FAILS(ist_module_precompile(0, "", &options), IST_BAD_DATA, "changed");
}

static void a_missing_scratch_folder_is_named(void) {
    setenv("TMPDIR", "files/none", 1);
    CHECK_FAILS(ist_module_precompile(0, "/* new */", NULL), IST_IO_ERROR,
                "files/none, which TMPDIR chooses");
}

static void flags_and_folders_arrive_whole_and_debug_keeps_checks(void) {
    const char *flags[] = {"-DSUM=1 + 2"}, *folders[] = {"files/a b;$c"};
    CHECK(mkdir(folders[0], S_IRWXU) == 0);
    write_file("files/a b;$c/a.h", "#if SUM != 3 || defined(NDEBUG)\n#error wrong\n#endif\n", 1);
    ist_compile_options options = {.is_debug = true, LIST(host_flag, flags), LIST(include_folder, folders)};
    CHECK_OK(ist_module_precompile(0, "#include <a.h>", &options));
    options.is_debug = false;
    CHECK_FAILS(ist_module_precompile(0, "#include <a.h>", &options), IST_BAD_DATA, "a.h:2");
}

static void errors_in_macros_and_of_the_linker_reach_the_message(void) {
    CHECK_FAILS(ist_module_precompile(0, "\nIST_RECORD(gappy, (char, a), (double, b));", NULL), IST_BAD_DATA,
                "hidden padding");
    CHECK(strstr(ist_last_error(), "kernel.c:2:"));
    CHECK_FAILS(ist_module_precompile(0, "int lost(void);\nint f(void) { return lost(); }", NULL),
                IST_BAD_DATA, "lost");
}

int main(void) {
    begin_compiling();
    RUN_ALONE(a_missing_compiler_says_what_to_install);
    RUN_ALONE(a_changed_or_broken_compiler_is_noticed);
    RUN_ALONE(a_file_that_changes_during_a_compilation_is_not_cached_as_it_was);
    RUN_ALONE(a_program_may_ignore_its_children);
    RUN_ALONE(half_of_the_code_is_neither_run_nor_cached);
    RUN_ALONE(the_compiler_ignores_the_signals_that_the_program_does);
    RUN_ALONE(the_compiler_gets_none_of_the_programs_files);
    RUN_ALONE(a_daemon_needs_neither_standard_streams_nor_a_path);
    RUN_ALONE(fast_mathematics_in_a_kernel_leaves_the_programs_alone);
    RUN_ALONE(a_changed_file_that_a_flag_names_is_seen);
    RUN_ALONE(a_missing_scratch_folder_is_named);
    RUN(a_bad_substitution_is_named);
    RUN(bad_names_and_lists_are_refused);
    RUN(cuda_cpp_says_where_it_runs);
    RUN(flags_and_folders_arrive_whole_and_debug_keeps_checks);
    RUN(errors_in_macros_and_of_the_linker_reach_the_message);
    end_compiling();
    return 0;
}
