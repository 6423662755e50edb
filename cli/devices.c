/* isthmus devices */
#include "arguments.h"
#include "json.h"

#include <isthmus/kernel.h>

#include <inttypes.h>
#include <stdio.h>

typedef struct listing {
    bool is_json;
    size_t printed;
} listing;

typedef struct entry {
    const char *name;
    const ist_device_info *info; /* null if the device is unavailable */
    const char *reason;          /* null if it runs kernels */
} entry;

static void print_json(entry device) {
    fputs("  {\"name\": ", stdout);
    cli_print_json_text(stdout, device.name);
    printf(", \"available\": %s, \"kernels\": %s, \"reason\": ", device.info ? "true" : "false",
           device.reason ? "false" : "true");
    cli_print_json_text(stdout, device.reason);
    if (device.info) {
        fputs(", \"model\": ", stdout);
        cli_print_json_text(stdout, device.info->model);
        printf(", \"memory_bytes\": %" PRIu64 ", \"free_bytes\": %" PRIu64 ", \"compute_units\": %" PRIu32
               ", \"architecture\": %" PRIu32,
               device.info->memory_bytes, device.info->free_bytes, device.info->compute_units,
               device.info->architecture);
    }
    putchar('}');
}

static void print_text(entry device) {
    const double gibibyte = 1 << 30;
    const ist_device_info *info = device.info;
    if (!info) {
        printf("%-8s unavailable: %s\n", device.name, device.reason);
        return;
    }
    printf("%-8s %s, ", device.name, info->model);
    if (info->architecture)
        printf("sm_%" PRIu32 ", ", info->architecture);
    printf("%" PRIu32 " compute unit%s, %.1f GiB; ", info->compute_units, info->compute_units == 1 ? "" : "s",
           (double)info->memory_bytes / gibibyte);
    if (device.reason)
        printf("cannot run kernels: %s\n", device.reason);
    else
        puts("runs kernels");
}

static void visit(void *context, const char *name, ist_device *device, const char *reason) {
    listing *list = context;
    ist_device_info info;
    entry found = {name, device && ist_device_describe(device, &info) == IST_OK ? &info : NULL, reason};
    if (device)
        found.reason = found.info && ist_kernel_probe(device) == IST_OK ? NULL : ist_last_error();
    if (list->is_json) {
        fputs(list->printed++ ? ",\n" : "[\n", stdout);
        print_json(found);
    } else {
        print_text(found);
    }
}

static ist_status run(const cli_arguments *arguments) {
    listing list = {.is_json = cli_value(arguments, &cli_json_option) != NULL};
    ist_device_enumerate(visit, &list);
    if (list.is_json)
        puts("\n]");
    return IST_OK;
}

const cli_command cli_devices = {
    .name = "devices",
    .summary = "List the devices, and why any cannot be used",
    .options = {&cli_json_option},
    .run = run,
};
