/* Headers that Geant4, ROOT, R and pandas write in ways of their own. */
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

/* Whether every field has quotes, as in a header of R's. */
bool isti_csv_is_all_quoted(isti_span line, char delimiter);

/* Whether the row begins with a name that the header has no field for, as in R's write.table. That name is a
 * number, unless it `may_be_text`. */
bool isti_csv_lacks_name_of_rows(isti_span header, isti_span row, char delimiter, bool may_be_text);

/* The numbers 0, 1, 2 and so on, which pandas gives to unnamed columns. */
typedef struct isti_csv_labels {
    size_t count;        /* 0 if the line has other numbers, or fewer than two */
    size_t index_fields; /* the empty ones before them, if the line has nothing else. It is then a header. */
} isti_csv_labels;

isti_csv_labels isti_csv_labels_of_pandas(isti_span line, char delimiter);

#endif
