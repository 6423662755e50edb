/* The stand-in's hiprtc. NVRTC compiles the prelude's branch for HIP, with a few of clang's built-in
 * functions supplied. The fake driver runs no code, so for that one the source serves as the code. */
#include "hip_over_cuda.h"

#include "device/backends/nvrtc.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define ERROR_INVALID_OPTION 5

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declarator */
#define DECLARE(result, symbol, parameters) result symbol parameters;
ISTI_HIPRTC_FUNCTIONS(DECLARE)

struct _hiprtcProgram {
    isti_text source, code, log;
};

_Atomic int hiprtc_compilations;

static const char preamble[] =
    "#undef __CUDA_ARCH__\n#undef __CUDACC__\n#undef __CUDACC_RTC__\n"
    "#define __HIPCC_RTC__\n"
    "#define __extension__\n"
    "#define __ATOMIC_RELAXED 0\n"
    "#define __builtin_memcpy memcpy\n"
    "#define __builtin_memset memset\n"
    "#define __builtin_offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))\n"
    "#define __atomic_fetch_add(address, value, order) atomicAdd(address, value)\n"
    "#define __atomic_load_n(address, order) (*(volatile decltype(+*address) *)(address))\n"
    "#define __atomic_exchange_n(address, value, order) atomicExch(address, value)\n"
    "template <class T> bool __atomic_compare_exchange_n(T *address, T *old, T value, bool, int, int) {\n"
    "    T expected = *old;\n"
    "    if constexpr (sizeof(T) == 4) *old = atomicCAS((unsigned *)address, expected, value);\n"
    "    else *old = atomicCAS((unsigned long long *)address, expected, value);\n"
    "    return *old == expected;\n"
    "}\n";

hiprtc_result hiprtcCreateProgram(hiprtc_program *program, const char *source, const char *name,
                                  int header_count, const char **headers, const char **header_names) {
    (void)name, (void)header_count, (void)headers, (void)header_names;
    *program = calloc(1, sizeof **program);
    if (!*program)
        return ISTI_HIPRTC_ERROR_OUT_OF_MEMORY;
    isti_text_print(&(*program)->source, "%s%s", preamble, source);
    return ISTI_HIPRTC_SUCCESS;
}

hiprtc_result hiprtcDestroyProgram(hiprtc_program *program) {
    isti_text_release(&(*program)->source);
    isti_text_release(&(*program)->code);
    isti_text_release(&(*program)->log);
    free(*program);
    return ISTI_HIPRTC_SUCCESS;
}

static const char *find_option(int count, const char **options, const char *start) {
    for (int i = 0; i < count; i++)
        if (strncmp(options[i], start, strlen(start)) == 0)
            return options[i] + strlen(start);
    return NULL;
}

static bool is_over_fake_driver(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    return driver && dlsym(driver, "fake_cuda");
}

hiprtc_result hiprtcCompileProgram(hiprtc_program program, int option_count, const char **options) {
    const char *capability =
        find_option(option_count, options, "--gpu-architecture=" HIP_OVER_CUDA_ARCHITECTURE);
    if (!capability)
        return ERROR_INVALID_OPTION;
    hiprtc_compilations++;
    if (is_over_fake_driver()) {
        isti_text_add(&program->code, program->source.bytes, program->source.length);
        return ISTI_HIPRTC_SUCCESS;
    }
    isti_text target = {0}, symbols = {0};
    isti_text_print(&target, "-arch=sm_%s", capability);
    const char *flags[] = {target.bytes,
                           "-std=c++17",
                           "-device-int128",
                           "-default-device",
                           "-w",
                           find_option(option_count, options, "-ffp-contract=off") ? "-fmad=false"
                                                                                   : "-fmad=true"};
    isti_nvrtc nvrtc;
    isti_nvrtc_job job = {"program.cu", program->source.bytes, flags, ISTI_LENGTH(flags)};
    ist_status status = isti_nvrtc_open((isti_nvrtc_target){(uint32_t)strtoul(capability, NULL, 10)}, &nvrtc);
    if (status == IST_OK)
        status = isti_nvrtc_compile(&nvrtc, &job, &program->code, &symbols, &program->log);
    if (status != IST_OK)
        isti_text_print(&program->log, "%s\n", ist_last_error());
    isti_text_release(&target);
    return status == IST_OK ? ISTI_HIPRTC_SUCCESS : ISTI_HIPRTC_ERROR_COMPILATION;
}

hiprtc_result hiprtcGetProgramLogSize(hiprtc_program program, size_t *bytes) {
    *bytes = program->log.length;
    return ISTI_HIPRTC_SUCCESS;
}

hiprtc_result hiprtcGetProgramLog(hiprtc_program program, char *log) {
    memcpy(log, program->log.bytes, program->log.length);
    return ISTI_HIPRTC_SUCCESS;
}

hiprtc_result hiprtcGetCodeSize(hiprtc_program program, size_t *bytes) {
    *bytes = program->code.length;
    return ISTI_HIPRTC_SUCCESS;
}

hiprtc_result hiprtcGetCode(hiprtc_program program, char *code) {
    memcpy(code, program->code.bytes, program->code.length);
    return ISTI_HIPRTC_SUCCESS;
}
