/* isthmus devices */
#include "arguments.h"
#include "device_report.h"

#include <isthmus/kernel.h>

#include "base/checked.h"
#include "base/settings.h"

#include <stdio.h>
#include <stdlib.h>

static const cli_option device_option = {
    "device", 0, "NAME", "only this one: auto, cpu, cuda[:N], hip[:N], opencl[:N] or emu[:N]"};
static const cli_option brief_option = {"brief", 0, NULL, "one line for each device, and no properties"};
static const cli_option bandwidth_option = {"bandwidth", 0, NULL,
                                            "time pageable, pinned, write-combined and mapped transfers"};

typedef struct survey {
    cli_device_list list;
    isti_failure failure; /* it is reported after all that was found */
} survey;

static ist_status examine(ist_device *device, cli_device_entry *entry) {
    IST_TRY(ist_device_describe(device, &entry->info));
    IST_TRY(ist_device_read_properties(device, &entry->properties));
    entry->is_available = true;
    return ist_device_probe(device);
}

static void visit(void *context, const char *name, ist_device *device, const char *reason) {
    survey *s = context;
    cli_device_list *list = &s->list;
    cli_device_entry *entries =
        isti_grow(list->entries, list->count + 1, sizeof *entries, "the list of devices", &list->capacity);
    if (!entries) {
        isti_failure_keep(&s->failure, IST_OUT_OF_MEMORY);
        return;
    }
    list->entries = entries;
    cli_device_entry *entry = &entries[list->count++];
    snprintf(entry->name, sizeof entry->name, "%s", name);
    if (!device || examine(device, entry) != IST_OK)
        snprintf(entry->reason, sizeof entry->reason, "%s", device ? ist_last_error() : reason);
    if (list->with_bandwidth && entry->is_available && device != ist_device_cpu()) {
        ist_status status = ist_device_measure_bandwidth(device, NULL, &entry->bandwidth);
        isti_failure_keep(&s->failure, status);
        entry->has_bandwidth = status == IST_OK;
    }
}

/* For the failure that has just happened. */
static void visit_absent(survey *s, const char *name) {
    visit(s, name, NULL, ist_last_error());
}

static void note_auto(survey *s, const ist_device *device) {
    s->list.auto_name = ist_device_name(device);
    s->list.is_auto_preset = isti_preset_device() != NULL;
}

static void visit_all(survey *s) {
    ist_device *device = NULL;
    ist_device_enumerate(visit, s);
    if (ist_device_get("auto", &device) != IST_OK) {
        visit_absent(s, "auto");
        return;
    }
    note_auto(s, device);
    for (size_t i = 0; i < s->list.count; i++)
        if (strcmp(s->list.entries[i].name, s->list.auto_name) == 0)
            return;
    visit(s, s->list.auto_name, device, NULL); /* an emu past the first */
}

/* A reader of JSON gets an entry even for a device that is absent. */
static ist_status visit_named(survey *s, const char *name, bool is_json) {
    ist_device *device = NULL;
    ist_status status = ist_device_get(name, &device);
    if (status != IST_OK && is_json && status != IST_INVALID_ARGUMENT) {
        isti_failure_keep(&s->failure, status);
        visit_absent(s, name);
        return IST_OK;
    }
    IST_TRY(status);
    if (strcmp(name, "auto") == 0)
        note_auto(s, device);
    visit(s, ist_device_name(device), device, NULL);
    return IST_OK;
}

static ist_status run(const cli_arguments *arguments) {
    survey s = {.list.with_bandwidth = cli_value(arguments, &bandwidth_option) != NULL};
    const char *name = cli_value(arguments, &device_option);
    bool is_brief = cli_value(arguments, &brief_option) != NULL;
    bool is_json = cli_value(arguments, &cli_json_option) != NULL;
    if (is_brief && is_json)
        return ist_fail(IST_INVALID_ARGUMENT, "--brief cannot be used with --json");
    if (name)
        IST_TRY(visit_named(&s, name, is_json));
    else
        visit_all(&s);
    if (is_json) {
        isti_failure_keep(&s.failure, cli_print_devices_as_json(&s.list));
    } else {
        cli_print_device_lines(&s.list);
        cli_print_device_tables(&s.list, !is_brief);
    }
    free(s.list.entries);
    return isti_failure_raise(&s.failure);
}

const cli_command cli_devices = {
    .name = "devices",
    .summary = "List the devices and their properties, and why any cannot be used",
    .options = {&device_option, &brief_option, &bandwidth_option, &cli_json_option},
    .run = run,
};
