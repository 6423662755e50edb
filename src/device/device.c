/* The list of back ends, and finding a device by its name. */
#include "base/failure.h"
#include "base/process.h"
#include "base/settings.h"
#include "device/backend.h"
#include "device/raw.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ORDINAL_DIGITS 9

/* In the order of listing, and of preference among GPUs. */
static const isti_backend *const backends[] = {&isti_cpu_backend, &isti_emu_backend, &isti_cuda_backend,
                                               &isti_hip_backend, &isti_opencl_backend};

void isti_device_set_up(ist_device *device, const isti_backend *backend, uint32_t ordinal,
                        void *default_stream_handle) {
    device->backend = backend;
    snprintf(device->name, sizeof device->name, "%s:%u", backend->name, ordinal);
    device->default_stream =
        (ist_stream){device, isti_stream_new_id(), default_stream_handle, &device->default_timeline};
    isti_timeline_init(&device->default_timeline, &device->default_stream, false);
}

static bool is_gone(const isti_backend *backend) {
    return backend->is_gone && backend->is_gone();
}

bool isti_device_is_gone(const ist_device *device) {
    return is_gone(device->backend);
}

ist_status isti_backend_check(const isti_backend *backend, const char *subject) {
    if (!is_gone(backend))
        return IST_OK;
    if (isti_exit_has_begun())
        return ist_fail(IST_UNAVAILABLE, "%s cannot be used once the process has begun to exit", subject);
    return ist_fail(IST_UNAVAILABLE,
                    "%s cannot be used in a forked child of the process that started it; fork before the "
                    "first use, or spawn a new program",
                    subject);
}

bool isti_backends_locate(const void *pointer, ist_space *out) {
    bool is_found = false;
    isti_stay *stay = isti_stay_begin();
    for (size_t i = 0; !is_found && i < ISTI_LENGTH(backends); i++)
        is_found = backends[i]->locate && !is_gone(backends[i]) && backends[i]->locate(pointer, out);
    isti_stay_end(stay);
    return is_found;
}

static ist_status count_devices(const isti_backend *backend, uint32_t *count) {
    IST_TRY(isti_backend_check(backend, backend->name));
    return backend->count(count);
}

/* Reads what follows a back end's name: nothing, or a colon and a number. */
static bool parse_ordinal(const char *suffix, uint32_t *ordinal) {
    *ordinal = 0;
    if (suffix[0] == '\0')
        return true;
    size_t digits = strspn(suffix + 1, "0123456789");
    if (suffix[0] != ':' || digits == 0 || digits > MAX_ORDINAL_DIGITS || suffix[1 + digits] != '\0')
        return false;
    *ordinal = (uint32_t)strtoul(suffix + 1, NULL, 10);
    return true;
}

static ist_status open_numbered(const isti_backend *backend, uint32_t ordinal, ist_device **out) {
    uint32_t count = 0;
    ist_status status = count_devices(backend, &count);
    if (status != IST_OK)
        return ist_fail(status, "%s:%u is unavailable: %s", backend->name, ordinal, ist_last_error());
    if (ordinal >= count)
        return ist_fail(IST_UNAVAILABLE, "%s:%u is unavailable: the last such device is %s:%u", backend->name,
                        ordinal, backend->name, count - 1);
    return backend->open(ordinal, out);
}

/* A back end that cannot count its devices fails again, with its reason, when one is opened. */
static uint32_t ordinal_for_rank(const isti_backend *backend, uint32_t local_rank) {
    uint32_t count = 0;
    return local_rank > 0 && count_devices(backend, &count) == IST_OK ? local_rank % count : 0;
}

static ist_status open_named(const char *name, uint32_t local_rank, ist_device **out) {
    if (strcmp(name, isti_cpu_backend.name) == 0)
        return isti_cpu_backend.open(0, out);
    for (size_t i = 0; i < ISTI_LENGTH(backends); i++) {
        const isti_backend *backend = backends[i];
        size_t length = strlen(backend->name);
        uint32_t ordinal = 0;
        if (backend != &isti_cpu_backend && strncmp(name, backend->name, length) == 0 &&
            parse_ordinal(name + length, &ordinal))
            return open_numbered(backend, name[length] ? ordinal : ordinal_for_rank(backend, local_rank),
                                 out);
    }
    return ist_fail(
        IST_INVALID_ARGUMENT,
        "unknown device '%.64s': the choices are auto, cpu, emu[:N], cuda[:N], hip[:N] and opencl[:N]", name);
}

uint32_t isti_backend_count_for_auto(const isti_backend *backend) {
    return backend->count_for_auto && !is_gone(backend) ? backend->count_for_auto() : 0;
}

static ist_device *first_gpu_or_cpu(uint32_t local_rank) {
    for (size_t i = 0; i < ISTI_LENGTH(backends); i++) {
        uint32_t count = isti_backend_count_for_auto(backends[i]);
        ist_device *device = NULL;
        for (uint32_t tried = 0; tried < count; tried++)
            if (backends[i]->open((local_rank % count + tried) % count, &device) == IST_OK)
                return device;
    }
    return ist_device_cpu();
}

ist_status ist_device_get(const char *name, ist_device **out) {
    ISTI_REQUIRE(out);
    return ist_device_get_for_rank(name, 0, out);
}

ist_status ist_device_get_for_rank(const char *name, uint32_t local_rank, ist_device **out) {
    ISTI_REQUIRE(out);
    if (name && strcmp(name, "auto") != 0)
        return open_named(name, local_rank, out);
    const char *chosen = isti_preset_device();
    if (!chosen) {
        *out = first_gpu_or_cpu(local_rank);
        return IST_OK;
    }
    ist_status status = open_named(chosen, local_rank, out);
    return status == IST_OK ? IST_OK : ist_fail(status, "ISTHMUS_DEVICE: %s", ist_last_error());
}

const char *ist_device_name(const ist_device *device) {
    return device ? device->name : "no device";
}

ist_status ist_device_describe(ist_device *device, ist_device_info *out) {
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(out);
    IST_TRY(isti_device_check(device));
    memset(out, 0, sizeof *out);
    return device->backend->describe(device, out);
}

/* The visitor may make calls that fail, so it gets a copy of the message. */
static void visit_failure(ist_device_visitor *visit, void *context, const char *name) {
    char reason[ISTI_MESSAGE_BYTES];
    snprintf(reason, sizeof reason, "%s", ist_last_error());
    visit(context, name, NULL, reason);
}

static void visit_backend(ist_device_visitor *visit, void *context, const isti_backend *backend) {
    uint32_t count = 0;
    if (count_devices(backend, &count) != IST_OK) {
        visit_failure(visit, context, backend->name);
        return;
    }
    uint32_t listed = backend->is_gpu ? count : 1;
    for (uint32_t ordinal = 0; ordinal < listed; ordinal++) {
        ist_device *device = NULL;
        char name[sizeof device->name];
        snprintf(name, sizeof name, "%s:%u", backend->name, ordinal);
        if (backend->open(ordinal, &device) == IST_OK)
            visit(context, device->name, device, NULL);
        else
            visit_failure(visit, context, name);
    }
}

void ist_device_enumerate(ist_device_visitor *visit, void *context) {
    for (size_t i = 0; visit && i < ISTI_LENGTH(backends); i++)
        visit_backend(visit, context, backends[i]);
}
