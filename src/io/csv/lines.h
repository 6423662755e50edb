/* Which lines below the top of a mixed table are its rows. No column's type counts, so the answer is the same
 * while the types are being found and while the cells are stored. */
#ifndef ISTI_IO_CSV_LINES_H
#define ISTI_IO_CSV_LINES_H

#include "io/csv/layout.h"

typedef enum isti_csv_role {
    ISTI_CSV_ROW,
    ISTI_CSV_NO_ROW, /* it is empty, a comment, the header again, or a total */
    ISTI_CSV_FOOTER  /* a row, unless it is the last: then it may be a total or a note */
} isti_csv_role;

isti_csv_role isti_csv_role_of(const isti_csv_layout *layout, ist_csv_totals totals, isti_span line);

/* Whether the first field is a label such as "Total". In a table of numbers, that alone makes a footer. */
bool isti_csv_is_labelled_total(const isti_csv_layout *layout, isti_span line);

#endif
