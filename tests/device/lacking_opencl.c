/* A loader that passes every call to the real one, but hides what LACKING_OPENCL names: an extension, or the
 * number of a property, which then reads as 0. With "variadics" it poses as NVIDIA's driver, and refuses such
 * macros. */
#include "device/backends/opencl_api.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

__typeof__(*(isti_opencl_functions){0}.clGetDeviceInfo) clGetDeviceInfo;
__typeof__(*(isti_opencl_functions){0}.clCreateProgramWithSource) clCreateProgramWithSource;

static void find_real(const char *name, void *function) {
    void *address = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), name);
    memcpy(function, &address, sizeof address);
}

ocl_program clCreateProgramWithSource(ocl_context context, uint32_t count, const char **texts,
                                      const size_t *lengths, ocl_result *result) {
    __typeof__(clCreateProgramWithSource) *real = NULL;
    find_real("clCreateProgramWithSource", &real);
    const char *refusal = "#error variadic macros are not supported\n";
    return real(context, count, strstr(texts[0], "__VA_ARGS__") ? &refusal : texts, lengths, result);
}

ocl_result clGetDeviceInfo(ocl_device device, uint32_t name, ISTI_OCL_ANSWER) {
    __typeof__(clGetDeviceInfo) *real = NULL;
    find_real("clGetDeviceInfo", &real);
    ocl_result result = real(device, name, room, value, bytes);
    const char *hidden = getenv("LACKING_OPENCL");
    if (result != ISTI_CL_SUCCESS || !value || !hidden)
        return result;
    if (name == strtoul(hidden, NULL, 10))
        memset(value, 0, room);
    if (name == ISTI_CL_DEVICE_VENDOR_ID && strcmp(hidden, "variadics") == 0)
        *(uint32_t *)value = 0x10de;
    char *place = name == ISTI_CL_DEVICE_EXTENSIONS ? strstr(value, hidden) : NULL;
    if (place && strncmp(hidden, "cl_", 3) == 0)
        *place = 'x';
    return result;
}
