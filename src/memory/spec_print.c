/* Writing a resource as the spec that parses back to it. */
#include "base/checked.h"
#include "memory/adaptors/names.h"
#include "memory/resource.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const isti_size_units[] = {"B", "KiB", "MiB", "GiB", "TiB", NULL};

typedef struct printer {
    char *text;    /* null while the length is being found */
    size_t length; /* so far */
    size_t arguments;
} printer;

__attribute__((format(printf, 2, 3))) static void print(printer *p, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int length = p->text ? vsprintf(p->text + p->length, format, values) : vsnprintf(NULL, 0, format, values);
    va_end(values);
    p->length += (size_t)length;
}

static void print_argument(printer *p, const char *text) {
    print(p, "%s%s", p->arguments++ ? ", " : "(", text);
}

static void print_size(printer *p, size_t size) {
    size_t power = 0;
    for (; size % 1024 == 0 && isti_size_units[power + 1]; power++)
        size /= 1024;
    print(p, "%zu%s", size, power ? isti_size_units[power] : "");
}

static void print_quoted(printer *p, const char *text) {
    print(p, "\"");
    for (; *text; text++)
        print(p, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
    print(p, "\"");
}

static void print_text(printer *p, const char *text) {
    if (*text && !strpbrk(text, " \t(),=\""))
        print(p, "%s", text);
    else
        print_quoted(p, text);
}

/* A pointer or a number. */
static uint64_t value_of(const isti_option *option, const void *field) {
    switch (option->kind) {
    case ISTI_OPTION_SIZE:
        return *(const size_t *)field;
    case ISTI_OPTION_COUNT:
        return *(const uint64_t *)field;
    case ISTI_OPTION_FLAG:
        return *(const bool *)field;
    case ISTI_OPTION_CHOICE:
        return *(const unsigned *)field;
    default:
        return (uintptr_t)((const char *const *)field)[0];
    }
}

static void print_option(printer *p, const isti_option *option, const void *options) {
    uint64_t value = value_of(option, (const char *)options + option->offset);
    if (value == 0)
        return;
    print_argument(p, option->name);
    if (option->kind != ISTI_OPTION_FLAG)
        print(p, "=");
    if (option->kind == ISTI_OPTION_SIZE)
        print_size(p, value);
    else if (option->kind == ISTI_OPTION_COUNT)
        print(p, "%" PRIu64, value);
    else if (option->kind == ISTI_OPTION_CHOICE)
        print(p, "%s", option->choices[value - 1]);
    else if (option->kind == ISTI_OPTION_TEXT)
        print_text(p, (const char *)(uintptr_t)value);
}

static void print_resource(printer *p, const ist_resource *resource, const void *options) {
    const isti_form *form = resource->form;
    const char *device = ist_device_name(resource->space.device);
    if (form == &isti_alias_form) {
        print(p, "%s", (const char *)options);
        return;
    }
    /* In quotes, a user's table that is called `pool` cannot pass for the library's. */
    if (!form && !isti_name_is_allowed(resource->table.name))
        print_quoted(p, resource->table.name);
    else
        print(p, "%s", form == &isti_device_form ? device : form ? form->name : resource->table.name);
    if (form && form->takes_device)
        print_argument(p, device);
    for (size_t i = 0; i < resource->upstream_count; i++)
        print_argument(p, resource->upstreams[i]->spec);
    for (size_t i = 0; form && options && i < ISTI_MAX_FORM_OPTIONS && form->options[i].name; i++)
        print_option(p, &form->options[i], options);
    if (p->arguments)
        print(p, ")");
}

ist_status isti_spec_print(const ist_resource *resource, const void *options, char **out) {
    printer measured = {0};
    print_resource(&measured, resource, options);
    if (measured.length > IST_SPEC_MAX_BYTES)
        return ist_fail(IST_OVER_LIMIT, "the resource's spec would have %zu bytes; the limit is %d",
                        measured.length, IST_SPEC_MAX_BYTES);
    printer written = {.text = isti_new(measured.length + 1, 1, "a resource's spec")};
    if (!written.text)
        return IST_OUT_OF_MEMORY;
    print_resource(&written, resource, options);
    *out = written.text;
    return IST_OK;
}
