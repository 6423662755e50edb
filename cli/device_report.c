#include "device_report.h"

#include "job.h"
#include "json.h"

#include "base/checked.h"
#include "base/number.h"
#include "io/device_figures.h"

#include <inttypes.h>
#include <string.h>

enum {
    LABEL_WIDTH = 33,
    TABLE_WIDTH = 110,
    MOST_COLUMNS = 8,
    CELL_BYTES = 72
};

static const struct route {
    const char *key, *label;
    size_t offset;
} routes[] = {
    {"pageable", "Pageable", offsetof(ist_bandwidth, pageable)},
    {"pinned", "Pinned", offsetof(ist_bandwidth, pinned)},
    {"write_combined", "Write-combined", offsetof(ist_bandwidth, write_combined)},
    {"mapped", "Mapped", offsetof(ist_bandwidth, mapped)},
};

static int64_t absent_if_zero(uint64_t value) {
    return value ? (int64_t)value : IST_ABSENT;
}

static isti_device_figures figures_of(const cli_device_entry *device) {
    const ist_device_info *info = &device->info;
    return (isti_device_figures){absent_if_zero(info->memory_bytes),
                                 info->memory_bytes ? (int64_t)info->free_bytes : IST_ABSENT,
                                 info->compute_units, absent_if_zero(info->architecture), device->properties};
}

static double rate_of(const cli_device_entry *device, const struct route *route, bool is_upload) {
    const ist_transfer_rates *rates = (const void *)((const char *)&device->bandwidth + route->offset);
    return !device->has_bandwidth ? IST_ABSENT : is_upload ? rates->upload : rates->download;
}

/* Lines */

static void print_line(const cli_device_entry *device) {
    char memory[ISTI_NUMBER_BYTES];
    const ist_device_info *info = &device->info;
    if (!device->is_available) {
        printf("%-8s unavailable: %s\n", device->name, device->reason);
        return;
    }
    printf("%-8s %s, ", device->name, info->model);
    if (info->architecture)
        printf("sm_%" PRIu32 ", ", info->architecture);
    isti_print_size(info->memory_bytes, memory);
    printf("%" PRIu32 " compute unit%s, %s; ", info->compute_units, cli_plural(info->compute_units), memory);
    if (device->reason[0])
        printf("cannot run kernels: %s\n", device->reason);
    else
        puts("runs kernels");
}

void cli_print_device_lines(const cli_device_list *list) {
    for (size_t i = 0; i < list->count; i++)
        print_line(&list->entries[i]);
    if (list->auto_name)
        printf("%-8s means %s, %s\n", "auto", list->auto_name,
               list->is_auto_preset                  ? "which ISTHMUS_DEVICE names"
               : strcmp(list->auto_name, "cpu") == 0 ? "since no GPU can be used"
                                                     : "the first GPU that opens");
}

/* Tables */

typedef struct table {
    const cli_device_entry *devices[MOST_COLUMNS];
    int widths[MOST_COLUMNS];
    size_t count;
    char cells[MOST_COLUMNS][CELL_BYTES]; /* of the next line */
} table;

static void fill_cell(const cli_device_entry *device, const isti_figure *figure, int axis, char *cell) {
    isti_device_figures all = figures_of(device);
    int64_t value = figure->form == ISTI_FIGURE_TEXT ? IST_ABSENT : isti_figure_numbers(figure, &all)[axis];
    if (figure->form == ISTI_FIGURE_TEXT && *isti_figure_text(figure, &all))
        snprintf(cell, CELL_BYTES, "%.64s", isti_figure_text(figure, &all));
    else if (value == IST_ABSENT)
        snprintf(cell, CELL_BYTES, "-");
    else if (figure->form == ISTI_FIGURE_CAPABILITY)
        snprintf(cell, CELL_BYTES, "%" PRId64 ".%" PRId64, value / 10, value % 10);
    else if (figure->form == ISTI_FIGURE_BYTES)
        isti_print_size((uint64_t)value, cell);
    else if (figure->form == ISTI_FIGURE_HERTZ)
        snprintf(cell, CELL_BYTES, "%.0f MHz", 1e-6 * (double)value);
    else if (figure->form == ISTI_FIGURE_RATE)
        snprintf(cell, CELL_BYTES, "%.0f GB/s", 1e-9 * (double)value);
    else if (figure->form == ISTI_FIGURE_FLAG)
        snprintf(cell, CELL_BYTES, "%s", value ? "yes" : "no");
    else
        isti_print_integer(value, cell);
}

