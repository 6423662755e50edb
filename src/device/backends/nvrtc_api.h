/* The part of NVRTC's interface that the library uses, declared here so that no toolkit is needed.
 * tests/device/test_cuda_api.c checks it all against the toolkit's nvrtc.h. */
#ifndef ISTI_DEVICE_BACKENDS_NVRTC_API_H
#define ISTI_DEVICE_BACKENDS_NVRTC_API_H

#include <stddef.h>

typedef struct _nvrtcProgram *nvrtc_program;
typedef unsigned nvrtc_result;

/* X(the vendor's name, value). Here each is known as ISTI_ and that name. */
#define ISTI_NVRTC_CONSTANTS(X)                                                                              \
    X(NVRTC_SUCCESS, 0)                                                                                      \
    X(NVRTC_ERROR_OUT_OF_MEMORY, 1)                                                                          \
    X(NVRTC_ERROR_INVALID_OPTION, 5)                                                                         \
    X(NVRTC_ERROR_COMPILATION, 6)                                                                            \
    X(NVRTC_ERROR_BUILTIN_OPERATION_FAILURE, 7)

/* X(symbol, parameters). Each returns an nvrtc_result. */
#define ISTI_NVRTC_FUNCTIONS(X)                                                                              \
    X(nvrtcVersion, (int *major, int *minor))                                                                \
    X(nvrtcGetNumSupportedArchs, (int *count))                                                               \
    X(nvrtcGetSupportedArchs, (int *architectures))                                                          \
    X(nvrtcCreateProgram, (nvrtc_program * program, const char *source, const char *name, int header_count,  \
                           const char *const *headers, const char *const *header_names))                     \
    X(nvrtcDestroyProgram, (nvrtc_program * program))                                                        \
    X(nvrtcAddNameExpression, (nvrtc_program program, const char *expression))                               \
    X(nvrtcCompileProgram, (nvrtc_program program, int option_count, const char *const *options))            \
    X(nvrtcGetProgramLogSize, (nvrtc_program program, size_t * bytes))                                       \
    X(nvrtcGetProgramLog, (nvrtc_program program, char *log))                                                \
    X(nvrtcGetCUBINSize, (nvrtc_program program, size_t * bytes))                                            \
    X(nvrtcGetCUBIN, (nvrtc_program program, char *cubin))                                                   \
    X(nvrtcGetLoweredName, (nvrtc_program program, const char *expression, const char **symbol))

#define ISTI_NVRTC_ENUMERATOR(name, value) ISTI_##name = (value),
enum {
    ISTI_NVRTC_CONSTANTS(ISTI_NVRTC_ENUMERATOR)
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declarator */
#define ISTI_NVRTC_MEMBER(symbol, parameters) nvrtc_result(*symbol) parameters;
typedef struct isti_nvrtc_functions {
    ISTI_NVRTC_FUNCTIONS(ISTI_NVRTC_MEMBER)
} isti_nvrtc_functions;

#endif
