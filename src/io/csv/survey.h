/* Locates a table whose rows may hold text, by the shape of a file's first lines. A single line cannot show
 * whether it is a title, a header or such a row. */
#ifndef ISTI_IO_CSV_SURVEY_H
#define ISTI_IO_CSV_SURVEY_H

#include <isthmus/csv_files.h>

#include "io/csv/header.h"
#include "io/input.h"

typedef struct isti_csv_survey {
    char delimiter;
    isti_span top; /* the header, or else the first row; it lies in the sample */
    char top_delimiter;
    uint64_t top_line;
    bool has_header;
    uint64_t rows_line;     /* rows, comments and empty rows begin here */
    bool has_values;        /* the first row holds a number or a truth value */
    bool begins_with_value; /* its first field does */
    bool has_hashed_rows;   /* a line such as "#12,open" follows the top */
} isti_csv_survey;

/* `sample` is whole lines of UTF-8, which follow the input's latest. It heeds the options' delimiter and
 * header, and then the wanted names, if there are any. `positions` is scratch room for those. */
ist_status isti_csv_take_survey(isti_input *input, isti_span sample, const ist_csv_load_options *options,
                                const isti_csv_names *wanted, size_t *positions, isti_csv_survey *out);

#endif
