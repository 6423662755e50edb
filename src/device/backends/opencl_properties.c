/* What an OpenCL device tells of itself, and whether that is enough for the library. */
#include "base/checked.h"
#include "base/settings.h"
#include "device/backends/opencl.h"

#include <stdio.h>
#include <string.h>

#define MAX_AXES 16

uint64_t isti_opencl_number(ocl_device device, uint32_t name) {
    union {
        uint32_t narrow;
        uint64_t wide;
    } value = {.wide = 0};
    size_t bytes = 0;
    if (isti_opencl.clGetDeviceInfo(device, name, sizeof value, &value, &bytes) != ISTI_CL_SUCCESS)
        return 0;
    return bytes == sizeof value.narrow ? value.narrow : value.wide;
}

#define NUMBER(name) isti_opencl_number(device->id, ISTI_CL_DEVICE_##name)

/* Adds nothing if the device does not tell. */
static void add_text(ocl_device device, uint32_t name, isti_text *out) {
    size_t bytes = 0, start = out->length;
    if (isti_opencl.clGetDeviceInfo(device, name, 0, NULL, &bytes) != ISTI_CL_SUCCESS || bytes == 0)
        return;
    char *room = isti_text_extend(out, bytes);
    bool is_read = room && isti_opencl.clGetDeviceInfo(device, name, bytes, room, NULL) == ISTI_CL_SUCCESS;
    isti_text_cut(out, start + (is_read ? strnlen(room, bytes) : 0));
}

static void read_text(ocl_device device, uint32_t name, char *out, size_t room) {
    isti_text text = {0};
    add_text(device, name, &text);
    snprintf(out, room, "%s", isti_text_string(&text));
    isti_text_release(&text);
}

static bool has_extension(const isti_opencl_device *device, const char *name) {
    isti_text list = {0};
    char word[128];
    snprintf(word, sizeof word, " %s ", name);
    isti_text_add(&list, " ", 1);
    add_text(device->id, ISTI_CL_DEVICE_EXTENSIONS, &list);
    isti_text_add(&list, " ", 1);
    bool is_listed = strstr(isti_text_string(&list), word) != NULL;
    isti_text_release(&list);
    return is_listed;
}

