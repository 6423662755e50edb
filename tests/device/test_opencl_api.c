/* Checks the library's declarations of OpenCL against Khronos's headers. */
#include "check.h"

#if __has_include(<CL/cl_ext.h>)

#include "device/backends/opencl_api.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_ext.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a type */
#define HAS_TYPE(result, symbol, parameters)                                                                 \
    __builtin_types_compatible_p(__typeof__(symbol), result parameters)
#define CHECK_FUNCTION(...) CHECK(HAS_TYPE(__VA_ARGS__));

static void prototypes_are_khronoss(void) {
    ISTI_OPENCL_FUNCTIONS(CHECK_FUNCTION)
    ISTI_USM_FUNCTIONS(CHECK_FUNCTION)
}

static void the_comparison_sees_a_wrong_width(void) {
    CHECK(!HAS_TYPE(void *, clSVMAlloc, (ocl_context, uint32_t, size_t, uint32_t)));
}

#define CHECK_CONSTANT(name, value) CHECK_EQUAL(ISTI_##name, name);

static void constants_are_khronoss(void) {
    ISTI_OPENCL_CONSTANTS(CHECK_CONSTANT)
    CHECK_EQUAL(ISTI_CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_ALL);
}

int main(void) {
    RUN(prototypes_are_khronoss);
    RUN(the_comparison_sees_a_wrong_width);
    RUN(constants_are_khronoss);
    return 0;
}

#else

int main(void) {
    skip_because("OpenCL's headers were not found");
}

#endif
