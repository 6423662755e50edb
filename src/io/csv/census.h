/* What a line holds, as one delimiter splits it. */
#ifndef ISTI_IO_CSV_CENSUS_H
#define ISTI_IO_CSV_CENSUS_H

#include "base/internal.h"
#include "io/csv/fields.h"

typedef struct isti_csv_census {
    size_t fields, through_last_filled, filled, quoted, numbers;
    uint64_t texts, values; /* a bit for each column of that kind; the last bit stands for all the rest */
    bool has_bare_field, has_bare_value;
    bool is_misread; /* its quotes or its commas belong to another delimiter */
    isti_csv_fault fault;
} isti_csv_census;

/* With `quotes_mark_text`, a number in quotes that it does not need is text. */
isti_csv_census isti_csv_take_census(isti_span line, char delimiter, bool quotes_mark_text);

/* Whether the line looks like an empty row, and has no text such as ";" either. */
bool isti_csv_has_no_cells(isti_span line, char delimiter);

/* Whether such a line begins with its only pair of quotes, which is how a writer keeps a row of empty cells.
 */
bool isti_csv_is_kept_empty_row(isti_span line, char delimiter);

#endif
