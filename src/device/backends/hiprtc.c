#include "device/backends/hiprtc.h"

#include "base/failure.h"
#include "device/backends/hip_runtime.h"
#include "device/backends/symbols.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>

/* By default it keeps subnormals, and rounds quotients correctly. */
static const char *const own_flags[] = {"-std=c++17", "-O3", "-ffp-contract=off"};

static struct {
    ISTI_HIPRTC_FUNCTIONS(ISTI_HIP_MEMBER)
    isti_failure failure;
} hiprtc;

#define SYMBOL(result, name, parameters) {#name, &hiprtc.name},

/* It is part of the runtime in early releases of ROCm 5, and lies beside it in later ones. */
static void open_library(void) {
    static const isti_symbol symbols[] = {ISTI_HIPRTC_FUNCTIONS(SYMBOL)};
    char path[PATH_MAX + 32];
    int folder_length = (int)(strrchr(isti_hip.path, '/') + 1 - isti_hip.path);
    snprintf(path, sizeof path, "%.*slibhiprtc.so.%d", folder_length, isti_hip.path, isti_hip.major);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library && !isti_find_symbols(isti_hip.library, symbols, ISTI_LENGTH(symbols)))
        return;
    if (!library)
        library = dlopen(path + folder_length, RTLD_NOW | RTLD_LOCAL);
    if (!library || isti_find_symbols(library, symbols, ISTI_LENGTH(symbols)))
        isti_failure_keep(&hiprtc.failure,
                          ist_fail(IST_UNAVAILABLE, "kernels need hiprtc; install %.512s", path));
}

static ist_status require_library(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_library);
    return isti_failure_raise(&hiprtc.failure);
}

/* The compiler comes with the runtime, and has no version of its own that tells releases apart. */
ist_status isti_hiprtc_identify(isti_sha256 *hash) {
    IST_TRY(require_library());
    struct stat file = {0};
    stat(isti_hip.path, &file);
    isti_sha256_add_text(hash, isti_hip.path);
    isti_sha256_add_number(hash, (uint64_t)file.st_mtim.tv_sec);
    isti_sha256_add_number(hash, (uint64_t)isti_hip.version);
    for (size_t i = 0; i < ISTI_LENGTH(own_flags); i++)
        isti_sha256_add_text(hash, own_flags[i]);
    return IST_OK;
}

static hiprtc_result fetch(hiprtc_program program, hiprtc_result (*measure)(hiprtc_program, size_t *),
                           hiprtc_result (*copy)(hiprtc_program, char *), isti_text *out) {
    size_t bytes = 0;
    hiprtc_result result = measure(program, &bytes);
    char *room = bytes ? isti_text_extend(out, bytes) : NULL;
    return room ? copy(program, room) : bytes ? ISTI_HIPRTC_ERROR_OUT_OF_MEMORY : result;
}

static hiprtc_result run(hiprtc_program program, const char *architecture, isti_text *code, isti_text *log) {
    char target[sizeof "--gpu-architecture=" + ISTI_HIP_ARCHITECTURE_BYTES];
    snprintf(target, sizeof target, "--gpu-architecture=%s", architecture);
    const char *flags[ISTI_LENGTH(own_flags) + 1];
    memcpy(flags, own_flags, sizeof own_flags);
    flags[ISTI_LENGTH(own_flags)] = target;
    hiprtc_result result =
        hiprtc.hiprtcCompileProgram(program, (int)ISTI_LENGTH(flags) - !*architecture, flags);
    fetch(program, hiprtc.hiprtcGetProgramLogSize, hiprtc.hiprtcGetProgramLog, log);
    log->length = strlen(isti_text_string(log));
    return result == ISTI_HIPRTC_SUCCESS
               ? fetch(program, hiprtc.hiprtcGetCodeSize, hiprtc.hiprtcGetCode, code)
               : result;
}

ist_status isti_hiprtc_compile(const char *architecture, const char *source, isti_text *code,
                               isti_text *log) {
    IST_TRY(require_library());
    hiprtc_program program = NULL;
    hiprtc_result result = hiprtc.hiprtcCreateProgram(&program, source, "program.hip", 0, NULL, NULL);
    if (result == ISTI_HIPRTC_SUCCESS) {
        result = run(program, architecture, code, log);
        hiprtc.hiprtcDestroyProgram(&program);
    }
    if (result == ISTI_HIPRTC_ERROR_COMPILATION)
        return ist_fail(IST_BAD_DATA, "hiprtc rejects the source");
    if (result == ISTI_HIPRTC_ERROR_OUT_OF_MEMORY)
        return ist_fail(IST_OUT_OF_MEMORY, "hiprtc ran out of memory");
    return result == ISTI_HIPRTC_SUCCESS && code->length
               ? IST_OK
               : ist_fail(IST_DEVICE_ERROR, "hiprtc made no code (error %u)", result);
}
