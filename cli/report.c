#include "report.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    INDENT = 2,
    KEY_WIDTH = 16
};

cli_report cli_report_begin(bool is_json) {
    cli_report report = {is_json};
    if (is_json) {
        isti_json_begin_object(&report.json, NULL);
        isti_json_keep_on_one_line(&report.json);
    }
    return report;
}

ist_status cli_report_finish(cli_report *report, ist_status status) {
    if (status == IST_OK && report->is_json)
        isti_json_end(&report->json);
    if (status == IST_OK)
        status = isti_text_check(&report->json.text, "a description");
    if (status == IST_OK)
        printf("%s%s", isti_text_string(&report->json.text), report->is_json ? "\n" : "");
    isti_text_release(&report->json.text);
    return status;
}

/* Text that JSON would escape is shown as JSON, with its quotes. */
static void add_text(cli_report *report, const char *text, int width) {
    isti_json_writer quoted = {0};
    isti_json_put_string(&quoted, NULL, text);
    bool is_plain = quoted.text.length == strlen(text) + 2 && *text;
    isti_text_print(&report->json.text, "%-*s", width, is_plain ? text : isti_text_string(&quoted.text));
    report->json.text.is_incomplete |= quoted.text.is_incomplete;
    isti_text_release(&quoted.text);
}

static void begin_line(cli_report *report, const char *key) {
    isti_text_print(&report->json.text, "%*s", INDENT * report->depth, "");
    add_text(report, key, KEY_WIDTH);
    isti_text_print(&report->json.text, "  ");
}

void cli_report_text(cli_report *report, const char *key, const char *text) {
    if (report->is_json) {
        isti_json_put_string(&report->json, key, text);
    } else if (text) {
        begin_line(report, key);
        add_text(report, text, 0);
        isti_text_print(&report->json.text, "\n");
    }
}

void cli_report_count(cli_report *report, const char *key, uint64_t count) {
    if (report->is_json) {
        isti_json_put_unsigned(&report->json, key, count);
        return;
    }
    begin_line(report, key);
    isti_text_print(&report->json.text, "%" PRIu64 "\n", count);
}

void cli_report_counts(cli_report *report, const char *key, const uint64_t *counts, size_t length) {
    if (report->is_json) {
        isti_json_begin_array(&report->json, key);
        for (size_t i = 0; i < length; i++)
            isti_json_put_unsigned(&report->json, NULL, counts[i]);
        isti_json_end(&report->json);
        return;
    }
    begin_line(report, key);
    isti_text_print(&report->json.text, "(");
    for (size_t i = 0; i < length; i++)
        isti_text_print(&report->json.text, "%s%" PRIu64, i ? ", " : "", counts[i]);
    isti_text_print(&report->json.text, ")\n");
}

void cli_report_triple(cli_report *report, const char *key, const double values[3]) {
    if (report->is_json) {
        isti_json_put_triple(&report->json, key, values);
        return;
    }
    char text[3][ISTI_NUMBER_BYTES];
    for (int axis = 0; axis < 3; axis++)
        isti_print_double(values[axis], text[axis]);
    begin_line(report, key);
    isti_text_print(&report->json.text, "(%s, %s, %s)\n", text[0], text[1], text[2]);
}

static void add_field(cli_report *report, const ist_field *field) {
    uint64_t shape[IST_FIELD_MAX_RANK];
    size_t rank = 0;
    for (; rank < IST_FIELD_MAX_RANK && field->shape[rank]; rank++)
        shape[rank] = field->shape[rank];
    if (report->is_json) {
        cli_report_begin_item(report, field->name);
        cli_report_text(report, "type", field->type->name);
        cli_report_counts(report, "shape", shape, rank);
        cli_report_end(report);
        return;
    }
    begin_line(report, field->name);
    add_text(report, field->type->name, 0);
    for (size_t k = 0; k < rank; k++)
        isti_text_print(&report->json.text, "[%" PRIu64 "]", shape[k]);
    isti_text_print(&report->json.text, "%s\n", field->role == IST_FIELD_COLLECTION ? "[]" : "");
}

void cli_report_type(cli_report *report, const ist_type *type, const char *fields_key) {
    cli_report_text(report, "type", type->name);
    cli_report_begin_items(report, fields_key);
    for (uint32_t k = 0; k < type->field_count; k++)
        add_field(report, &type->fields[k]);
    cli_report_end(report);
}

void cli_report_begin_items(cli_report *report, const char *key) {
    if (report->is_json)
        isti_json_begin_array(&report->json, key);
    report->depth++;
}

void cli_report_begin_item(cli_report *report, const char *name) {
    if (report->is_json) {
        isti_json_begin_object(&report->json, NULL);
        isti_json_put_string(&report->json, "name", name);
    } else {
        isti_text_print(&report->json.text, "\n%*s", INDENT * report->depth, "");
        add_text(report, name, 0);
        isti_text_print(&report->json.text, "\n");
    }
    report->depth++;
}

void cli_report_end(cli_report *report) {
    if (report->is_json)
        isti_json_end(&report->json);
    report->depth--;
}
