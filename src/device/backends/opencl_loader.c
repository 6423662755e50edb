/* Opening OpenCL's loader, and putting its errors into words. */
#include "base/failure.h"
#include "base/settings.h"
#include "device/backends/explanation.h"
#include "device/backends/opencl.h"
#include "device/backends/symbols.h"

#include <stdarg.h>
#include <stdio.h>

isti_opencl_functions isti_opencl;

#define SYMBOL(result, name, parameters) {#name, &isti_opencl.name},

ist_status isti_opencl_open_loader(void) {
    static const isti_symbol symbols[] = {ISTI_OPENCL_FUNCTIONS(SYMBOL)};
    const char *chosen = isti_setting("ISTHMUS_OPENCL"), *name = chosen ? chosen : "libOpenCL.so.1";
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return ist_fail(IST_UNAVAILABLE, "no OpenCL loader was found (%s)", dlerror());
    const char *missing = isti_find_symbols(library, symbols, ISTI_LENGTH(symbols));
    if (missing)
        return ist_fail(IST_UNAVAILABLE, "%.256s lacks %s; install a loader of OpenCL 2.0 or later", name,
                        missing);
    return IST_OK;
}

static const isti_explanation explanations[] = {
    {ISTI_CL_DEVICE_NOT_AVAILABLE, IST_UNAVAILABLE, "the device is busy or switched off"},
    {ISTI_CL_MEM_OBJECT_ALLOCATION_FAILURE, IST_OUT_OF_MEMORY, "out of memory"},
    {ISTI_CL_OUT_OF_RESOURCES, IST_DEVICE_ERROR, "the device is out of resources, or earlier work failed"},
    {ISTI_CL_OUT_OF_HOST_MEMORY, IST_OUT_OF_MEMORY, "the driver is out of the host's memory"},
    {ISTI_CL_PROFILING_INFO_NOT_AVAILABLE, IST_INVALID_ARGUMENT, "their queue was created without profiling"},
    {ISTI_CL_MEM_COPY_OVERLAP, IST_INVALID_ARGUMENT, "the source and the destination overlap"},
    {ISTI_CL_BUILD_PROGRAM_FAILURE, IST_BAD_DATA, "the driver rejects the source"},
    {ISTI_CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, IST_DEVICE_ERROR, "earlier work failed"},
    {ISTI_CL_INVALID_DEVICE, IST_INVALID_ARGUMENT, "that is no device of the context"},
    {ISTI_CL_INVALID_CONTEXT, IST_INVALID_ARGUMENT, "that is no context"},
    {ISTI_CL_INVALID_KERNEL_NAME, IST_BAD_DATA, "the driver's compiler did not see it"},
    {ISTI_CL_INVALID_WORK_GROUP_SIZE, IST_INVALID_ARGUMENT, "the device allows no block of that size"},
    {ISTI_CL_INVALID_WORK_ITEM_SIZE, IST_INVALID_ARGUMENT, "the device allows no block of that shape"},
    {ISTI_CL_INVALID_BUFFER_SIZE, IST_OUT_OF_MEMORY, "the device allows no block of that size"},
    {ISTI_CL_INVALID_GLOBAL_WORK_SIZE, IST_INVALID_ARGUMENT, "the device allows no grid of that size"},
};

ist_status isti_opencl_check(const ist_device *device, ocl_result result, const char *action, ...) {
    if (result == ISTI_CL_SUCCESS)
        return IST_OK;
    char attempt[ISTI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, action);
    vsnprintf(attempt, sizeof attempt, action, arguments);
    va_end(arguments);
    ist_status status = isti_explain(explanations, ISTI_LENGTH(explanations), "OpenCL", result, NULL);
    return ist_fail(status, "%s: cannot %s: %s", device->name, attempt, ist_last_error());
}
