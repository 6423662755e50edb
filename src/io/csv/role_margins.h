/* Looks again at the lines that a survey passed over before the first row of a table of roles. */
#ifndef ISTI_IO_CSV_ROLE_MARGINS_H
#define ISTI_IO_CSV_ROLE_MARGINS_H

#include "io/csv/layout.h"
#include "io/csv/role_names.h"

/* In both, the layout's columns are the roles' and begin with the key. They rewind the input. */

/* For a table with no header: refuses a title that may be a row with empty cells. */
ist_status isti_check_titles(isti_input *input, const isti_csv_layout *layout);

/* For one with a header: sets the unit of each column that a row below it gives one, and where the rows
 * begin. The input is left in that row. */
ist_status isti_read_row_of_units(isti_input *input, isti_csv_layout *layout,
                                  const isti_unit *units[ISTI_MAX_ROLES]);

#endif
