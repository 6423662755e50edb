/* Finds where a CSV's table begins, what separates its fields, and which of them are wanted. */
#ifndef ISTI_IO_CSV_LAYOUT_H
#define ISTI_IO_CSV_LAYOUT_H

#include "io/input.h"
#include "io/table_reader.h"

typedef struct isti_csv_layout {
    char delimiter;
    bool has_header;
    size_t least_fields; /* up to the header's last name */
    size_t most_fields;  /* with the header's empty fields after that */
    const isti_naming *naming;
    size_t positions[ISTI_MAX_WANTED_COLUMNS]; /* of the wanted columns among the fields */
} isti_csv_layout;

/* Consumes the lines up to the first row, and gives that. Its text is null if the file has no rows. */
ist_status isti_csv_find_layout(isti_input *input, const isti_wanted_columns *wanted, isti_csv_layout *layout,
                                isti_span *first_row);

/* Whether the line is the header again, as it is where files were joined. */
bool isti_csv_repeats_header(const isti_csv_layout *layout, const isti_wanted_columns *wanted,
                             isti_span line);

#endif