/* The geometry's error bounds, and results that have the same bits everywhere, rest on this arithmetic. */
static const char *first_lack(const isti_opencl_device *device) {
    if (!NUMBER(AVAILABLE) || !NUMBER(COMPILER_AVAILABLE))
        return "a working driver with a compiler";
    if (NUMBER(ADDRESS_BITS) != 8 * sizeof(void *) ||
        !NUMBER(ENDIAN_LITTLE) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        return "the host's size of pointers and order of bytes";
    if (!has_extension(device, "cl_khr_fp64"))
        return "float64 (cl_khr_fp64)";
    if (!has_extension(device, "cl_khr_int64_base_atomics") ||
        !has_extension(device, "cl_khr_int64_extended_atomics"))
        return "64-bit atomics (cl_khr_int64_base_atomics and cl_khr_int64_extended_atomics)";
    if (!(NUMBER(SINGLE_FP_CONFIG) & ISTI_CL_FP_DENORM))
        return "subnormal float32 numbers";
    /* A CPU's own instructions round correctly. Intel's driver uses them when asked, but does not claim to.
     */
    if (!(NUMBER(SINGLE_FP_CONFIG) & ISTI_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) &&
        !(NUMBER(TYPE) & ISTI_CL_DEVICE_TYPE_CPU))
        return "correctly rounded float32 division and square roots";
    return NULL;
}

#define USM_SYMBOL(result, name, parameters) {#name, &device->usm.name},

static bool find_usm(isti_opencl_device *device) {
    const struct {
        const char *name;
        void *member;
    } symbols[] = {ISTI_USM_FUNCTIONS(USM_SYMBOL)};
    ocl_platform platform = (ocl_platform)(uintptr_t)NUMBER(PLATFORM);
    bool has_all = has_extension(device, "cl_intel_unified_shared_memory") &&
                   (NUMBER(HOST_MEM_CAPABILITIES_INTEL) & NUMBER(DEVICE_MEM_CAPABILITIES_INTEL) &
                    ISTI_CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL);
    for (size_t i = 0; has_all && i < ISTI_LENGTH(symbols); i++) {
        void *address = isti_opencl.clGetExtensionFunctionAddressForPlatform(platform, symbols[i].name);
        memcpy(symbols[i].member, &address, sizeof address);
        has_all = address != NULL;
    }
    return has_all;
}

static ist_status choose_model(isti_opencl_device *device) {
    static const char *const names[] = {"usm", "fine", "coarse"};
    const char *chosen = isti_setting("ISTHMUS_OPENCL_MEMORY");
    const bool has[] = {find_usm(device), NUMBER(SVM_CAPABILITIES) & ISTI_CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
                        NUMBER(SVM_CAPABILITIES) & ISTI_CL_DEVICE_SVM_COARSE_GRAIN_BUFFER};
    for (size_t model = 0; model < ISTI_LENGTH(names); model++)
        if (has[model] && (!chosen || strcmp(chosen, names[model]) == 0)) {
            device->model = (isti_opencl_model)model;
            return IST_OK;
        }
    if (chosen)
        return ist_fail(IST_UNAVAILABLE,
                        "the memory '%.32s' that ISTHMUS_OPENCL_MEMORY names among usm, fine and coarse",
                        chosen);
    return ist_fail(IST_UNAVAILABLE, "pointers to its memory (cl_intel_unified_shared_memory, or SVM)");
}

ist_status isti_opencl_qualify(isti_opencl_device *device) {
    const char *lack = first_lack(device);
    if (lack || choose_model(device) != IST_OK) {
        char model[128];
        read_text(device->id, ISTI_CL_DEVICE_NAME, model, sizeof model);
        return ist_fail(IST_UNAVAILABLE, "%s (%s) lacks %s", device->base.name, model,
                        lack ? lack : ist_last_error());
    }
    device->has_managed_memory =
        device->model == ISTI_OPENCL_USM
            ? NUMBER(SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL) & ISTI_CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
            : device->model == ISTI_OPENCL_FINE_SVM;
    device->memory_bytes = NUMBER(GLOBAL_MEM_SIZE);
    device->max_block_bytes = NUMBER(MAX_MEM_ALLOC_SIZE);
    return IST_OK;
}

/* OpenCL does not tell what others hold. */
ist_status isti_opencl_describe(ist_device *base, ist_device_info *info) {
    const isti_opencl_device *device = isti_opencl_device_of(base);
    read_text(device->id, ISTI_CL_DEVICE_NAME, info->model, sizeof info->model);
    info->memory_bytes = device->memory_bytes;
    info->free_bytes = device->memory_bytes - device->held_bytes;
    info->compute_units = (uint32_t)NUMBER(MAX_COMPUTE_UNITS);
    return IST_OK;
}

static int64_t if_told(uint64_t number) {
    return number > 0 && number <= INT64_MAX ? (int64_t)number : IST_ABSENT;
}

/* They are those that the library's own limits leave. */
static void read_limits(const isti_opencl_device *device, ist_device_properties *out) {
    size_t sizes[MAX_AXES] = {0};
    isti_opencl.clGetDeviceInfo(device->id, ISTI_CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, NULL);
    for (size_t axis = 0; axis < 3; axis++) {
        out->max_block_threads[axis] = if_told(isti_min(sizes[axis], isti_most_threads[axis]));
        out->max_grid_blocks[axis] = isti_most_blocks[axis];
    }
    out->max_block_size = if_told(isti_min(NUMBER(MAX_WORK_GROUP_SIZE), ISTI_MAX_BLOCK_SIZE));
    out->shared_bytes_per_block = if_told(isti_min(NUMBER(LOCAL_MEM_SIZE), ISTI_HOST_SHARED_BYTES));
    out->max_shared_bytes_per_block = out->shared_bytes_per_block;
}

ist_status isti_opencl_read_properties(ist_device *base, ist_device_properties *out) {
    const isti_opencl_device *device = isti_opencl_device_of(base);
    read_text(device->id, ISTI_CL_DRIVER_VERSION, out->driver_version, sizeof out->driver_version);
    out->clock_hz = if_told(NUMBER(MAX_CLOCK_FREQUENCY) * 1000000);
    out->constant_bytes = if_told(NUMBER(MAX_CONSTANT_BUFFER_SIZE));
    read_limits(device, out);
    out->integrated = NUMBER(HOST_UNIFIED_MEMORY) != 0;
    out->ecc = NUMBER(ERROR_CORRECTION_SUPPORT) != 0;
    out->maps_host_memory = device->model != ISTI_OPENCL_COARSE_SVM;
    out->managed_memory = device->has_managed_memory;
    out->unified_addressing = 1;
    out->managed_on_demand = out->memory_pools = out->virtual_memory = 0;
    return IST_OK;
}
