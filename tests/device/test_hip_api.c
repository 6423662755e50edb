/* Checks the library's declarations of HIP and hiprtc against AMD's headers. */
#include "check.h"

#ifdef HAS_HEADERS

#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#include <hip/hiprtc.h>

/* Gives the library's handles HIP's types, so that prototypes compare. */
#define CUstream_st ihipStream_t
#define CUevent_st ihipEvent_t
#define CUmod_st ihipModule_t
#define CUfunc_st ihipModuleSymbol_t

/* The two forms of a list differ only in const. */
#define ISTI_HIPRTC_STRINGS                                                                                  \
    __typeof__(_Generic(&hiprtcCompileProgram, hiprtcResult(*)(hiprtcProgram, int, const char **)            \
                        : (const char **)0, default                                                          \
                        : (const char *const *)0))
#include "device/backends/hip_api.h"

#define SPELLING(name) #name

/* A header that makes a name a macro has superseded that symbol. */
#define CHECK_TYPE(symbol, ...)                                                                              \
    CHECK(__builtin_types_compatible_p(__typeof__(symbol), __VA_ARGS__));                                    \
    CHECK(strcmp(#symbol, SPELLING(symbol)) == 0);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a type */
#define CHECK_OWN(result, symbol, parameters) CHECK_TYPE(symbol, result parameters)
#define CHECK_TWIN(symbol, cuda_symbol) CHECK_TYPE(symbol, __typeof__(*(isti_cuda_functions){0}.cuda_symbol))

static void prototypes_are_amds(void) {
    ISTI_HIP_FUNCTIONS(CHECK_OWN)
    ISTI_HIPRTC_FUNCTIONS(CHECK_OWN)
    ISTI_HIP_TWINS(CHECK_TWIN)
    ISTI_HIP_CAPTURE_TWINS(CHECK_TWIN)
    CHECK_TYPE(hipGetLastError, hipError_t(void))
    CHECK(
        __builtin_types_compatible_p(__typeof__(hipGetDeviceProperties), cu_result(hipDeviceProp_t *, int)));
}

static void the_comparison_sees_a_wrong_handle(void) {
    CHECK(!__builtin_types_compatible_p(__typeof__(hipEventQuery), cu_result(cu_stream)));
}

#define CHECK_CONSTANT(name, value) CHECK_EQUAL(ISTI_##name, name);
#define CHECK_TWIN_CONSTANT(name, cuda_name) CHECK_EQUAL(ISTI_##cuda_name, name);
#define CHECK_ATTRIBUTE(name, value, cuda_name) CHECK_EQUAL(value, hipDeviceAttribute##name);

static void constants_are_amds(void) {
    ISTI_HIP_CONSTANTS(CHECK_CONSTANT)
    ISTI_HIP_TWIN_CONSTANTS(CHECK_TWIN_CONSTANT)
    ISTI_HIP_ATTRIBUTES(CHECK_ATTRIBUTE)
    CHECK_EQUAL(ISTI_HIP_MEMORY_TYPE_HOST(HIP_VERSION_MAJOR), hipMemoryTypeHost);
    CHECK_EQUAL(ISTI_HIP_MEMORY_TYPE_DEVICE(HIP_VERSION_MAJOR), hipMemoryTypeDevice);
    CHECK_EQUAL(HIP_VERSION_MAJOR * ISTI_HIP_MAJOR_UNIT + HIP_VERSION_MINOR * ISTI_HIP_MINOR_UNIT +
                    HIP_VERSION_PATCH,
                HIP_VERSION);
#ifdef hipHostRegisterReadOnly
    CHECK_EQUAL(ISTI_CU_MEMHOSTREGISTER_READ_ONLY, hipHostRegisterReadOnly);
#endif
}

static void structs_have_amds_layout(void) {
    CHECK_EQUAL(sizeof(hip_pointer), sizeof(hipPointerAttribute_t));
    CHECK_EQUAL(offsetof(hip_pointer, device), offsetof(hipPointerAttribute_t, device));
    CHECK_EQUAL(offsetof(hip_pointer, is_managed), offsetof(hipPointerAttribute_t, isManaged));
    CHECK(2 * sizeof(hipDeviceProp_t) < sizeof(hip_properties));
    CHECK_EQUAL(offsetof(hipDeviceProp_t, name), 0);
    CHECK_EQUAL(sizeof(hipDeviceProp_t){0}.name, offsetof(hip_properties, rest));
    CHECK(offsetof(hipDeviceProp_t, gcnArchName) >= offsetof(hip_properties, rest));
}

int main(void) {
    printf("ROCm %d.%d\n", HIP_VERSION_MAJOR, HIP_VERSION_MINOR);
    RUN(prototypes_are_amds);
    RUN(the_comparison_sees_a_wrong_handle);
    RUN(constants_are_amds);
    RUN(structs_have_amds_layout);
    return 0;
}

#else

int main(void) {
    skip_because("HIP's headers were not found");
}

#endif
