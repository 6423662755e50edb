/* Finds where a CSV's table begins, what separates its fields, and which of them are wanted. */
#ifndef ISTI_IO_CSV_LAYOUT_H
#define ISTI_IO_CSV_LAYOUT_H

#include "base/text.h"
#include "io/csv/survey.h"
#include "io/tables/names.h"

/* Either `numbers` or `options` is set. */
typedef struct isti_csv_request {
    const isti_column_choice *numbers;   /* columns that have a number in every row, and perhaps an id */
    const ist_csv_load_options *options; /* for a mixed table, whose cells may also be text or empty */
    isti_csv_names columns;              /* of a mixed table; none means all, unnamed */
} isti_csv_request;

/* The lines that were skipped, but may be rows without their numbers. */
typedef struct isti_csv_skipped {
    uint64_t count, first_line;
    char first_text[ISTI_QUOTED_BYTES + 1];
    const char *taken_for; /* what the first one was, such as "a title" */
} isti_csv_skipped;

typedef struct isti_csv_layout {
    char delimiter;
    uint64_t header_line; /* 0 if there is none */
    size_t least_fields;  /* up to the header's last name */
    size_t most_fields;   /* with the header's empty fields after that */
    isti_csv_names columns;
    size_t positions[IST_TYPE_MAX_FIELDS]; /* of the wanted columns among the fields */
    isti_found_columns found; /* of a table of numbers, whose `columns` count its id and have no names */
    isti_csv_survey survey;   /* of a mixed table */
    isti_text top;            /* holds the survey's, a header that is needed again, or declared names */

    /* Of a table of numbers. */
    isti_csv_skipped skipped;
    bool has_labels_of_pandas; /* for a header, which would pass for a row if it came again */
    bool has_row_names;        /* R's, in a first column that the header leaves out */
} isti_csv_layout;

/* Consumes the lines up to the first that may be a row, and gives that. Its text is null if there is none.
 * `layout` starts as all zeros, and its `top` is to be released even after a failure. */
ist_status isti_csv_find_layout(isti_input *input, const isti_csv_request *request, isti_csv_layout *layout,
                                isti_span *first_row);

/* Consumes the lines up to the one with this number, and gives that. */
ist_status isti_csv_go_to_line(isti_input *input, uint64_t number, isti_span *line);

#endif
