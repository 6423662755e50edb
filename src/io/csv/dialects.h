/* Headers that Geant4, ROOT and R write in ways of their own, respelled as usual ones. */
#ifndef ISTI_IO_CSV_DIALECTS_H
#define ISTI_IO_CSV_DIALECTS_H

#include "base/text.h"
#include "io/span.h"

/* Whether the line declares columns, as Geant4's "#column double x" and ROOT's "x/D:n/I" do. If so, it adds
 * their names to `header`, which is then a comment such as "# x;n". */
bool isti_csv_add_declared_names(isti_span line, isti_text *header);

/* If the sample begins with such declarations, or with a header of R's that has no name for the row numbers,
 * this points it to a copy in `room` that has a usual header. Every line keeps its number. */
ist_status isti_csv_respell_header(isti_span *sample, isti_text *room);

#endif
