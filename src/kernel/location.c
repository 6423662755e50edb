#include "kernel/location.h"

#include "base/failure.h"

#include <stdio.h>
#include <string.h>

static const char *word_for(const ist_device *device) {
    return device == ist_device_cpu() ? "host" : ist_device_name(device);
}

void isti_location_set(ist_device *device, const char *reason, ist_location *out) {
    ist_device_info info;
    *out = (ist_location){device, !reason};
    if (!reason && device != ist_device_cpu() && ist_device_describe(device, &info) == IST_OK)
        reason = info.model;
    if (reason)
        snprintf(out->text, sizeof out->text, "%s (%.440s)", word_for(device), reason);
    else
        snprintf(out->text, sizeof out->text, "%s", word_for(device));
}

void isti_location_add(const ist_device *device, ist_location *location) {
    size_t length = strlen(location->text);
    snprintf(location->text + length, sizeof location->text - length, " and %s", word_for(device));
}

void ist_location_fall_back(const char *reason, ist_location *out) {
    if (out)
        isti_location_set(ist_device_cpu(), reason ? reason : "for no given reason", out);
}

ist_status ist_device_choose(const char *preferred, const ist_program *program, ist_location *out) {
    ISTI_REQUIRE(out);
    ist_device *device = NULL;
    ist_module *module = NULL;
    ist_status status = ist_device_get(preferred, &device);
    if (status == IST_INVALID_ARGUMENT)
        return status;
    if (status == IST_OK && program && device != ist_device_cpu())
        status = ist_module_load(device, program, &module);
    ist_module_release(module);
    if (status == IST_OK)
        isti_location_set(device, NULL, out);
    else
        ist_location_fall_back(ist_last_error(), out);
    return IST_OK;
}
