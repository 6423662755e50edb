/* A loader that passes every call to the real one, but hides what LACKING_OPENCL names: an extension, or the
 * number of a property, which then reads as 0. */
#include "device/backends/opencl_api.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

ocl_result clGetDeviceInfo(ocl_device device, uint32_t name, ISTI_OCL_ANSWER);

ocl_result clGetDeviceInfo(ocl_device device, uint32_t name, ISTI_OCL_ANSWER) {
    __typeof__(clGetDeviceInfo) *real = NULL;
    void *address = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetDeviceInfo");
    memcpy(&real, &address, sizeof address);
    ocl_result result = real(device, name, room, value, bytes);
    const char *hidden = getenv("LACKING_OPENCL");
    if (result != ISTI_CL_SUCCESS || !value)
        return result;
    if (name == strtoul(hidden, NULL, 10))
        memset(value, 0, room);
    char *place = name == ISTI_CL_DEVICE_EXTENSIONS ? strstr(value, hidden) : NULL;
    if (place && strncmp(hidden, "cl_", 3) == 0)
        *place = 'x';
    return result;
}