static void print_cells(const table *t, const char *label, const char *more_label) {
    printf("  %s%-*s", label, LABEL_WIDTH - (int)strlen(label), more_label);
    for (size_t k = 0; k < t->count; k++)
        printf("  %-*s", k + 1 < t->count ? t->widths[k] : 0, t->cells[k]);
    putchar('\n');
}

static void print_properties(table *t) {
    static const char *const axes[] = {" along x", " along y", " along z"};
    for (const isti_figure *figure = isti_figures(); figure->label; figure++) {
        if (figure->form == ISTI_FIGURE_HEADING) {
            puts(figure->label);
            continue;
        }
        for (int axis = 0; axis < (figure->form == ISTI_FIGURE_AXES ? 3 : 1); axis++) {
            for (size_t k = 0; k < t->count; k++)
                fill_cell(t->devices[k], figure, axis, t->cells[k]);
            print_cells(t, figure->label, figure->form == ISTI_FIGURE_AXES ? axes[axis] : "");
        }
    }
}

static void print_rates(table *t, const struct route *route, bool is_upload) {
    for (size_t k = 0; k < t->count; k++) {
        double rate = rate_of(t->devices[k], route, is_upload);
        if (rate == IST_ABSENT)
            snprintf(t->cells[k], CELL_BYTES, "-");
        else
            snprintf(t->cells[k], CELL_BYTES, "%.3g GB/s%s", 1e-9 * rate,
                     t->devices[k]->bandwidth.is_emulated ? "*" : "");
    }
    print_cells(t, route->label, is_upload ? ", upload" : ", download");
}

static void print_bandwidth(table *t) {
    puts("Measured transfers");
    for (size_t k = 0; k < t->count; k++)
        if (t->devices[k]->has_bandwidth)
            isti_print_size(t->devices[k]->bandwidth.bytes, t->cells[k]);
        else
            snprintf(t->cells[k], CELL_BYTES, "-");
    print_cells(t, "Size", "");
    for (size_t i = 0; i < ISTI_LENGTH(routes); i++) {
        print_rates(t, &routes[i], true);
        print_rates(t, &routes[i], false);
    }
    for (size_t k = 0; k < t->count; k++) {
        const cli_device_entry *device = t->devices[k];
        if (device->has_bandwidth && device->bandwidth.is_emulated)
            printf("* Emulated: %s copies within the host's memory, which says nothing about a GPU.\n",
                   device->name);
        if (device->has_bandwidth && device->bandwidth.reason[0])
            printf("- Not measured: %s\n", device->bandwidth.reason);
    }
}

/* Every number fits the least width. */
static int column_width(const cli_device_entry *device) {
    isti_device_figures all = figures_of(device);
    size_t width = sizeof "0.0123 GB/s*" - 1;
    for (const isti_figure *figure = isti_figures(); figure->label; figure++)
        if (figure->form == ISTI_FIGURE_TEXT)
            width = isti_max(width, strlen(isti_figure_text(figure, &all)));
    return (int)width;
}

/* Takes as many devices as fit, from `next` on, and gives the one after them. */
static size_t take_columns(const cli_device_list *list, size_t next, table *t) {
    int width = 2 + LABEL_WIDTH;
    for (t->count = 0; next < list->count && t->count < MOST_COLUMNS; next++) {
        const cli_device_entry *device = &list->entries[next];
        if (!device->is_available)
            continue;
        t->widths[t->count] = column_width(device);
        width += 2 + t->widths[t->count];
        if (t->count > 0 && width > TABLE_WIDTH)
            break;
        snprintf(t->cells[t->count], CELL_BYTES, "%s", device->name);
        t->devices[t->count++] = device;
    }
    return next;
}

