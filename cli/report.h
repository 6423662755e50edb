/* Named values that are printed together, as one line of JSON or as an indented list. In both, text from a
 * file cannot send control codes to a terminal. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <isthmus/descriptor.h>

#include "io/json.h"

typedef struct cli_report {
    bool is_json;
    int depth;             /* of the list's indentation */
    isti_json_writer json; /* its text serves the list too */
} cli_report;

cli_report cli_report_begin(bool is_json);

/* Prints the report only if `status` is IST_OK, and releases it. */
ist_status cli_report_finish(cli_report *report, ist_status status);

/* Null text is null in JSON, and has no line in the list. */
void cli_report_text(cli_report *report, const char *key, const char *text);
void cli_report_count(cli_report *report, const char *key, uint64_t count);
void cli_report_counts(cli_report *report, const char *key, const uint64_t *counts, size_t length);
void cli_report_triple(cli_report *report, const char *key, const double values[3]);

/* The type's name under "type", and the name, type and shape of each of its fields under `fields_key`. */
void cli_report_type(cli_report *report, const ist_type *type, const char *fields_key);

/* A JSON array of named objects; in the list, each has its name for a heading. */
void cli_report_begin_items(cli_report *report, const char *key);
void cli_report_begin_item(cli_report *report, const char *name);
void cli_report_end(cli_report *report);

#endif
