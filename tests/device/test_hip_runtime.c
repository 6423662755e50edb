/* AMD's real runtime, which needs no GPU for these. The arguments are the architectures to compile for. */
#include "device/backends/hip_runtime.h"
#include "device/backends/hiprtc.h"
#include "fixtures.h"
#include "kernel/compile/driver.h"
#include "kernel/compile/flatten.h"

#include <elf.h>

#include "built_in_programs.h"

#define DECLARE(name) IST_DECLARE_PROGRAM(name);
BUILT_IN_PROGRAMS(DECLARE)

static const char *architecture;

static void no_gpu_is_a_reason(void) {
    ist_device *device = NULL;
    if (access("/dev/kfd", F_OK) == 0) {
        puts("  skipped: this machine has AMD's driver");
        return;
    }
    CHECK_FAILS(ist_device_get("hip", &device), IST_UNAVAILABLE,
                "hip:0 is unavailable: the HIP runtime finds no GPU");
    CHECK_EQUAL(ist_space_of(&device).kind, IST_MEMORY_HOST);
}

static void compile(const isti_text *source, isti_text *code) {
    isti_text log = {0};
    ist_status status = isti_hiprtc_compile(architecture, source->bytes, code, &log);
    if (status != IST_OK)
        fputs(isti_text_string(&log), stderr);
    CHECK_OK(status);
    isti_text_release(&log);
}

static void check_compiles(const ist_program *program) {
    isti_text source = {0}, code = {0};
    printf("  %s\n", program->name);
    fflush(stdout);
    CHECK_OK(isti_program_flatten(program, &source));
    compile(&source, &code);
    const Elf64_Ehdr *file = memmem(code.bytes, code.length, ELFMAG, SELFMAG);
    CHECK(file && file->e_machine == EM_AMDGPU);
    for (const ist_program_entry *entry = program->entries; entry; entry = entry->next) {
        char symbol[256];
        int length = snprintf(symbol, sizeof symbol, "ist_entry_%s.kd", entry->name);
        CHECK(memmem(code.bytes, code.length, symbol, (size_t)length));
    }
    isti_text_release(&source);
    isti_text_release(&code);
}

#define CHECK_COMPILES(name) check_compiles(name());

static void every_built_in_kernel_compiles(void) {
    BUILT_IN_PROGRAMS(CHECK_COMPILES)
}

static void check_prelude_compiles_after(const char *head) {
    static const char *const folders[] = {KERNEL_FOLDER};
    ist_header file = {"user.c", "#include \"prelude_kernels.c\"\n"};
    isti_text source = {0}, code = {0};
    isti_text_print(&source, "%s", head);
    CHECK_OK(isti_flatten(&(isti_sources){&file, 1, folders, ISTI_LENGTH(folders)}, &source));
    compile(&source, &code);
    isti_text_release(&source);
    isti_text_release(&code);
}

static void the_standard_integers_are_there(void) {
    check_prelude_compiles_after("");
}

/* glibc's 64-bit types are long. The new names get round those that ROCm 5 and 6 have declared. */
static void the_prelude_gives_way_to_a_c_library(void) {
    check_prelude_compiles_after("#define int64_t glibc_int64_t\n#define uint64_t glibc_uint64_t\n"
                                 "#include <stdint.h>\n");
}

static void a_mistake_is_bad_data_with_its_place(void) {
    isti_text code = {0}, log = {0};
    CHECK_FAILS(isti_hiprtc_compile(architecture, "#line 7 \"mine.c\"\nint x = missing;", &code, &log),
                IST_BAD_DATA, "rejects");
    CHECK(strstr(log.bytes, "mine.c:7"));
    isti_text_release(&log);
}

int main(int argc, char **argv) {
    ist_device *device = NULL;
    ist_device_get("hip", &device);
    if (!isti_hip.library)
        skip_because(ist_last_error());
    printf("%s\n", isti_hip.path);
    RUN(no_gpu_is_a_reason);
    for (int i = 1; i < argc; i++) {
        architecture = argv[i];
        RUN(a_mistake_is_bad_data_with_its_place);
        RUN(the_standard_integers_are_there);
        RUN(the_prelude_gives_way_to_a_c_library);
        RUN(every_built_in_kernel_compiles);
    }
    return 0;
}
