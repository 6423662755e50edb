/* Lists of devices, by their names. */
#include "base/ascii.h"
#include "base/failure.h"
#include "device/backend.h"

#include <stdio.h>

#define MAX_NAME_BYTES 64

static ist_status add(ist_device *device, ist_device_list *list) {
    for (uint32_t k = 0; k < list->count; k++)
        if (list->devices[k] == device)
            return ist_fail(IST_INVALID_ARGUMENT, "%s is in the list of devices twice", device->name);
    if (list->count == IST_DEVICE_LIST_MAX_COUNT)
        return ist_fail(IST_OVER_LIMIT, "a list has at most %d devices", IST_DEVICE_LIST_MAX_COUNT);
    list->devices[list->count++] = device;
    return IST_OK;
}

static ist_status add_gpus_of(const isti_backend *backend, ist_device_list *list) {
    ist_device *device = NULL;
    for (uint32_t ordinal = 0, count = isti_backend_count_for_auto(backend); ordinal < count; ordinal++)
        if (backend->open(ordinal, &device) == IST_OK)
            IST_TRY(add(device, list));
    return IST_OK;
}

/* OpenCL would show HIP's GPUs a second time. */
static ist_status add_gpus(ist_device_list *list) {
    uint32_t before = list->count;
    IST_TRY(add_gpus_of(&isti_cuda_backend, list));
    IST_TRY(add_gpus_of(&isti_hip_backend, list));
    return list->count == before ? add_gpus_of(&isti_opencl_backend, list) : IST_OK;
}

static ist_status add_named(const char *start, size_t length, ist_device_list *list) {
    while (length && isti_is_blank(start[length - 1]))
        length--;
    char name[MAX_NAME_BYTES + 1];
    snprintf(name, sizeof name, "%.*s", (int)(length < MAX_NAME_BYTES ? length : MAX_NAME_BYTES), start);
    if (strcmp(name, "all") == 0)
        return add_gpus(list);
    ist_device *device = NULL;
    IST_TRY(ist_device_get(name, &device));
    return add(device, list);
}

ist_status ist_device_list_get(const char *names, ist_device_list *out) {
    ISTI_REQUIRE(names);
    ISTI_REQUIRE(out);
    ist_device_list list = {0};
    for (bool has_more = true; has_more; names++) {
        names += strspn(names, " \t");
        size_t length = strcspn(names, ",");
        IST_TRY(add_named(names, length, &list));
        names += length;
        has_more = *names == ',';
    }
    if (list.count == 0)
        IST_TRY(add(ist_device_cpu(), &list));
    *out = list;
    return IST_OK;
}

ist_status ist_device_list_check(const ist_device_list *list) {
    ISTI_REQUIRE(list);
    if (list->count == 0 || list->count > IST_DEVICE_LIST_MAX_COUNT)
        return ist_fail(IST_INVALID_ARGUMENT, "a list has 1 to %d devices, not %u", IST_DEVICE_LIST_MAX_COUNT,
                        list->count);
    ist_device_list seen = {0};
    for (uint32_t k = 0; k < list->count; k++) {
        if (!list->devices[k])
            return ist_fail(IST_INVALID_ARGUMENT, "device %u of the list is null", k);
        IST_TRY(add(list->devices[k], &seen));
    }
    return IST_OK;
}