void cli_print_device_tables(const cli_device_list *list, bool with_properties) {
    table t;
    for (size_t next = 0; next < list->count && (with_properties || list->with_bandwidth);) {
        next = take_columns(list, next, &t);
        if (t.count == 0)
            return;
        putchar('\n');
        print_cells(&t, "", "");
        if (with_properties)
            print_properties(&t);
        if (list->with_bandwidth)
            print_bandwidth(&t);
    }
}

/* JSON */

static void put_text(isti_json_writer *json, const char *key, const char *text) {
    isti_json_put_string(json, key, text[0] ? text : NULL);
}

static void put_number(isti_json_writer *json, const char *key, isti_figure_form as, int64_t value) {
    if (value == IST_ABSENT)
        isti_json_put_string(json, key, NULL);
    else if (as == ISTI_FIGURE_FLAG)
        isti_json_put_bool(json, key, value != 0);
    else
        isti_json_put_integer(json, key, value);
}

static void put_properties(isti_json_writer *json, const cli_device_entry *device) {
    isti_device_figures all = figures_of(device);
    isti_json_put_string(json, "model", device->info.model);
    for (const isti_figure *figure = isti_figures(); figure->label; figure++)
        if (figure->form == ISTI_FIGURE_TEXT) {
            put_text(json, figure->key, isti_figure_text(figure, &all));
        } else if (figure->form == ISTI_FIGURE_AXES) {
            isti_json_begin_array(json, figure->key);
            isti_json_keep_on_one_line(json);
            for (int axis = 0; axis < 3; axis++)
                put_number(json, NULL, ISTI_FIGURE_COUNT, isti_figure_numbers(figure, &all)[axis]);
            isti_json_end(json);
        } else if (figure->form != ISTI_FIGURE_HEADING) {
            put_number(json, figure->key, figure->form, *isti_figure_numbers(figure, &all));
        }
}

static void put_bandwidth(isti_json_writer *json, const cli_device_entry *device) {
    if (!device->has_bandwidth) {
        isti_json_put_string(json, "bandwidth", NULL);
        return;
    }
    isti_json_begin_object(json, "bandwidth");
    isti_json_put_bool(json, "emulated", device->bandwidth.is_emulated);
    isti_json_put_unsigned(json, "bytes", device->bandwidth.bytes);
    for (size_t i = 0; i < ISTI_LENGTH(routes); i++) {
        isti_json_begin_object(json, routes[i].key);
        isti_json_keep_on_one_line(json);
        put_number(json, "upload", ISTI_FIGURE_RATE, (int64_t)rate_of(device, &routes[i], true));
        put_number(json, "download", ISTI_FIGURE_RATE, (int64_t)rate_of(device, &routes[i], false));
        isti_json_end(json);
    }
    put_text(json, "reason", device->bandwidth.reason);
    isti_json_end(json);
}

ist_status cli_print_devices_as_json(const cli_device_list *list) {
    isti_json_writer json = {0};
    isti_json_begin_array(&json, NULL);
    for (size_t i = 0; i < list->count; i++) {
        const cli_device_entry *device = &list->entries[i];
        isti_json_begin_object(&json, NULL);
        isti_json_put_string(&json, "name", device->name);
        isti_json_put_bool(&json, "available", device->is_available);
        isti_json_put_bool(&json, "kernels", !device->reason[0]);
        put_text(&json, "reason", device->reason);
        if (list->auto_name && strcmp(device->name, list->auto_name) == 0)
            isti_json_put_string(&json, "auto", list->is_auto_preset ? "ISTHMUS_DEVICE" : "default");
        if (device->is_available)
            put_properties(&json, device);
        if (device->is_available && list->with_bandwidth)
            put_bandwidth(&json, device);
        isti_json_end(&json);
    }
    isti_json_end(&json);
    return cli_print_json(&json);
}
